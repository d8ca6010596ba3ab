import re
from dataclasses import replace
from itertools import permutations

import pytest

from reports.layout.blocks import Command, Section
from reports.record.model import Achievement, CaseMark, ManualItem, Settings
from reports.student.render import render_files
from reports.student.samples import short_sample
from rules.finding import Counterexample, Fix, ProbeResult, Table
from rules.repair.diffs import git_diff
from tests.support import invariants
from tests.support.invariants import problems_of
from tests.support.records import assignment, finding, record, wrong_result
from tests.support.repositories import git, write_tree

SOURCE = b"import sys\n\n\ndef share(a, b):\n    top = a + 1\n    low = b - 1\n\n    rest = 0\n    return low / top\n"
FILES = {"main.py": SOURCE}


def markdown(audit):
    assert not problems_of(audit, FILES)
    return render_files(audit)["report.md"].decode()


def chain(*edits):
    """Diagnosed causes, each with a diff against the program as the earlier ones left it."""
    causes, before = [], SOURCE
    for old, new in edits:
        after = before.replace(old, new)
        fix = Fix(git_diff({"main.py": before}, {"main.py": after}), "verified", "새 입력 100개를 통과한다.")
        causes.append(finding(rule="located-fault", path="main.py", line=5, reason="까닭.", fix=fix))
        before = after
    return causes


def test_a_diagnosed_fault_is_told_once_from_its_input_to_its_patch():
    example = Counterexample("python main.py", (("-", "1 2\n"),), (("-", "0.5\n"),), (("-", "2.0\n"),))
    [cause] = chain((b"low / top", b"top / low"))
    cause = replace(cause, title="분자와 분모가 바뀌었다", severity="critical", counterexample=example)
    cause = replace(cause, watched="중간값이 2였다.")
    symptom = wrong_result(cause=cause.id, detail="긴 설명.", title="결과가 틀렸다")
    text = markdown(record([cause, symptom], [assignment(quality="wrong", method="비율을 구하는 함수")]))
    assert "비율을 구하는 함수" not in text and "긴 설명" not in text  # a wrong program is credited with no method
    card = text.split("### [치명적]")[1]
    told = [
        "분자와 분모",
        "1 2",
        "0.5",
        "2.0",
        "까닭",
        "중간값이 2",
        "결과가 틀렸다",
        "새 입력 100개",
        "+    return top / low",
    ]
    assert [card.index(part) for part in told] == sorted(card.index(part) for part in told)
    assert text.count("```diff") == 1 and "원인은 찾지 못했다" not in text


def test_a_failure_without_a_cause_says_so():
    assert "원인은 찾지 못했다" in markdown(record([wrong_result()], [assignment(quality="wrong")])).split("###")[1]


def patched(tmp_path, files, *names):
    git(write_tree(tmp_path, {**FILES, **files}), "apply", *names)
    return (tmp_path / "main.py").read_bytes()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_patches_apply_in_the_order_of_the_page_whatever_order_they_were_found_in(tmp_path, order):
    """The first edit moves the others, and the static fix lies between two of them."""
    causes = chain((b"a + 1", b"a\n    top += 0\n    top += 0"), (b"b - 1", b"b"), (b"low / top", b"top / low"))
    static = finding("critical", fix=Fix(git_diff(FILES, {"main.py": SOURCE.replace(b"= 0", b"= 1")}), "no-effect"))
    audit = record([static, *(causes[place] for place in order)])
    files, names = render_files(audit), re.findall(r"\((patches/.*?)\)", markdown(audit))
    assert len(names) == 4 and markdown(audit).count("\n-    ") == 4
    mended = SOURCE.replace(b"= 0", b"= 1").replace(b"a + 1", b"a\n    top += 0\n    top += 0")
    mended = mended.replace(b"b - 1", b"b").replace(b"low / top", b"top / low")
    assert patched(tmp_path / "each", files, *names) == patched(tmp_path / "all", files, "all.patch") == mended


