import shutil
from pathlib import Path

import pytest

from auditor.results.class_folder import ClassFolder, ScoreChange
from auditor.results.deciding import feed, keep
from auditor.results.decisions import DecisionStore, Made
from reference_impls.common.errors import InputError
from reports.record.model import Override, dump_audit, load_audit
from reports.record.overrides import Overrides
from tests.support.classes import finding_of, save_decisions
from tests.support.records import record
from tests.support.repositories import write_tree

DISMISS = Override(submission="kim", finding="A1-major", dismiss=True, reason="이의 신청")


def score(value, submission="kim"):
    return Override(submission=submission, assignment="A1", score=value, reason="확인함")


def holding(store):
    return [entry.override for entry in store.in_force()]


def given(*overrides):
    return {Path("o.toml"): Overrides(overrides=overrides)}


@pytest.fixture
def folder(tmp_path):
    records = {f"{n}/audit.json": dump_audit(record([finding_of("A1", "major")], name=n)) for n in ("kim", "lee")}
    return ClassFolder.open(write_tree(tmp_path / "out", records))


def test_a_decision_is_saved_and_undone_for_its_student_alone(folder):
    change = ScoreChange("kim", "A1", 95, 100)
    decided = folder.decisions.add([Made.on(folder.record("kim"), DISMISS)], "ta1")
    assert folder.refresh_after([decided]) == [change] and load_audit(folder.root / "kim").score == 100
    assert not (folder.root / "lee/report.html").exists()
    undone = folder.decisions.undo(decided.id, "ta2")
    folder.refresh_after([undone])
    [entry] = ClassFolder.open(folder.root).decisions.entries()
    assert (entry.author, entry.undone_by.author, load_audit(folder.root / "kim").score) == ("ta1", "ta2", 95)
    assert folder.refresh_after([folder.decisions.undo(undone.id, "ta1")]) == [change]
    with pytest.raises(InputError, match="그런 번호"):
        folder.decisions.undo("nothing", "ta1")


def test_a_decision_counts_though_its_reports_were_never_written(folder):
    folder.decisions.add([Made(override=DISMISS)], "ta1")
    assert ClassFolder.open(folder.root).audit("kim").score == 100


def test_a_comment_on_a_line_reaches_the_report(folder):
    save_decisions(
        folder, [Override(submission="kim", assignment="A1", path="main.py", line=7, comment="<b>좋다</b>")], "ta"
    )
    page = (folder.root / "kim/report.html").read_text(encoding="utf-8")
    assert "main.py:7" in page and "&lt;b&gt;좋다" in page


def test_two_tas_stores_merge_to_the_same_marks_and_name_their_conflicts(folder, tmp_path):
    shared = save_decisions(folder, [DISMISS], "ta1")
    other = ClassFolder.open(shutil.copytree(folder.root, tmp_path / "copy"))
    save_decisions(folder, [score(70, "lee")], "ta1")
    other.refresh_after([other.decisions.undo(shared.id, "ta2")])
    save_decisions(other, [score(80, "lee")], "ta2")
    folder.merge(other.root)
    other.merge(folder.root)
    assert not folder.merge(other.root)
    assert folder.decisions.events() == other.decisions.events()
    assert [load_audit(folder.root / name).score for name in ("kim", "lee")] == [95, None]
    assert [{first.author, second.author} for first, second in folder.decisions.conflicts()] == [{"ta1", "ta2"}]
    save_decisions(folder, [score(75, "lee")], "ta1")
    assert not folder.decisions.conflicts()


def test_a_file_leaves_the_desks_decisions_alone_and_revives_nothing_undone_by_hand(folder):
    store = folder.decisions
    store.add([Made(override=DISMISS)], "ta")
    feed(folder, given(score(1), score(2, "lee")))
    feed(folder, given(score(1), score(2, "lee")))
    assert len(store.events()) == 2
    store.undo(store.in_force("lee")[0].id, "ta")
    assert "되돌린 결정" in feed(folder, given(score(1), score(2, "lee")))[0]
    feed(folder, given())
    assert holding(store) == [DISMISS]


def test_the_later_of_two_entries_in_a_file_holds_after_an_edit(folder):
    for scores in [(1, 2), (3, 2), (2, 3), (3,)]:
        feed(folder, given(*map(score, scores)))
        assert holding(folder.decisions) == [score(scores[-1])]


def test_a_later_value_replaces_an_earlier_one_until_it_is_undone(folder):
    first, second = (save_decisions(folder, [score(value), score(value, "lee")], "ta") for value in (70, 80))
    assert [decision.override.score for decision in load_audit(folder.root / "kim").decisions] == [80]
    undone = folder.decisions.undo(second.id, "ta")
    assert undone.undoes == second.id and [entry.event for entry in folder.decisions.in_force()] == [first, first]


def test_an_adjustment_counts_again_only_if_its_author_saw_the_first(folder):
    adjustment = Override(submission="kim", assignment="A1", adjust=-2, reason="이름이 없다")
    save_decisions(folder, [adjustment], "ta")
    folder.decisions.add([Made(override=adjustment)], "ta", shown=())
    assert folder.audit("kim").score == 93
    again = save_decisions(folder, [adjustment], "ta")
    assert folder.audit("kim").score == 91
    folder.decisions.undo(again.id, "ta")
    assert folder.audit("kim").score == 93


def test_keeping_an_adjustment_that_came_twice_does_not_double_it(folder):
    adjustment = Made(override=Override(submission="kim", assignment="A1", adjust=-2, reason="이름이 없다"))
    for author in ("ta1", "ta2"):
        folder.decisions.add([adjustment], author, shown=())
    keep(folder, folder.decisions.in_force(), "ta1")
    assert folder.audit("kim").score == 93


def test_undoing_the_choice_between_two_tas_brings_their_conflict_back(folder):
    for author, value in [("ta1", 70), ("ta2", 80)]:
        folder.decisions.add([Made(override=score(value))], author, shown=())
    [(first, _)] = folder.decisions.conflicts()
    kept = keep(folder, [first], "ta3")
    assert folder.audit("kim").score == 70
    folder.decisions.undo(kept.id, "ta3")
    assert [[entry.author for entry in pair] for pair in folder.decisions.conflicts()] == [["ta1", "ta2"]]


def test_a_damaged_decision_is_named_and_never_dropped(tmp_path):
    event = DecisionStore(tmp_path).add([Made(override=DISMISS)], "ta")
    (tmp_path / f"{event.id}.json").write_text("{")
    with pytest.raises(InputError, match=event.id):
        DecisionStore(tmp_path).in_force()
