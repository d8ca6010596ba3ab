"""What only hidden tests use stays out of a kit, and what public ones need goes in."""

import pytest

from auditor.kit.staff_code import files_beside
from auditor.pipeline.request import Request
from reference_impls.common.errors import InputError
from tests.support.courses import write_course

PUBLIC = "import pytest\nfrom bank import fee\ndef test_open(): assert fee(10) == 1\n"


def kit_of(folder, tests, hidden, files=None, more=""):
    support = sorted({name.partition("/")[0] for name in files or {}})
    cases = ", ".join(f'{{ id = "{name}", hidden = true }}' for name in hidden)
    settings = f'names = ["bank"]\ntests = "test_bank.py"\nsupport = {support}\ncases = [{cases}]\n'
    course = write_course(folder, more + settings, {"test_bank.py": PUBLIC + tests, **(files or {})})
    return files_beside(Request.build(course).course.assignments[0])


@pytest.mark.parametrize(
    ("tests", "hidden", "files"),
    [
        ("from more import A\ndef test_h(): fee(A)", "test_h", {"more.py": "A = 'SECRET'"}),
        (
            "from more import A, B\ndef test_p(): fee(B)\ndef test_h(): fee(A)",
            "test_h",
            {"more.py": "A = 'SECRET'\nB = 'SHOWN'"},
        ),
        (
            "def test_p(): open('data/public/a.txt')\ndef test_h(): open('data/hidden/a.txt')",
            "test_h",
            {"data/public/a.txt": "SHOWN", "data/hidden/a.txt": "SECRET"},
        ),
        (
            "def test_p(): open('data/2.txt'); big = '1'\ndef test_h(): open('data/1.txt'); open('data/big.txt')",
            "test_h",
            {"data/2.txt": "SHOWN", "data/1.txt": "SECRET", "data/big.txt": "SECRET"},
        ),
        ("class TestH:\n def setup_method(self): self.a = fee('SECRET')\n def test_h(self): 1", "TestH.test_h", {}),
        (
            "class TestM:\n A = 'SECRET'\n def b(self): return 'SECRET'\n"
            " def setup_method(self):\n  self.c = 'SECRET'\n  self.d = 'SHOWN'\n"
            " def test_p(self): fee(self.d)\n def test_h(self): fee(self.A, self.b(), self.c)",
            "TestM.test_h",
            {},
        ),
        ("@pytest.mark.parametrize('n', ['SHOWN', 2], ids=['a', 'SECRET'])\ndef test_n(n): fee(n)", "test_n-2", {}),
        ("A = {}\nA['x'] = 'SECRET'\nA.update(y='SECRET')\ndef test_h(): fee(A)", "test_h", {}),
        ("def test_p(): fee('SHOWN')\ndef test_h(): test_p(); fee('SECRET')", "test_h", {}),
        (
            "from lib import TEN\ndef test_p(): fee(TEN)\ndef test_h(): fee('SECRET')",
            "test_h",
            {"lib/__init__.py": "from .money import TEN", "lib/money.py": "TEN = 10  # SHOWN", "lib/x.py": "'SECRET'"},
        ),
    ],
)
def test_only_the_public_tests_share_goes(tmp_path, tests, hidden, files):
    going = b"\n".join(kit_of(tmp_path, tests, [hidden], files).values())
    assert b"SECRET" not in going and b"def test_open" in going
    assert (b"SHOWN" in going) == ("SHOWN" in tests + "".join(files.values()))


def test_a_hidden_parameter_set_that_cannot_be_taken_out_stops_the_kit(tmp_path):
    marks = "@pytest.mark.parametrize('a', [1, 2])\n@pytest.mark.parametrize('b', [3])\n"
    with pytest.raises(InputError, match="test_n-2"):
        kit_of(tmp_path, marks + "def test_n(a, b): fee(a)", ["test_n-2"])


@pytest.mark.parametrize(
    ("code", "files", "mixed"),
    [
        ("CASES = {'p': 1, 'h': 'SECRET'}", {}, "test_bank.py"),
        ("CASES = {}\nCASES['p'] = 1\nCASES['h'] = 'SECRET'", {}, "test_bank.py"),
        ("def load(): return parse('p 1\\nh SECRET')\nCASES = load()", {}, "test_bank.py"),
        ("from more import CASES", {"more.py": "CASES = dict([('p', 1), ('h', 'SECRET')])"}, "more.py"),
        ("CASES = json.load(open('cases.json'))", {"cases.json": '{"p": 1, "h": "SECRET"}'}, "cases.json"),
    ],
)
def test_data_that_public_and_hidden_tests_share_goes_only_on_the_staffs_word(tmp_path, code, files, mixed):
    tests = f"{code}\ndef test_p(): fee(CASES['p'])\ndef test_h(): fee(CASES['h'])"
    with pytest.raises(InputError, match=f"{mixed}.*함께 쓰므로"):
        kit_of(tmp_path / "closed", tests, ["test_h"], files)
    going = kit_of(tmp_path / "open", tests, ["test_h"], files, f'public = ["{mixed}"]\n')
    assert b"SECRET" in going[mixed] and b"test_h" not in going["test_bank.py"]


def test_a_drivers_table_of_all_its_cases_stops_the_kit(tmp_path):
    sides = enumerate(("false", "true"))
    cases = ", ".join(f'{{ id = "c{n}", args = ["{n}"], answers."-" = "a", hidden = {h} }}' for n, h in sides)
    driver = "import sys, bank\nprint(bank.fee(SUMS[int(sys.argv[1])]))"
    files = {"run.py": f"SUMS = [10, 987]\n{driver}", "a": "1"}
    course = write_course(tmp_path, f'names = ["bank"]\ndriver = "run.py"\ncases = [{cases}]\n', files)
    with pytest.raises(InputError, match="SUMS"):
        files_beside(Request.build(course).course.assignments[0])