def test_a_patch_brings_the_one_whose_line_it_changes_and_a_rival_for_that_line_is_left_out(tmp_path):
    first, second = chain((b"a + 1", b"a + 2"), (b"top = a", b"top = b"))
    rival = finding(fix=Fix(git_diff(FILES, {"main.py": SOURCE.replace(b"a + 1", b"1")}), "verified"))
    audit = record([rival, first, replace(second, severity="critical")])
    text = markdown(audit)
    assert text.count("```diff") == 1 and "앞의 패치에 들어 있다" in text and "패치는 싣지 않는다" in text
    assert patched(tmp_path, render_files(audit), "all.patch") == SOURCE.replace(b"a + 1", b"b + 2")


@pytest.mark.parametrize(
    "source", [SOURCE.replace(b"\n", b"\r\n"), SOURCE.rstrip(), SOURCE.replace(b"rest", "값".encode("cp949"))]
)
def test_a_patch_applies_to_a_file_as_it_was_saved(source):
    files = {"내 폴더/main.py": source}
    diff = git_diff(files, {"내 폴더/main.py": source.replace(b"low / top", b"top / low")})
    assert not problems_of(record([finding(fix=Fix(diff, "verified"))]), files)


@pytest.mark.parametrize("status", ["harmful", "ineffective"])
def test_a_patch_that_did_not_help_is_not_shown(status):
    [cause] = chain((b"a + 1", b"a"))
    text = markdown(record([finding(fix=Fix(cause.fix.diff, status))]))
    assert "권하지 않는 수정" in text and "```diff" not in text


def test_a_card_and_the_ledger_agree_when_a_linked_finding_pays():
    cause = finding("minor", scope="extra", basis="read", title="원인")
    audit = record([cause, finding("minor", cause=cause.id)])
    assert "감점 1점" in markdown(audit)
    assert "감점하지 않은 지적" not in render_files(audit)["appendix.html"].decode()


def test_routine_checks_take_one_sentence_and_only_a_strength_with_a_line_is_praised():
    probes = [ProbeResult("a", "가", "passed"), ProbeResult("b", "나", "crashed")]
    routine = [finding("strength", name, title="흔한 일") for name in ("edge-handled", "no-leak", "matches-reference")]
    rare = finding("strength", title="드문 일", path="main.py", line=4)
    text = markdown(record([*routine, rare], [assignment(probes=probes), assignment("A2")]))
    assert "경계 입력은 2가지 중 1가지를 통과했다. 정답 누수 검사를 통과했다." in text and "흔한 일" not in text
    assert "**가장 잘한 것:** A1 분류 과제다. 드문 일(`main.py:4`)." in text


@pytest.mark.parametrize(
    ("quality", "fields"),
    [("weak", {}), ("collapsed", {"scope": "result"}), ("right", {"voids": True}), ("right", {"line": 4})],
)
def test_what_is_weak_leaked_or_charged_is_not_praised(quality, fields):
    findings = [finding("strength", path="main.py", line=4), finding("minor", path="main.py", **fields)]
    assert "잘한 것" not in markdown(record(findings, [assignment(quality=quality), assignment("A2")]))


@pytest.mark.parametrize(("level", "is_praised"), [(1.2, True), (1.01, False)])
def test_clearly_beating_the_reference_on_unseen_data_is_praised(level, is_praised):
    achieved = Achievement(cases=[CaseMark(id="new", kind="unseen", right=True, share=1, level=level)])
    assert ("참조 구현보다 좋다" in markdown(record([], [assignment(achievement=achieved)]))) == is_praised


def test_a_grade_that_waits_for_a_manual_item_is_not_blamed_on_the_audit():
    text = markdown(record([], [assignment(manual=[ManualItem(id="paper", title="보고서", points=20)])]))
    assert "조교가 채점할 항목(보고서)" in text and "끝내지 못해" not in text


def test_a_program_that_timed_out_gets_advice():
    assert "프로파일러" in markdown(record([], [assignment(status="timed-out")]))


