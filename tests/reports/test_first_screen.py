"""What a report opens with, and the sentences that once contradicted each other."""

from dataclasses import replace

import pytest

from reports.grading.grade import grade
from reports.record.model import CaseResult, Rubric, Settings
from reports.student.render import render_files
from reports.student.samples import short_sample
from rules.diagnosis.counterexample import kept_outputs
from rules.finding import Counterexample, Fix
from rules.observation import Observation
from rules.repair.diffs import git_diff
from tests.support.invariants import problems_of
from tests.support.records import assignment, finding, overrides, record, wrong_result

FILES = {"main.py": b"a = 1\nb = 2\n"}
FIX = Fix(git_diff(FILES, {"main.py": b"a = 1\nb = 3\n"}), "verified")
EXAMPLE = Counterexample("run", (("-", "7\n"),), (("-", "8\n"),), (("-", "9\n"),))


def told(audit):
    assert not problems_of(audit, FILES)
    return render_files(audit)["report.md"].decode()


def opening(audit):
    return told(audit).split("\n## ")[1]


def seen(case, by=None, kind="course", **fields):
    verdict = "failed" if by else "passed"
    return Observation(assignment="A1", kind=kind, case=case, verdict=verdict, finding=by and by.id, **fields)


def by_cases(*observations, **fields):
    cases = [CaseResult(id=one.case, status="ran", quality="wrong" if one.failed else "right") for one in observations]
    usual = {"scheme": 2, "rubric": Rubric(marking="cases"), "observations": list(observations), "cases": cases}
    return assignment(**usual | fields)


def test_it_names_the_costliest_fault_its_line_the_first_step_and_the_mark_with_the_patches():
    cause = finding("critical", "located-fault", path="main.py", line=2, reason="하나 모자란다.", fix=FIX)
    wrong = wrong_result(cause=cause.id, title="결과가 틀렸다")
    marked = by_cases(seen("a", wrong), seen("b"), repaired=[seen("a"), seen("b")])
    text = opening(record([cause, wrong], [marked]))
    assert "A1 과제의 `main.py:2`, 감점 50점. 결과가 틀렸다. 원인: 하나 모자란다." in text
    assert "**먼저 할 일:** 지적에 실린 패치를" in text and "A1 50점 → 100점" in text
    assert "→" not in opening(record([cause, wrong], [marked.model_copy(update={"repaired": []})]))


def test_a_missing_assignment_costs_more_than_a_fault_and_its_student_is_not_given_the_tas_option():
    text = told(record([finding()], [assignment(), assignment("A2", "absent", remedy="`--entry` 옵션을 준다.")]))
    assert "**가장 크게 깎인 곳:** A2 분류 과제, 감점 100점" in text and text.count("가장 크게") == 1
    assert "--entry" not in text


@pytest.mark.parametrize("is_one_fault", [True, False])
def test_a_public_failure_comes_before_a_hidden_one(is_one_fault):
    hidden = finding("critical", "hidden-failure", scope="result", title="비공개 실패")
    public = wrong_result(title="공개 실패", cause=hidden.id if is_one_fault else None)
    text = told(record([hidden, public], [by_cases(seen("a", public), seen("b", hidden, "hidden", weight=9))]))
    assert (
        text.index("공개 실패") < text.index("비공개 실패") and "공개 실패" in text.split("깎인 곳")[1].split("\n")[0]
    )
    assert text.split("### [치명적] ")[1].startswith("공개 실패")


def test_a_program_that_fails_some_cases_is_not_said_to_give_no_result():
    crash = finding("critical", "run-failure", scope="result")
    text = opening(record([crash], [by_cases(seen("a", crash), seen("b"), seen("c"), status="failed")]))
    assert "3개 중 2개를 통과했다" in text and "결과를 내지 못했다" not in text


def test_no_card_denies_a_cause_that_the_report_gives():
    cause = finding("critical", "located-fault", path="main.py", line=2, reason="까닭.")
    other = finding(rule="edge-wrong", detail="틀린다. 원인은 찾지 못했다.")
    for linked in (other, replace(other, cause=cause.id)):
        files = render_files(record([cause, linked]))
        assert "원인은 찾지 못했다" not in (files["report.md"] + files["appendix.html"]).decode()


def test_the_first_step_for_a_failure_without_a_cause_is_the_fault_that_has_a_line():
    audit = record([wrong_result(), finding(path="main.py", line=2)], [assignment(quality="wrong")])
    assert "**먼저 할 일:** 원인은 아직 모른다. `main.py:2` 지적을 먼저" in opening(audit)


