"""The desk offers the mark that a program earns under its verified patch, and only the TA grants it."""

import json
import re

import pytest

from auditor.desk.app import create_app
from auditor.desk.board import Board
from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import Made
from reports.record.model import Override, load_audit
from rules.observation import Observation


def cases(passed):
    verdicts = ["passed"] * passed + ["failed"] * (10 - passed)
    return [
        Observation(assignment="A1", kind="course", case=str(n), verdict=verdict, share=verdict == "passed")
        for n, verdict in enumerate(verdicts)
    ]


RESULTS = {
    "slip": {"observations": cases(5), "repaired": cases(10)},
    "near": {"observations": cases(9), "repaired": cases(10)},
    "stuck": {"observations": cases(5)},
}


@pytest.fixture
def board(room):
    def amend(audit):
        result = audit.assignments[0].model_copy(update={"scheme": 2} | RESULTS[audit.submission.name])
        return audit.model_copy(update={"assignments": [result]})

    room.amend = amend
    room.course(rubric="")
    room.write({f"in/{name}/A1.py": "pass" for name in RESULTS})
    assert room.cohort("in", "--only", "A1") == 0
    return Board(ClassFolder.open(room.out), "조교", lambda: None)


def test_the_button_gives_the_score_that_it_names_and_shows_only_where_that_is_a_gain(board):
    client = create_app(board, "secret").test_client()
    client.get("/?token=secret")

    def offers():
        return {name: re.findall(r"수정 인정 → (\d+)점", client.get(f"/student?name={name}").text) for name in RESULTS}

    def grant(name):
        target = json.dumps([name, "A1", "", board.students[name].audit.submission.fingerprint])
        form = {"target": target, "action": "repair"}
        return client.post(f"/decide?name={name}", data=form, headers={"Origin": "http://localhost"}).status_code

    assert offers() == {"slip": ["84"], "near": [], "stuck": []}
    assert (grant("slip"), grant("stuck")) == (303, 400)
    assert board.students["slip"].audit.score == 84 and not any(offers().values())


def test_a_file_grants_it_too_and_is_flagged_where_there_is_no_patch(room, board):
    entries = [f'submission = "{name}"; assignment = "A1"; repair = true' for name in RESULTS]
    assert room.run("report", *room.overrides(*entries)) == 0
    assert room.totals() == {"near": "90", "slip": "84", "stuck": "50"}
    assert [name for name in RESULTS if load_audit(room.out / name).decisions[0].unmatched] == ["stuck"]
    assert "고친 프로그램의 점수를 인정" in (room.out / "slip/report.md").read_text(encoding="utf-8")


def test_two_tas_who_differ_on_it_are_in_conflict(board):
    for author, granted in (("ta1", True), ("ta2", False)):
        said = Override(submission="slip", assignment="A1", repair=granted, reason="읽었다")
        board.folder.decisions.add([Made(override=said)], author, shown=())
    assert len(board.folder.decisions.conflicts()) == 1 and board.folder.audit("slip").score is None
