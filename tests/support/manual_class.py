"""The small class in which the manual's commands run. Every name that a page uses is a real file or student here."""

import shutil
from contextlib import chdir
from pathlib import Path

import openpyxl

from auditor.cli import main
from reference_impls.common.task import Case
from reference_impls.registry import load_task
from tests.support import word_count
from tests.support.notebooks import notebook
from tests.support.programs import DBSCAN
from tests.support.repositories import write_tree, zipped

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
ROSTER = [("학번", "이름"), ("0012345", "kim"), ("0012346", "lee"), ("0012347", "park")]
PROGRAMS = {"kim_11": word_count.RIGHT, "lee_12": word_count.WRONG, "park_13": word_count.RIGHT}
SEARCH = "def find(numbers, wanted):\n    return numbers.index(wanted) if wanted in numbers else -1\n"
FILES = {
    "student/wordcount.py": word_count.WRONG,
    "2025/choi/wordcount.py": word_count.UNORDERED,
    "handout/wordcount.py": "import sys\n",
    "analysis.ipynb": notebook(("print(6 * 7)", "42")),
    "train.py": "import random\n\nprint(random.random())\n",
    "solutions/search.py": SEARCH,
    "test_hw.py": "import search\n\n\ndef test_empty():\n    assert search.find([], 1) == -1\n",
    "data/sorted.txt": "1 5 9\n",
    "data/middle.txt": "1\n",
    "solutions/divisor.py": "n = int(input())\nprint(next(d for d in range(2, n) if n % d == 0))\n",
    "make_input.py": "import sys\n\nprint(2 * (2 + int(sys.argv[1]) % 9 + int(sys.argv[2])))\n",
    "data/twelve.txt": "12\n",
    "시각.csv": "제출물,과제,제출 시각\nlee_12,HW1,2026-04-22 09:00\n",
    "조정.toml": '[[overrides]]\nsubmission = "kim_11"\nassignment = "HW1"\nbonus = 2\nreason = "가산점"\n',
    "성적표.csv": "Student,ID,SIS User ID,과제 1 (7)\nPoints Possible,,,100\nkim,1,0012345,\nlee,2,0012346,\n",
}


def worksheet(header, participant):
    people = [name.split("_") for name in PROGRAMS]
    return header + "".join(f"\n{participant} {number},{name},,100.00,,2026-04-20 21:00" for name, number in people)


def build(folder):
    """Write the files, and grade the class. It has one decision, and park's second upload waits for a choice."""
    shutil.copytree(word_count.COURSE.parent, folder)
    shutil.copytree(EXAMPLES, folder / "docs/examples")
    course = word_count.COURSE.read_text("utf-8").replace("\nnames", "\ndue = 2026-04-20T23:59:00+09:00\nnames")
    write_tree(folder, FILES | {"course.toml": course})
    write_tree(
        folder,
        {
            "worksheet.csv": worksheet(
                "Identifier,Full name,Grade,Maximum Grade,Feedback comments,Last modified (submission)", "Participant"
            ),
            "워크시트.csv": worksheet("식별자,이름,성적,최대 성적,피드백 코멘트,최종 수정 (제출)", "참가자"),
            "roster.csv": "".join(f"{number},{name}\n" for number, name in ROSTER),
        },
    )
    book = openpyxl.Workbook()
    for row in ROSTER:
        book.active.append(row)
    book.save(folder / "명단.xlsx")
    uploads = {f"{name}_assignsubmission_file/wordcount.py": text for name, text in PROGRAMS.items()}
    zipped(folder / "submissions.zip", uploads)
    zipped(folder / "again.zip", {"park_13_assignsubmission_file/notes.txt": "no program"})
    _add_built_in_tasks(folder)

    with chdir(folder):
        for command in (
            "cohort submissions.zip --course course.toml --only HW1 --out graded --roster roster.csv",
            "cohort again.zip --only HW1 --out graded --marks-only",
            "report graded --overrides 조정.toml",
            "audit student --course course.toml --out report",
            "kit course.toml --out hw1",
        ):
            assert main(command.split()) == 0, command
    shutil.copytree(folder / "graded", folder / "other-ta/graded")
    write_tree(folder / "hw1", {"wordcount.py": word_count.RIGHT, "analysis.ipynb": FILES["analysis.ipynb"]})
    shutil.copytree(word_count.COURSE.parent, folder / "autograder/source")
    write_tree(
        folder / "autograder",
        dict.fromkeys(["source/sample/wordcount.py", "submission/wordcount.py"], word_count.RIGHT),
    )


def _add_built_in_tasks(folder):
    """Write an input for each reference, and a DBSCAN submission with an output whose settings can be recovered."""
    for name in ("apriori", "decision_tree", "dbscan", "recommender"):
        write_tree(folder, load_task(name).tiny().inputs)
    points = "".join(f"{n}\t{n % 20}\t{n // 20 * 100}\n" for n in range(40))
    case = Case("own", ("input3.txt", "4", "5", "5"), {"input3.txt": points.encode()})
    write_tree(folder, case.inputs)
    write_tree(folder / "clustering", {"clustering.py": DBSCAN, **case.inputs, **load_task("dbscan").solve(case)})