def test_a_known_mistake_is_labelled_as_the_cause_so_that_it_does_not_read_as_advice():
    failure = finding(
        rule="edge-wrong", detail="틀린다. 먼저 찾은 것을 쓴다. 똑같이 나온다.", reason="먼저 찾은 것을 쓴다."
    )
    assert "\n틀린다.\n\n**원인:** 먼저 찾은 것을 쓴다. 똑같이 나온다.\n" in told(record([failure]))


def test_an_untouched_handout_is_not_called_missing():
    text = told(record([], [assignment(status="absent", entry="main.py")]))
    assert "배포한 코드 그대로" in text and "찾지 못" not in text


def test_every_lost_point_has_a_card_and_a_failure_shows_its_run():
    slight = finding("minor", "edge-wrong", counterexample=EXAMPLE)
    small = seen("tiny", slight, "probe", asked=False)
    marked = assignment(scheme=2, observations=[seen("a", share=1, level=0.6), small])
    text = told(record([slight], [marked])).split("\n## ")[2]
    assert "[기대한 출력]\n8\n^\n[실제 출력]\n9\n^" in text and "만점 기준에 못 미친다.** (감점 9점)" in text


def test_lowering_a_cause_says_why_the_wrong_result_still_costs():
    cause = finding("critical", "located-fault", reason="까닭.")
    audit = record([cause, wrong_result(cause=cause.id)], [assignment(quality="wrong")])
    assert "그대로 남는다" in told(grade(audit, overrides({"finding": cause.id, "severity": "minor"})))


def test_a_self_check_offers_no_appeal():
    settings = Settings(version="1", course="과목", budget=0, ran=True, self_check="자가 점검이다.")
    assert "이의" in told(record([finding()])) and "이의" not in told(record([finding()], settings=settings))


@pytest.mark.parametrize(
    ("expected", "actual", "marked"),
    [
        (" ".join(map(str, range(3000))), " ".join(map(str, range(2999))), ["2999"]),
        ("x" * 500 + "a" + "x" * 500, "x" * 500 + "b" + "x" * 500, None),
        ("\n".join("123456789"), "\n".join("123456798"), ["8", "9", "9", "8"]),
        ("head\n" + "7 " * 3000 + "8", "head\n" + "7 " * 3000 + "9", ["8", "9"]),
        ("a b", "a  b", [" "]),
        ("1.50", "1.5", ["0"]),
    ],
)
def test_the_difference_is_marked_and_never_cut_off(expected, actual, marked):
    ours, theirs = {"-": expected.encode()}, {"-": actual.encode()}
    kept = (kept_outputs(*pair) for pair in ((ours, theirs), (theirs, ours)))
    first, second = short_sample(Counterexample("run", (), *kept)).panels
    assert [line.text for line in first.lines] != [line.text for line in second.lines]
    marks = [part for line in (*first.lines, *second.lines) for part in line.parts[1::2]]
    assert marks == marked if marked else marks


def test_a_failed_test_shows_all_of_its_message_and_no_verdict_words():
    failed = Counterexample("pytest t.py::a", (), (("-", "passed\n"),), (("-", "failed\nassert a\n1\n2\n3\n4\n"),))
    [panel] = short_sample(failed).panels
    assert [line.text for line in panel.lines] == ["assert a", *"1234"]


def test_failures_that_only_look_alike_are_not_said_to_share_a_cause():
    first = wrong_result()
    text = told(record([first, finding(rule="edge-wrong", cause=first.id)], [assignment(quality="wrong")]))
    assert "함께 묶은 지적" in text and "원인이 같은" not in text


def test_a_checkers_sample_has_no_empty_expected_output():
    assert [panel.title for panel in short_sample(replace(EXAMPLE, expected=())).panels] == ["입력", "실제 출력"]


def diagnosed(**fields):
    return finding("critical", "located-fault", **{"path": "main.py", "line": 2, "reason": "까닭."} | fields)


def test_the_first_screen_and_the_verdict_name_the_required_case_and_not_an_optional_one():
    required = wrong_result(title="필수 실패", reason="까닭.")
    optional = finding("major", "wrong-result", title="선택 실패", proposed=True, cause=required.id)
    text = opening(record([required, optional], [assignment(quality="wrong")]))
    assert text.count("필수 실패") == 2 and "선택 실패" not in text


