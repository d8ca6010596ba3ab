import pytest

from auditor.cli import main
from reports.record.model import dump_audit
from tests.support.records import assignment, finding, record
from tests.support.repositories import write_tree

EXPORT = "이름,학번,과제\n김,007,\n이,008,\n박,009,\n"


@pytest.fixture
def gradebook(tmp_path, monkeypatch):
    files = {
        "out/kim/audit.json": dump_audit(record([finding()], [assignment(), assignment("A2")])),
        "out/lee/audit.json": dump_audit(record([], [assignment(), assignment("A2")], name="lee")),
        "out/failures.json": '{"lee": "broken"}',
        "export.csv": EXPORT,
        "roster.csv": "submission,id\nkim,007\nlee,008\n",
    }
    monkeypatch.chdir(write_tree(tmp_path, files))
    usual = ["gradebook", "out", "export.csv", "--column", "과제", "--roster", "roster.csv", "--out", "filled.csv"]
    return lambda *more: main([*usual, "--points", "100", *more])


@pytest.mark.parametrize(("more", "score"), [((), "97.50"), (("--assignment", "A1", "--points", "10"), "9.50")])
def test_it_fills_the_total_or_one_assignment_and_lists_the_rest(gradebook, tmp_path, capsys, more, score):
    assert gradebook(*more) == 0
    assert (tmp_path / "filled.csv").read_text(encoding="utf-8-sig") == EXPORT.replace("007,", f"007,{score}")
    said = capsys.readouterr().out
    assert "lee (008)" in said and "박 (009)" in said


@pytest.mark.parametrize(
    "more", [("--out", "export.csv"), ("--assignment", "A9"), ("--points", "nan"), ("--out", "out")]
)
def test_bad_input_writes_nothing(gradebook, tmp_path, more):
    assert gradebook(*more) == 2
    assert not (tmp_path / "filled.csv").exists()
    assert (tmp_path / "export.csv").read_text(encoding="utf-8") == EXPORT
