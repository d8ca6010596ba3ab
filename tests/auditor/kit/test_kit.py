"""A kit is made, the course is deleted, and students check their work with the kit alone."""

import gzip
import shutil
import sys
import tomllib
import zipfile

import pytest

from auditor import api
from auditor.kit import answers
from tests.support.courses import K_MEANS, write_course
from tests.support.repositories import commit_trees, write_tree

PYTHON = f'"{sys.executable}", "-S"'
DIVISOR = f"""\
names = ["divisor"]
generator = [{PYTHON}, "make.py"]
compare = {{ kind = "command", run = ["python3", "-S", "check.py"] }}
solution = "divisor.py"
manual = [{{ id = "report", title = "보고서", points = 10 }}]
cases = [{{ id = "twelve", inputs."-" = "12.txt" }}, {{ id = "big", inputs."-" = "91.txt", hidden = true, points = 3 }}]
"""
SMALLEST = "n = int(input())\nprint(next(d for d in range(2, n) if n % d == 0))\n"
LARGEST = "n = int(input())\nprint(max(d for d in range(2, n) if n % d == 0))\n"
STAFF = {
    "make.py": "import sys\nprint(6 + 2 * (int(sys.argv[1]) % 20))\n",
    "check.py": "import sys\nn, d = (int(open(f).read()) for f in (sys.argv[1] + '/stdin', sys.argv[2] + '/stdout'))\n"
    "print('{\"score\": %d}' % (1 < d < n and n % d == 0))\n",
    "divisor.py": SMALLEST,
    "12.txt": "12\n",
    "91.txt": "91\n",
}


def make_kit(course, out, *options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answers, "PRACTICE_CASES", 12)
        return api.main(["kit", str(course), "--out", str(out), *options])


@pytest.fixture(scope="module")
def divisor_kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("divisor")
    assert make_kit(write_course(folder, DIVISOR, STAFF), folder / "kit") == 0
    shutil.rmtree(folder / "course")
    return folder / "kit"


def check(kit, folder, files, *options):
    """Check work in a repository that holds the kit. Return the status and the record."""
    write_tree(shutil.copytree(kit, folder / "work", dirs_exist_ok=True), files)
    status = api.main(["audit", str(folder / "work"), *options])
    return status, api.load(folder / "work/auditor-report")


def faults(record):
    return [found for found in record["findings"] if found["severity"] in ("critical", "major")]


def test_a_check_takes_the_files_on_disk_and_says_what_it_cannot_know(divisor_kit, tmp_path, capsys):
    commit_trees(tmp_path / "work", [{"divisor.py": "print(5)\n"}])
    status, record = check(divisor_kit, tmp_path, {"divisor.py": SMALLEST}, "--github")
    assert (status, record["score"], faults(record)) == (0, 100, [])
    said = capsys.readouterr().out
    assert all(part in said for part in ("비공개 케이스 1개", "75%", "10점"))
    assert not (tmp_path / "work/auditor-report/results.json").exists()


def test_without_the_checker_another_answer_is_not_decided_and_is_no_fault(divisor_kit, tmp_path):
    _, record = check(divisor_kit, tmp_path, {"divisor.py": LARGEST})
    assert (record["score"], record["assignments"][0]["cases"][0]["quality"]) == (None, "undecided")
    assert [found["rule"] for found in record["findings"] if found["basis"] == "proven" and found["line"]] == []
    assert faults(record) == []
    assert "여기서 판정하지 않는다" in (tmp_path / "work/auditor-report/report.md").read_text()


