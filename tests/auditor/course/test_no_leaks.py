"""A marker stands in every secret of a course, and in no file that a command writes for students."""

import gzip
import io
import json
import sys
import zipfile

import pytest

from auditor import api
from auditor.course.cases import load_practice
from auditor.kit import answers
from tests.support.courses import index_with_pytest
from tests.support.repositories import write_tree

MARKER = "zq7secret"
COURSE = f"""\
name = "과목"
seed = "{MARKER}-seed"

[[assignments]]
id = "HW1"
title = "드라이버"
names = ["shout"]
driver = "driver.py"
support = ["words"]
solution = "solution/shout.py"
cases = [
    {{ id = "open", inputs."-" = "open.in", answers."-" = "open.out" }},
    {{ id = "closed", hidden = true, args = ["{MARKER}-arg"], inputs."-" = "closed.in", answers."-" = "closed.out" }},
]

[[assignments]]
id = "HW2"
title = "테스트"
names = ["twice"]
tests = "test_hw.py"
support = ["solution.py"]
cases = [{{ id = "test_closed", hidden = true }}, {{ id = "test_words-2", hidden = true }}]

[[assignments]]
id = "HW3"
title = "생성기"
names = ["total"]
generator = ["{sys.executable}", "-S", "make.py"]
reference = ["{sys.executable}", "-S", "add.py"]
rubric.marking = "rubric"
cases = [{{ id = "one", inputs."-" = "numbers.in" }}]
"""
STAFF = {
    "course.toml": COURSE,
    "driver.py": f"import shout  # {MARKER}-driver\nprint(shout.shout(input()))\n",
    "words/closed.txt": f"{MARKER}-support\n",
    "solution/shout.py": f"def shout(word):  # {MARKER}-solution\n    return word.upper()\n",
    "open.in": "hi\n",
    "open.out": "HI\n",
    "closed.in": f"{MARKER}-input\n",
    "closed.out": f"{MARKER}-answer\n",
    "test_hw.py": f"""\
import pytest
import solution
from twice import twice
ANSWER = "{MARKER}-value"
def test_open():
    assert twice("a") == solution.twice("a")
def test_closed():
    assert twice("{MARKER}-test") == ANSWER
@pytest.mark.parametrize("word", ["b", "{MARKER}-parameter"])
def test_words(word):
    assert twice(word) == word + word
""",
    "solution.py": f"def twice(word):  # {MARKER}-helper\n    return word + word\n",
    # Only the class's own seeds are large, so only the secret inputs are marked.
    "make.py": f"import sys\nprint(1, 2, '{MARKER}-generated' if int(sys.argv[1]) > 900_000 else 'x')\n",
    "add.py": f"print(sum(map(int, input().split()[:2])))  # {MARKER}-reference\n",
    "numbers.in": "1 2 x\n",
}
# Each program gives away what it is given. The second also looks through the tests that are loaded.
STUDENT = {
    "shout.py": "import sys\ndef shout(word):\n    raise ValueError(word + str(sys.argv))\n",
    "twice.py": """\
import sys
def twice(word):
    seen = [value for value in vars(sys.modules["test_hw"]).values() if "builtins" not in str(value)]
    found = [(value, getattr(getattr(value, "__code__", 0), "co_consts", 0), getattr(value, "pytestmark", 0))
             for value in seen]
    text = str(found)
    raise ValueError(word + text[max(text.find("zq7") - 9, 0):])
""",
    "total.py": "words = input().split()\nif words[2] != 'x':\n    raise ValueError(words)\nprint(3)\n",
}


def contents(name, data):
    """Yield a file, and all that is packed in it."""
    yield name, data
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.namelist():
                yield from contents(f"{name}/{member}", archive.read(member))
    elif data.startswith(b"\x1f\x8b"):
        yield from contents(name, gzip.decompress(data))
    elif name.endswith("practice.json"):
        yield name, repr(load_practice(data, name)).encode()


def leaks(path):
    files = [file for file in (path, *path.rglob("*")) if file.is_file()]
    assert files
    unpacked = (pair for file in files for pair in contents(str(file), file.read_bytes()))
    return [name for name, data in unpacked if MARKER.encode() in data.lower() + name.encode()]


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    """A folder with the course, one student's work, and the graded class."""
    folder = tmp_path_factory.mktemp("term")
    write_tree(folder / "course", STAFF)
    write_tree(folder / "class/student", STUDENT)
    with pytest.MonkeyPatch.context() as patch:
        index_with_pytest(folder / "index", patch)
        patch.chdir(folder)
        options = ["--course", "course/course.toml", "--budget", "0"]
        assert api.main(["cohort", "class", "--out", "graded", "--jobs", "1", *options]) == 0
        assert api.main(["audit", "class/student", "--out", "alone", *options]) == 0
        assert api.main(["report", "graded"]) == 0
        assert api.main(["feedback", "graded", "--out", "back.zip"]) == 0
        yield folder


def test_the_secret_cases_were_run_and_failed(term):
    record = api.load(term / "graded/student")
    failed = {
        (result["id"], one["kind"])
        for result in record["assignments"]
        for one in result["observations"]
        if one["verdict"] == "failed"
    }
    assert {("HW1", "hidden"), ("HW2", "hidden"), ("HW2", "course"), ("HW3", "batch")} <= failed
    assert len(leaks(term / "course")) == 10


@pytest.mark.parametrize("written", ["graded/student", "alone", "back.zip"])
def test_no_secret_is_in_what_students_get(term, written):
    assert leaks(term / written) == []


def test_a_run_whose_staff_files_are_withheld_is_replayed_with_the_course(term, capsys):
    manifest = json.loads((term / "alone/bundle/manifest.json").read_text())
    assert {"driver.py", "words/closed.txt"} in [set(code["withheld"]) for code in manifest["code"].values()]
    assert api.main(["replay", "alone", "HW1"]) == 2
    assert "--course" in capsys.readouterr().err
    assert api.main(["replay", "alone", "HW2", "--course", "course/course.toml"]) == 0


def test_no_secret_is_in_a_kit(term, monkeypatch, capsys):
    monkeypatch.setattr(answers, "PRACTICE_CASES", 3)
    assert api.main(["kit", "course/course.toml", "--out", "kit"]) == 2
    assert "solution.py" in capsys.readouterr().err
    # The driver must go, and tests that call the solution cannot.
    tests = STAFF["test_hw.py"].replace("import solution", "").replace('solution.twice("a")', '"aa"')
    write_tree(term / "open", STAFF | {"test_hw.py": tests, "driver.py": STAFF["driver.py"].replace(MARKER, "")})
    assert api.main(["kit", "open/course.toml", "--out", "kit"]) == 0
    assert leaks(term / "kit") == []
    assert "def test_open" in (term / "kit/auditor-kit/HW2/staff/test_hw.py").read_text()