@pytest.mark.parametrize("course", ["", "과목"])
def test_an_ungraded_review_has_findings_and_no_marks(course):
    settings = Settings(version="1", course=course, budget=0, ran=True, ungraded=True)
    checklist = Table(("프로그램", "환경"), (("`main.py`", "버전 없음"),))
    held = [assignment(status="not-checked")]
    audit = record([finding(assignment=None, title="틀린 곳")], held, settings=settings, checklist=checklist)
    text = markdown(audit if course else audit.model_copy(update={"assignments": []}))
    assert "틀린 곳" in text and "버전 없음" in text and ("0점이라는 뜻이 아니다" in text) == bool(course)
    assert not any(word in text for word in ("감점", "보류", "종합", "조교"))


def test_a_sample_shows_only_the_lines_that_differ_in_content():
    expected, actual = "{1,2}\t50.00\n{3}\t20.00\n", "{2, 1}\t50.0\n{3}\t25.00\n"
    sample = short_sample(Counterexample("run", (), (("out", expected),), (("out", actual),)))
    assert [line.text for panel in sample.panels for line in panel.lines] == ["{3}\t20.00", "{3}\t25.00"]


def test_a_sample_pairs_lists_by_their_members_whatever_their_files_are_numbered():
    expected = (("c0.txt", "1\n2\n3\n"), ("c1.txt", "4\n5\n"), ("c2.txt", "6\n7\n"))
    actual = (("c0.txt", "4\n5\n"), ("c1.txt", "6\n"), ("c2.txt", "1\n2\n"))
    missing, surplus = short_sample(Counterexample("run", (), expected, actual)).panels
    assert [line.parts[1::2] for line in missing.lines] == [["3"], ["7"]]
    assert [(line.text, line.parts[1::2]) for line in surplus.lines] == [("c1.txt: 6", []), ("c2.txt: 1 2", [])]


def test_a_sample_marks_the_names_of_files_that_differ_in_nothing_else():
    sample = short_sample(Counterexample("run", (), (("a.txt", "1\n2\n"),), (("b.txt", "1\n2\n"),)))
    assert [line.parts[1::2] for panel in sample.panels for line in panel.lines] == [["a"], ["b"]]


def test_the_invariants_notice_a_broken_report(monkeypatch):
    [cause] = chain((b"a + 1", b"a"))
    audit = record([cause])
    assert "git refuses" in problems_of(audit, {"main.py": b"other\n"})[0]
    raised = audit.assignments[0].model_copy(update={"score": 99})
    assert "do not give 99" in problems_of(audit.model_copy(update={"assignments": [raised]}))[0]
    compose, unusable = invariants.compose, Section("", [Command("", "git apply <폴더>/x.patch")])
    monkeypatch.setattr(invariants, "compose", lambda review: replace(compose(review), appendix=[unusable]))
    assert "does not run" in problems_of(audit)[0]


def test_a_patch_of_a_repeat_names_its_own_line_and_repeats_come_in_order():
    [cause] = chain((b"low / top", b"top / low"))
    found = [finding("minor", rule="slip", path="main.py", line=line, title="같은 지적") for line in (5, 8, 6)]
    found.append(finding("minor", rule="slip", path="main.py", line=9, title="같은 지적", fix=cause.fix))
    text = markdown(record(found))
    assert "[패치 파일(main.py:9)]" in text and "`main.py:6`, `main.py:8`, `main.py:9`에도" in text


def test_a_finding_whose_fix_did_not_help_still_says_what_to_do():
    text = markdown(record([finding("minor", remedy="정렬한다.", fix=Fix("", "ineffective"))]))
    assert "정렬한다" not in text and "같은 문제가 더 있는지 찾는다" in text


def test_every_adaptation_of_the_call_is_told():
    detail = "실행 방법을 맞췄다. 입력을 옮겼다. 결과를 다른 폴더에서 읽었다."
    assert detail in markdown(record([finding("minor", rule="interface-deviation", detail=detail)]))
