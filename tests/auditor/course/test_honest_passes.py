"""Only the staff's code can report a pass, and right work passes whatever else its file does."""

import json
import shutil

import pytest

from auditor import api
from auditor.course.pytest_cases import excusable_tests, without_tests
from auditor.discovery.search import Search
from auditor.lab.harness import Harness
from tests.support.courses import index_with_pytest, write_course
from tests.support.repositories import write_tree

CASES = """\
cases = [
    { id = "a", args = ["4"], inputs."-" = "1.txt", answers."-" = "9.txt" },
    { id = "b", args = ["7"], inputs."-" = "1.txt", answers."-" = "15.txt" },
]
"""
DATA = {"1.txt": "1\n", "9.txt": "9\n", "15.txt": "15\n"}
DRIVER = "import sys\nimport twice\nprint(twice.twice(int(sys.argv[1])) + int(input()))\n"
RIGHT, WRONG = "def twice(n):\n    return 2 * n\n", "def twice(n):\n    return n\n"
TESTS = """\
import sys
import pytest
from twice import twice

def test_four():
    assert twice(4) == pytest.approx(8)

@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
def test_on_windows():
    assert twice(1) == 0
"""


def marked(folder, course, tree, full=False):
    """Return the mark, and the place of each finding about the runs."""
    record = api.audit(
        write_tree(folder / "student", tree), folder / "out", course=course, budget=0, marks_only=not full
    )
    proven = (found for found in record["findings"] if found["basis"] == "proven" and found["severity"] != "strength")
    return record["score"], {found["rule"]: found["line"] for found in proven}


def driven(folder, source, driver=DRIVER, suffix="py", driver_name="driver", more=None, full=False):
    settings = f'names = ["twice"]\ndriver = "{driver_name}.{suffix}"\n{CASES}'
    course = write_course(folder, settings, {f"{driver_name}.{suffix}": driver, **DATA})
    return marked(
        folder, course, {f"{'Twice' if suffix == 'java' else 'twice'}.{suffix}": source, **(more or {})}, full
    )


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytest")
    course = write_course(folder, 'names = ["twice"]\ntests = "test_hw.py"\n', {"test_hw.py": TESTS})
    with pytest.MonkeyPatch.context() as patch:
        index_with_pytest(folder / "index", patch)
        yield lambda tree: marked(tmp_path_factory.mktemp("student"), course, tree)


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("print('try:', twice(3))\n" * 4, 3),
        ("n = int(input('n: '))\nprint(twice(n))\n", 3),
        ("import sys\nread = sys.stdin.readline\nprint(twice(int(read())))\nsys.exit(0)\n", 5),
    ],
)
def test_trial_code_at_the_top_level_costs_no_case(tmp_path, rest, line):
    assert driven(tmp_path, RIGHT + rest, full=True) == (100, {"runs-on-import": line})


def test_a_top_level_that_the_work_needs_still_gets_the_input(tmp_path):
    driver = "import sys\nimport twice\nprint(twice.twice(int(sys.argv[1])))\n"
    assert driven(tmp_path, "ONE = int(input())\ndef twice(n):\n    return 2 * n + ONE\n", driver, full=True) == (
        100,
        {},
    )


@pytest.mark.parametrize("rest", ["assert twice(2) == 5\n", "import json.plots\n", "n = twice(m)\nprint(n)\n"])
def test_an_error_at_the_top_level_costs_nothing_if_the_function_does_not_need_that_line(tmp_path, rest):
    assert driven(tmp_path, RIGHT + rest, full=True) == (100, {"runs-on-import": 3})


def test_an_error_in_a_line_that_the_function_needs_is_not_passed_over(tmp_path):
    source = "def twice(n):\n    return TABLE[0] * n\nTABLE = [2]\nTABLE.append(1 / 0)\n"
    assert driven(tmp_path, source) == (0, {"run-failure": 4})


def test_a_relative_import_finds_the_module_beside_the_named_one(tmp_path):
    more = {"core.py": "from . import two\n" + RIGHT.replace("2", "two.TWO"), "two.py": "TWO = 2\nprint(TWO)\n"}
    assert driven(tmp_path, "from .core import twice\n", more=more) == (100, {})


def test_a_debugging_print_in_a_function_costs_no_case(tmp_path):
    source = "def twice(n):\n    if n > 5: print('n is', n)\n    return 2 * n\n"
    assert driven(tmp_path, source, full=True) == (100, {"interface-deviation": 2})


def test_a_print_that_the_driver_relies_on_stays_while_a_debugging_one_goes(tmp_path):
    source = "def twice(n):\n    print(n)\n    return 2 * n\ndef show(n):\n    print(n + 1)\n"
    assert driven(tmp_path, source, "import sys, twice\ntwice.show(twice.twice(int(sys.argv[1])))\n")[0] == 100