def test_a_price_that_pays_for_several_causes_is_not_laid_at_one_line():
    first, second = diagnosed(counterexample=EXAMPLE), diagnosed(line=1, counterexample=EXAMPLE)
    wrong = wrong_result(cause=first.id)
    text = told(record([first, second, wrong], [by_cases(seen("a", wrong))]))
    assert "원인 가운데 하나: 까닭" in text and "wrong-result 규칙 −100" in text
    assert text.count("[기대한 출력]") == 1 and "앞의 지적에 실린 것과 같다" in text


def test_a_failure_with_several_unpatched_causes_is_not_said_to_come_from_the_first():
    first, second = (replace(diagnosed(line=line), fix=None) for line in (2, 1))
    wrong = wrong_result(cause=first.id)
    text = told(record([first, second, wrong], [by_cases(seen("a", wrong))]))
    assert "함께 묶은 지적" in text and "원인이 같은" not in text


def test_a_fix_that_is_charged_for_its_effect_is_not_only_said_to_change_nothing():
    typo = finding(basis="read", fix=replace(FIX, status="no-effect", effect="차이가 없다."))
    observations = [seen("a", share=1), seen(typo.id, typo, "code", id=typo.id, severity="major")]
    observations.append(replace(seen(typo.id, kind="effect"), verdict="failed"))
    text = told(record([typo], [assignment(scheme=2, observations=observations, rubric=Rubric())]))
    assert "실행으로 확인 · 감점 12점" in text and "차이가 없다. 그러나 채점에 쓴 다른 입력에서는" in text


@pytest.mark.parametrize(("level", "promise"), [(None, "→ 100점"), (1.2, "→ 약 100점")])
def test_a_forecast_is_rough_where_a_patch_can_move_the_level(level, promise):
    tie = finding("minor", fix=FIX)
    observations = [seen("a", share=1, level=level), seen(tie.id, tie, "code", id=tie.id)]
    assert promise in opening(record([tie], [assignment(scheme=2, observations=observations, rubric=Rubric())]))


def test_a_patch_that_mends_only_a_part_of_a_failure_promises_nothing():
    failure = finding(rule="edge-wrong")
    marked = assignment(scheme=2, observations=[seen("a", share=1), seen("p", failure, "probe")])
    assert "→" not in opening(record([failure, diagnosed(cause=failure.id, fix=FIX)], [marked]))


def test_a_finding_in_a_program_that_was_not_run_is_not_called_free():
    text = told(record([finding()], [assignment(status="not-checked", scheme=2)]))
    assert "아직 채점하지 않음" in text and "감점 없음" not in text


def test_a_reproduced_file_is_not_praised_beside_one_that_is_stale():
    fresh, stale = finding("strength", "output-reproduced"), finding("note", "stale-output")
    assert "재현 검사" in told(record([fresh], theme="results"))
    assert "재현 검사" not in told(record([fresh, stale], theme="results"))


def test_what_is_left_out_of_an_input_is_counted_in_its_own_lines():
    text = "".join(f"{number}\n" * 2 for number in range(30))
    assert short_sample(replace(EXAMPLE, inputs=(("-", text),))).panels[0].lines[-1].text.startswith("… 외 22줄")


def panels(expected, actual):
    return {
        p.title: [line.text for line in p.lines] for p in short_sample(Counterexample("", (), expected, actual)).panels
    }


def test_a_line_is_called_missing_only_if_the_whole_of_a_long_output_lacks_it():
    lines = [f"{number}\t{number}.5" for number in range(2000)]
    ours, theirs = ({"-": "\n".join(part).encode()} for part in (lines, lines[:0:-1]))
    shown = panels(kept_outputs(ours, theirs), kept_outputs(theirs, ours))
    assert shown == {"기대한 출력에만 있는 줄": ["0\t0.5"], "실제 출력에만 있는 줄": ["(없음)"]}
    cut_off = ((("-", files["-"].decode()[:4000] + "…\n5\t5.5…"),) for files in (ours, theirs))
    assert list(panels(*cut_off)) == ["기대한 출력", "실제 출력"]


def test_a_column_of_labels_is_compared_by_place():
    shown = panels((("-", "0\n1\n" * 9 + "0\n"),), (("-", "0\n1\n" * 9 + "1\n"),))
    assert shown == {"기대한 출력 (18행부터)": ["1", "0"], "실제 출력 (18행부터)": ["1", "1"]}


def test_a_wrong_function_is_not_blamed_on_another_that_has_failing_cases_of_its_own():
    unwritten = finding("critical", "not-attempted", scope="result", path="main.py", line=1)
    assert "먼저 고치고" not in told(record([wrong_result(), unwritten], [assignment(quality="wrong")]))
