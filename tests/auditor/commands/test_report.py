import json

import pytest

from auditor.cli import main
from auditor.course.model import BUILT_IN
from reports.record.model import dump_audit, load_audit
from tests.support.records import FIXTURES, finding, record
from tests.support.repositories import write_tree


@pytest.fixture
def cohort(tmp_path):
    records = {
        "sample/audit.json": (FIXTURES / "audit-1.json").read_bytes(),
        "kim/audit.json": dump_audit(record([finding()])),
    }
    return write_tree(tmp_path / "out", records)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_overrides_reach_the_report_and_the_table_and_then_stay(cohort, capsys):
    assert main(["report", str(cohort), "--overrides", str(FIXTURES / "overrides-1.toml")]) == 0
    said = capsys.readouterr().out
    assert "sample A4: 보류 → 85점" in said
    assert "조정 파일에만 있는 제출물 이름: other" in said
    assert "더 빠른 컴퓨터에서" in (cohort / "sample" / "report.html").read_text(encoding="utf-8")
    assert "sample,90,A" in (cohort / "grades.csv").read_text(encoding="utf-8")
    before = snapshot(cohort)
    assert main(["report", str(cohort)]) == 0
    assert snapshot(cohort) == before


def test_one_audit_under_another_rubric(cohort, tmp_path):
    course = write_tree(tmp_path, {"c.toml": BUILT_IN.read_bytes() + b"\n[rubric]\nmajor = 9\n"}) / "c.toml"
    assert main(["report", str(cohort / "kim" / "audit.json"), "--course", str(course)]) == 0
    assert load_audit(cohort / "kim").score == 91
    assert not (cohort / "index.html").exists()


def test_a_failed_or_broken_submission_is_listed_without_its_old_grade(cohort):
    write_tree(cohort, {"failures.json": json.dumps({"kim": "깨진 zip 파일이다."}), "lee/audit.json": "{"})
    assert main(["report", str(cohort)]) == 0
    rows = (cohort / "grades.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [(row.split(",")[:2], "감사 실패" in row) for row in rows] == [
        (["kim", ""], True),
        (["lee", ""], True),
        (["sample", ""], False),
    ]


def test_bad_input_changes_nothing(cohort, tmp_path, capsys):
    before = snapshot(cohort)
    bad = write_tree(tmp_path, {"o.toml": "[[overides]]\n"}) / "o.toml"
    assert main(["report", str(cohort), "--overrides", str(bad)]) == 2
    assert main(["report", str(tmp_path / "nowhere")]) == 2
    assert "overides" in capsys.readouterr().err
    assert snapshot(cohort) == before
