import pytest

from rules.checks.repository.incomplete_bundle import PARTS, RULE
from rules.examples import example_files
from rules.source.project import Project

README = "`python run.py in.txt 5` 명령으로 실행한다.\n\n정확도는 0.91이다."
COMPLETE = {"run.py": "import numpy", "requirements.txt": "numpy==2.1.0", "in.txt": "1", "README.md": README}
READER = "import numpy, sys\nprint(open(sys.argv[1]).read())"
RANDOM = "import numpy\nprint(numpy.random.rand())"


def missing(changes, focus=None):
    tree = {path: text for path, text in (COMPLETE | changes).items() if text is not None}
    findings = RULE.check(Project(example_files(tree), {"A1": "run.py"}, focus))
    return [part for f in findings for part, cell in zip(PARTS, f.tables[0].rows[0][1:], strict=True) if cell != "있음"]


@pytest.mark.parametrize(
    ("changes", "parts"),
    [
        ({}, []),
        ({"README.md": README.encode("cp949"), "requirements.txt": "numpy==2.1.0".encode("utf-16")}, []),
        ({"run.py": "import numpy\nfrom .lost import f"}, ["코드"]),
        ({"requirements.txt": "numpy>=1.14"}, ["환경"]),
        ({"in.txt": None}, []),
        ({"in.txt": None, "run.py": READER}, ["데이터"]),
        ({"in.txt": None, "run.py": READER, "README.md": README + "\n\n데이터: https://example.org/points"}, []),
        ({"README.md": "정확도는 0.91이다."}, ["설정"]),
        ({"README.md": "정확도는 0.91이다.", "go.sh": "python run.py in.txt"}, []),
        ({"README.md": "`python run.py in.txt`"}, ["기대 결과"]),
        ({"README.md": "`python run.py in.txt`", "output.txt": "1"}, []),
        ({"run.py": RANDOM}, ["설정", "기대 결과"]),
        ({"run.py": RANDOM, "README.md": README + " 표준편차는 0.01이다."}, ["설정"]),
        ({"README.md": None, "report.pdf": b"%PDF-1.4 unreadable"}, []),
    ],
)
def test_each_part_is_looked_for(changes, parts):
    assert missing(changes) == parts


def test_the_hook_stays_silent():
    assert missing({"README.md": None}, focus=["run.py"]) == []


def test_an_exercise_of_one_file_gets_no_note():
    assert not list(RULE.check(Project(example_files({"run.py": RANDOM}), {"A1": "run.py"})))