def test_a_crash_is_a_fault_all_the_same_and_github_gets_its_line(divisor_kit, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    status, _ = check(divisor_kit, tmp_path, {"a, b/divisor.py": SMALLEST.replace("(2, n)", "(0, n)")}, "--github")
    assert status == 1
    assert "::error file=a%2C b/divisor.py,line=2," in capsys.readouterr().out
    assert "## 총평" in (tmp_path / "summary.md").read_text()


def test_a_public_checker_goes_and_decides(tmp_path):
    assert make_kit(write_course(tmp_path, 'public = ["checker"]\n' + DIVISOR, STAFF), tmp_path / "kit") == 0
    assert [path.name for path in (tmp_path / "kit").rglob("*.py")] == ["check.py"]
    assert check(tmp_path / "kit", tmp_path, {"divisor.py": LARGEST}, "--marks-only")[1]["score"] == 100


def test_a_slip_gets_its_line_and_patch_from_the_kit_of_a_task_that_stays_behind(tmp_path):
    assert make_kit(K_MEANS / "course.toml", tmp_path / "kit") == 0
    assert [path.name for path in (tmp_path / "kit").rglob("*.py")] == ["same_groups.py"]
    slip = (K_MEANS / "solution/kmeans.py").read_text().replace("first[1] - second[1]", "first[1] - second[0]")
    _, record = check(tmp_path / "kit", tmp_path, {"kmeans.py": slip})
    [fault] = [found for found in record["findings"] if found["rule"] == "located-fault"]
    assert ("second[0]) ** 2 +" in slip.splitlines()[fault["line"] - 1], fault["fix"]["status"]) == (True, "verified")


def test_a_kit_in_a_submission_is_never_trusted_for_grading(divisor_kit, tmp_path, capsys):
    write_tree(shutil.copytree(divisor_kit, tmp_path / "class/work"), {"divisor.py": "print(5)\n"})
    write_tree(tmp_path / "class/work", {"auditor-kit/HW1/divisor.py": SMALLEST})
    course, out = write_course(tmp_path, DIVISOR.replace("manual", "# "), STAFF), ["--out", str(tmp_path / "graded")]
    assert api.main(["cohort", str(tmp_path / "class"), *out, "--course", str(divisor_kit / "course.toml")]) == 2
    assert "키트" in capsys.readouterr().err
    assert api.main(["audit", str(tmp_path / "class/work"), *out, "--course", str(course), "--marks-only"]) == 0
    record = api.load(tmp_path / "graded")
    assert (record["score"], record["assignments"][0]["entry"]) == (0, "divisor.py")
    assert (
        api.main(["audit", str(tmp_path / "class/work"), "--out", str(tmp_path / "b"), "--seed", "s", "--no-run"]) == 0
    )
    assert api.load(tmp_path / "b")["settings"]["course"] != "과목"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('id = "HW1"', 'id = "HW1"\nreference = ["touch", "ran"]', "reference"),
        ("auditor-kit/HW1/twelve/inputs/stdin", "../outside.txt", "바깥"),
    ],
)
def test_a_kit_runs_and_reads_nothing_outside(divisor_kit, tmp_path, capsys, old, new, said):
    work = write_tree(shutil.copytree(divisor_kit, tmp_path / "work"), {"divisor.py": SMALLEST})
    (tmp_path / "outside.txt").write_text("12\n")
    (work / "course.toml").write_text((work / "course.toml").read_text().replace(old, new))
    assert api.main(["audit", str(work)]) == 2
    assert said in capsys.readouterr().err


def test_a_checker_that_holds_the_solution_is_refused(tmp_path, capsys):
    files = STAFF | {"check.py": "if 0: import divisor\n" + STAFF["check.py"]}
    assert make_kit(write_course(tmp_path, 'public = ["checker"]\n' + DIVISOR, files), tmp_path / "kit") == 2
    assert "풀이의 일부" in capsys.readouterr().err
    assert not (tmp_path / "kit").exists()


def test_the_built_in_courses_kit_holds_the_auditor_itself(tmp_path):
    assert api.main(["kit", "--out", str(tmp_path), "--only", "A1"]) == 0
    [assignment] = tomllib.loads((tmp_path / "course.toml").read_text())["assignments"]
    [wheel] = tmp_path.glob("auditor-kit/*.whl")
    assert assignment["task"] == "apriori"
    assert {"auditor/cli.py", "reports/templates/report.html"} <= set(zipfile.ZipFile(wheel).namelist())
    assert f"auditor-kit/{wheel.name}" in (tmp_path / ".github/workflows/auditor.yml").read_text()


FUNCTIONS = """\
names = ["stats"]
solution = "solution.py"
starter = "handout/stats.py"
[[assignments.functions]]
name = "mean"
calls = ["mean([1, 2, 6])", "mean([4, 10])"]
hidden = ["mean([777, 779])"]
requires = "len(values) > 0"
[[assignments.functions]]
name = "centred"
calls = ["centred([1, 2, 6])"]
"""
STATS = """\
def mean(values):
    return sum(values) / len(values)


def centred(values):
    return [value - mean(values) for value in values]
"""


def test_functions_are_checked_and_diagnosed_from_the_solutions_recorded_answers(tmp_path):
    handout = "def mean(values):\n    pass\n\n\ndef centred(values):\n    pass\n"
    course = write_course(tmp_path, FUNCTIONS, {"solution.py": STATS, "handout/stats.py": handout})
    assert make_kit(course, tmp_path / "kit") == 0
    shutil.rmtree(tmp_path / "course")
    texts = [path.read_bytes() for path in (tmp_path / "kit").rglob("*.*") if path.is_file() and path.suffix != ".whl"]
    texts += [gzip.decompress(text) for text in texts if text.startswith(b"\x1f\x8b")]
    assert not any(secret in text for text in texts for secret in (b"777, 779", b"778.0", b"sum(values)"))
    assert (tmp_path / "kit/stats.py").read_text() == handout
    assert check(tmp_path / "kit", tmp_path, {}, "--marks-only")[1]["score"] == 0
    _, record = check(tmp_path / "kit", tmp_path, {"stats.py": STATS.replace(" / ", " // ")})
    [fault] = [found for found in record["findings"] if found["rule"] == "located-fault"]
    assert (fault["path"], fault["line"], fault["fix"]["status"]) == ("stats.py", 2, "verified")
    right = {case["id"] for case in record["assignments"][0]["cases"] if case["quality"] == "right"}
    assert "centred-1" in right