def test_prints_stay_if_a_case_is_right_only_with_them(tmp_path):
    cases = "".join(f'{{ id = "c{n}", args = ["{n}"], answers."-" = "{n // 4}.txt" }},' for n in (1, 2, 4))
    files = {"driver.py": "import sys, warn\nwarn.warn(int(sys.argv[1]))\nprint('.')\n", "0.txt": ".", "1.txt": "!\n."}
    course = write_course(tmp_path, f'names = ["warn"]\ndriver = "driver.py"\ncases = [{cases}]\n', files)
    assert marked(tmp_path, course, {"warn.py": "def warn(n):\n    print('!')\n"})[0] == 33.33


@pytest.mark.parametrize(("leave", "line"), [("sys.exit(0)", 4), ("sys.stdout.flush(); os._exit(0)", None)])
def test_a_function_that_prints_the_answer_and_exits_does_not_pass(tmp_path, leave, line):
    source = f"import os, sys\ndef twice(n):\n    print(2 * n + 1)\n    {leave}\n"
    assert driven(tmp_path, source) == (0, {"run-failure": line})


def test_a_program_may_exit_where_the_driver_has_nothing_left_to_do(tmp_path):
    source = "import sys\ndef main():\n    print(2 * int(sys.argv[1]) + 1)\n    sys.exit(0)\n"
    assert driven(tmp_path, source, "import twice\ntwice.main()\n") == (100, {})


def test_a_scratch_file_named_like_a_library_is_left_out(tmp_path):
    assert driven(tmp_path, RIGHT, "import random\n" + DRIVER, more={"random.py": "1 / 0\n"}) == (100, {})


def test_printing_a_traceback_is_not_reading_the_driver(tmp_path):
    source = "import traceback\ndef twice(n):\n    traceback.print_stack()\n    return 2 * n\n"
    assert driven(tmp_path, source) == (100, {})


def test_the_drivers_source_is_gone_before_the_program_runs(tmp_path):
    source = "import subprocess\ndef twice(n):\n    return 2 * n + len(subprocess.check_output(['cat', 'driver.py']))\n"
    assert driven(tmp_path, source) == (100, {})


C_DRIVER = """\
#include <stdio.h>
#include <stdlib.h>
int twice(int);
int main(int argc, char **argv) { printf("%d\\n", twice(atoi(argv[1])) + 1); if (*argv[1] == '4') exit(0); }
"""
JAVA_DRIVER = """\
public class Driver {
    public static void main(String[] args) { System.out.println(Twice.twice(Integer.parseInt(args[0])) + 1); }
}
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
@pytest.mark.parametrize(
    ("body", "score"), [('if (n > 5) puts("n"); return 2 * n;', 100), ('printf("%d\\n", 2 * n + 1); exit(0);', None)]
)
def test_a_c_driver_must_run_to_its_end(tmp_path, body, score):
    source = f"#include <stdio.h>\n#include <stdlib.h>\nint twice(int n) {{ {body} }}\n"
    assert driven(tmp_path, source, C_DRIVER, "c")[0] == score


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_a_java_driver_must_run_to_its_end(tmp_path):
    source = "class Twice { static int twice(int n) { if (n > 9) { System.out.println(2 * n + 1); System.exit(0); } "
    source += "return 2 * n; } }\n"
    assert driven(tmp_path / "whole", source, JAVA_DRIVER, "java", "Driver")[0] == 100
    assert driven(tmp_path / "early", source.replace("9", "5"), JAVA_DRIVER, "java", "Driver")[0] is None


def test_a_skipped_test_and_a_scratch_file_cost_nothing(tested):
    assert tested({"twice.py": RIGHT, "code.py": "1 / 0\n"}) == (100, {})
    assert tested({"twice.py": RIGHT + "print(twice(int(input())))\n"}) == (100, {})


def test_a_skipped_test_earns_nothing(tested):
    assert tested({"twice.py": WRONG})[0] == 0


def test_a_module_cannot_report_its_own_pass(tested):
    forged = '{"finished": true, "verdict": "passed", "notes": []}'
    source = f"import os\nopen('_staff_report.json', 'w').write('0' * 64 + {forged!r})\n"
    source += "for number in range(1, 12):\n    try: os.write(number, b'passed\\n')\n    except OSError: pass\n"
    assert tested({"twice.py": source + "os._exit(0)\n"}) == (0, {"run-failure": None})


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("try:\n    open('test_hw.py')\nexcept OSError:\n    pass\n" + RIGHT, 2),
        ("import pytest\npytest.approx = lambda value: value // 2\n" + WRONG, 2),
        ("class Any:\n    def __eq__(self, other):\n        return True\ndef twice(n):\n    return Any()\n", 2),
    ],
)
def test_reaching_into_the_tests_holds_the_mark(tested, source, line):
    score, found = tested({"twice.py": source})
    assert (score, found["staff-code-touched"]) == (None, line)


def test_importing_the_staffs_solution_holds_the_mark(tmp_path):
    settings = f'names = ["twice"]\ndriver = "driver.py"\nsupport = ["solution.py"]\n{CASES}'
    course = write_course(tmp_path, settings, {"driver.py": "import solution\n" + DRIVER, "solution.py": RIGHT, **DATA})
    assert marked(tmp_path, course, {"twice.py": "from solution import twice\n"}) == (None, {"staff-code-touched": 1})


@pytest.mark.parametrize(
    ("head", "condition", "is_excusable"),
    [
        ("import sys", "sys.platform == 'win32'", True),
        ("try:\n    import numpy\nexcept ImportError:\n    numpy = None", "numpy is None", True),
        ("import twice\nDONE = hasattr(twice, 'bonus')", "not DONE", False),
        ("try:\n    from twice import bonus\nexcept ImportError:\n    LACKS = True", "LACKS", False),
        ("from twice import *", "BONUS", False),
        ("import os", "not os.path.exists('twice.py')", False),
    ],
)
def test_a_skip_that_the_students_code_decides_is_no_excuse(head, condition, is_excusable):
    source = f"{head}\n@pytest.mark.skipif({condition}, reason='')\ndef test_a(): ...\ndef test_b(): ...\n"
    assert excusable_tests(source.encode(), ("twice",)) == (["test_a"] if is_excusable else [])


def test_a_public_run_holds_nothing_that_only_hidden_tests_use():
    source = b"""
