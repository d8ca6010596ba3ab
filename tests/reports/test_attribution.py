"""A heading, its input, the marked difference and the price are about the same thing, or say that they are not."""

from dataclasses import replace

from auditor.commands.progress import announce
from auditor.pipeline.ledger import Ledger
from reference_impls.functions.answers import show_both
from reference_impls.functions.comparison import Tolerance
from reference_impls.functions.values import encode
from reports.student.samples import short_sample
from rules.finding import Counterexample
from tests.reports.test_first_screen import EXAMPLE, FIX, by_cases, diagnosed, seen, told
from tests.support.records import assignment, finding, record, wrong_result


def marked(expected, actual):
    panels = short_sample(Counterexample("run", (), (("-", expected),), (("-", actual),))).panels
    return [[part for line in panel.lines for part in line.parts[1::2]] for panel in panels]


def test_a_hidden_failure_is_not_laid_at_one_of_two_causes_and_the_other_is_not_free():
    first, second = diagnosed(fix=FIX), diagnosed(line=1)
    wrong = wrong_result(cause=first.id, title="공개 실패")
    hidden = finding("critical", "hidden-failure", scope="result", cause=first.id, title="비공개 실패")
    text = told(record([first, second, wrong, hidden], [by_cases(seen("a", wrong), seen("b", hidden, "hidden"))]))
    assert "**원인이 같은 문제:** 공개 실패.\n" in text and "**함께 묶은 지적:** 비공개 실패.\n" in text
    assert "`main.py:2` 외 1곳, 감점 100점" in text and "(다른 원인과 합쳐 감점 100점)" in text
    assert "`main.py:1` · 실행으로 확인 · 감점은 다른 지적과 합쳐 계산" in text


def test_after_an_internal_error_the_cause_is_not_said_to_have_been_looked_for(error_log, capsys, tmp_path):
    ledger = Ledger()
    ledger.take("진단", lambda: 1 / 0, "A1")
    audit = record([wrong_result()], [assignment(quality="wrong")], skipped=ledger.skipped)
    assert "내부 오류" in told(audit) and "찾지 못했다" not in told(audit)
    announce(audit, tmp_path)
    [line] = [line for line in capsys.readouterr().out.splitlines() if "실패한 단계" in line]
    assert "진단" in line and str(error_log) in line


def test_a_short_case_in_the_title_is_shown_rather_than_another_input():
    wrong = wrong_result(counterexample=replace(EXAMPLE, source="`c1` 케이스"))
    other = finding(rule="edge-wrong", cause=wrong.id, counterexample=replace(EXAMPLE, command="another"))
    assert "another" not in told(record([wrong, other], [assignment(quality="wrong")]))


def test_a_line_that_the_expected_output_repeats_is_compared_by_its_place():
    assert marked("10\n10\n", "20\n10\n") == [["10"], ["20"]]


def test_only_what_is_judged_to_differ_is_marked_in_a_functions_result():
    call = {"names": ["items"], "args": [encode([1])]}

    def shown(expected, actual, changed):
        answers = {"value": encode(expected), "changed": {}}, {"value": encode(actual), "changed": changed}
        return marked(*show_both(call, *answers, Tolerance(0.01)))

    assert shown([0.2305, 0.5], [0.2311, 0.7], {}) == [["0.5"], ["0.7"]]
    assert shown([0.2305], [0.2311], {"0": encode([2])}) == [["1"], ["2"]]
    assert shown("mean 0.501", "mean 0.502", {}) == [["0.501"], ["0.502"]]


def test_a_free_minor_fault_is_no_step_beside_a_wrong_result():
    wrong, free = wrong_result(), finding("minor", title="시드가 없다")
    text = told(record([wrong, free], [by_cases(seen("a", wrong))]))
    assert text.count("시드가 없다") == 1


def test_a_title_that_repeats_the_id_is_said_once():
    text = told(record([finding()], [assignment(title="A1")]))
    assert "A1 A1" not in text and "A1 — A1" not in text


def test_a_surplus_value_is_marked_and_not_the_key_that_equals_it():
    example = Counterexample("run", (), (("-", "{'a': [], 'b': []}"),), (("-", "{'a': ['b'], 'b': []}"),))
    assert short_sample(example).panels[1].lines[0].parts[0] == "{'a': ['"
