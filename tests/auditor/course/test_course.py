import tomllib
from pathlib import Path

import pytest

from auditor import api
from auditor.course.cases import prepare
from auditor.course.data import course_data, fingerprint
from auditor.course.model import load_course
from auditor.pipeline.request import Request
from reference_impls.declared.comparison import Comparison
from tests.support.repositories import commit_trees, write_tree
from tests.support.word_count import COURSE, RIGHT, UNORDERED, WRONG

ONE = 'name = "과목"\n[[assignments]]\nid = "HW1"\ntitle = "과제"\n'


def rules_of(record):
    return {finding["rule"] for finding in record["findings"]}


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return [(path, value)]
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, child in children for leaf in leaves(child, (*path, key))]


def test_the_worked_example_gets_static_history_and_reproducibility_checks(tmp_path):
    _, second = commit_trees(tmp_path / "student", [{"wordcount.py": RIGHT}, {"wordcount.py": UNORDERED}])
    record = api.audit(tmp_path / "student", tmp_path / "out", course=COURSE)
    assert {"matches-reference", "set-order", "unstable-output"} <= rules_of(record)
    assert {finding["commit"] for finding in record["findings"] if finding["rule"] == "set-order"} == {second}
    assert not [skip for skip in record["skipped"] if "내부 오류" in skip["reason"]]
    assert api.load(tmp_path / "out") == record


def test_a_wrong_answer_is_capped_and_shows_its_input_and_the_first_lines_that_differ(tmp_path):
    record = api.audit(write_tree(tmp_path / "student", {"wordcount.py": WRONG}), tmp_path / "out", course=COURSE)
    assert [case["quality"] for case in record["assignments"][0]["cases"]] == ["right", "wrong"]
    assert record["score"] <= 74
    report = (tmp_path / "out/report.md").read_text()
    assert "[입력 text.txt]\nThe" in report
    assert "[기대한 출력에만 있는 줄]\nthe 2" in report and "[실제 출력에만 있는 줄]" in report


def test_the_file_that_init_writes_grades_a_submission_as_it_is(tmp_path, capsys):
    assert api.main(["init", str(tmp_path / "course.toml")]) == 0
    student = write_tree(tmp_path / "student", {"add.py": "import sys\nprint(sum(map(int, sys.argv[1:])))\n"})
    assert api.audit(student, tmp_path / "out", course=tmp_path / "course.toml")["score"] == 100
    assert api.main(["init", str(tmp_path / "course.toml")]) == 2
    assert "덮어쓰지 않았다" in capsys.readouterr().err


def test_a_format_1_course_file_still_opens_whole():
    """The fixture stands for files that users have kept. Never edit it."""
    path = Path(__file__).with_name("course-1.toml")
    opened = dict(leaves(load_course(path).model_dump(mode="json")))
    assert dict(leaves(tomllib.loads(path.read_text()))).items() <= opened.items()


def test_a_metric_on_standard_input_and_output(tmp_path):
    text = ONE + "compare = { kind = 'metric', pattern = 'score: (\\S+)', threshold = 0.5 }\n"
    text += "[[assignments.cases]]\nid = 'a'\ninputs.'-' = 'in.txt'\n"
    write_tree(tmp_path, {"course.toml": text, "in.txt": "0.75\n", "s/main.py": "print('score:', input())\n"})
    write_tree(tmp_path, {"s/README.md": "# Results\n\nThe accuracy is 99.5%.\n"})
    record = api.audit(tmp_path / "s", tmp_path / "out", course=tmp_path / "course.toml")
    [case] = record["assignments"][0]["cases"]
    assert (case["quality"], case["metrics"]) == ("right", {"value": 0.75})
    assert any("README.md" in skip["what"] and "대조하지 않았다" in skip["reason"] for skip in record["skipped"])


def test_a_built_in_case_without_inputs_gets_generated_data_and_a_misnamed_input_is_refused(tmp_path):
    text = ONE + "task = 'apriori'\n[[assignments.cases]]\nid = 'a'\nargs = ['5', 'in.txt', 'out.txt']\n"
    request = Request.build(write_tree(tmp_path, {"course.toml": text}) / "course.toml")
    [case] = prepare(request.assignments[0], request.data, {})[1]
    assert (case.origin, list(case.case.inputs)) == ("generated", ["in.txt"])
    write_tree(tmp_path, {"course.toml": text + "inputs.'other.txt' = 'course.toml'\n"})
    with pytest.raises(api.InputError, match=r"inputs 항목에 없다: in\.txt"):
        Request.build(tmp_path / "course.toml")


@pytest.mark.parametrize(
    ("comparison", "got", "expected"),
    [
        (Comparison("exact"), "a 1 \r\nb 2\r\n\r\n", (0, 2)),
        (Comparison("exact"), "b 2\na 1\n", (2, 2)),
        (Comparison("unordered-lines"), "b 2\na 1\n", (0, 2)),
        (Comparison("unordered-lines"), "b 2\na 1\na 1\n", (1, 3)),
        (Comparison("table", tolerance=0.01), "a,1.01\nb\t2.02\n", (1, 2)),
        (Comparison("table", tolerance=9), "a nan\nc 2\n", (2, 2)),
    ],
)
def test_comparisons(comparison, got, expected):
    assert comparison.mismatches(got, "a 1\nb 2\n") == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_a_course_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "course.toml").write_bytes(COURSE.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_course(tmp_path / "course.toml").model_dump() == load_course(COURSE).model_dump()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name = ", "TOML.*파일 끝: 값을 읽을 수 없다"),
        ('name = "C:\\data"', "1행 .*역슬래시"),
        ("budget = -1\n" + COURSE.read_text().replace("budget = 20", ""), "0 이상이어야 한다"),
        (COURSE.read_text().replace('["wordcount"]', '"wordcount"'), "names.*목록이어야 한다"),
        (COURSE.read_text().replace("unordered-lines", "sorted"), "가운데 하나여야 한다: 'exact', .*sorted"),
        (COURSE.read_text() + "[rubric.rules]\nset-ordr = 3\n", "set-ordr.*비슷한 규칙: set-order"),
        (ONE + "task = 'kmeans'\n", "모듈:이름"),
        (ONE + "tests = 'test_hw.py'\n", "names"),
        (ONE, r"assignments\[1\].*cases"),
        ("budgte = 3\n" + COURSE.read_text(), "budgte"),
        (ONE + "[[assignments.cases]]\nid = 'a'\n", "reference"),
        (COURSE.read_text().replace('"text.txt" =', '"../text.txt" ='), "inputs"),
    ],
)
def test_a_bad_course_file_names_the_cause(tmp_path, text, named):
    (tmp_path / "course.toml").write_text(text)
    with pytest.raises(api.InputError, match=named):
        load_course(tmp_path / "course.toml")


def test_data_is_found_by_content_however_it_was_saved_and_an_altered_copy_is_not(tmp_path):
    first, second = b"1\t2\n3\t4\n", b"5\t6\n"
    case = f"[[assignments.cases]]\nid = 'a'\ninputs.'a.txt' = '{fingerprint(first)}'\n"
    files = {
        "course.toml": f"{ONE}{case}answers.'-' = '{fingerprint(second)}'\n",
        "data/renamed.txt": "1  2\r\n\r\n3 4".encode("utf-16"),
        "data/altered.txt": "5\t7\n",
    }
    write_tree(tmp_path, files)
    assert course_data(load_course(tmp_path / "course.toml"), tmp_path / "data") == {fingerprint(first): first}