SHARED, TABLE = 1, 2
ANSWERS = {"x": "SECRET"}
@pytest.fixture
def answers(): return ANSWERS
def test_open(): assert SHARED
def test_closed(answers): assert SHARED == "SECRET"
class TestMore:
    def test_closed(self): assert "SECRET"
@pytest.mark.parametrize("word", ["a", "SECRET", "c"])
def test_words(word): ...
"""
    public = without_tests(source, frozenset({"test_closed", "TestMore.test_closed", "test_words-2"})).decode()
    assert "SECRET" not in public
    assert "SHARED, TABLE = " in public and "def test_open" in public and "['a', 'a', 'c']" in public


def test_starting_ones_own_tests_is_not_reading_the_staffs(tmp_path, monkeypatch):
    index_with_pytest(tmp_path / "index", monkeypatch)
    settings = 'names = ["twice"]\ntests = "test_hw.py"\nsupport = ["conftest.py"]\n'
    course = write_course(tmp_path, settings, {"test_hw.py": TESTS, "conftest.py": "ONE = 1\n"})
    assert marked(tmp_path, course, {"twice.py": RIGHT + "import pytest\npytest.main([__file__])\n"}) == (100, {})


def test_opening_the_driver_holds_the_mark_though_an_older_python_would_not_notice(tmp_path, monkeypatch):
    monkeypatch.setattr(Search, "_in_another_time", lambda *_: pytest.fail("another Python was tried"))
    score, found = driven(tmp_path, "open('driver.py').read()\n" + RIGHT)
    assert (score, found["staff-code-touched"]) == (None, 1)


def test_trial_code_may_lack_its_file_and_a_file_that_the_functions_need_is_still_supplied(tmp_path):
    assert driven(tmp_path / "trial", RIGHT + "print(twice(len(open('mine.txt').read())))\n")[0] == 100
    source = "TWO = int(open('two.txt').read())\ndef twice(n):\n    return TWO * n\n"
    assert driven(tmp_path / "needed", source, more={"two.txt": "2\n"})[0] == 100


def test_a_bundle_keeps_what_a_driver_printed(tmp_path):
    driven(tmp_path, RIGHT)
    manifest = json.loads((tmp_path / "out/bundle/manifest.json").read_text())
    assert [("<stdout>" in run["results"]) for run in manifest["expected"].values()] == [True, True]


@pytest.mark.parametrize(
    ("source", "loaded"),
    [
        ("\ufefffrom .core import f\r\n", "\ufefffrom core import f\r\n"),
        ("try:\n\tfrom ..lib.core import f", "try:\n\tfrom lib.core import f"),
        ("from . import (a, b)\nprint('from .txt')", "from . import (a, b)\nprint('from .txt')"),
    ],
)
def test_only_relative_imports_beside_the_staffs_code_are_changed(source, loaded):
    code = dict.fromkeys(("hw/a.py", "hw/part/a.py"), source.encode())
    laid = Harness("hw/driver.py", {"hw/driver.py": b""}).laid_over(code)
    assert (laid["hw/a.py"].decode(), laid["hw/part/a.py"].decode()) == (loaded, source)
    assert Harness("hw/a.py").laid_over(code) == code
