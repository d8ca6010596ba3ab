"""A finding says no more than its runs have shown."""

from dataclasses import replace

import pytest

from rules.checks.runs.required_cases import failure_findings
from rules.experiments.outputs import Committed, Comparison, comparisons
from rules.experiments.probing import GENERATED, Probed, batch, probing
from rules.experiments.repetition import Repetition, Study, fixed_repetition
from rules.experiments.unseen import Unseen, unseen
from rules.finding import Finding
from rules.lab import Conditions, Failure
from rules.numerics.difference import Difference
from rules.observation import Observation
from rules.rule import all_rules
from rules.subject import Slow, Trial
from rules.variation import CONTROL, SOURCES, Effect, Variation
from tests.support.programs import APRIORI


@pytest.fixture
def subject(subject_of):
    return subject_of("A1", {"apriori.py": APRIORI}, budget=0)


def told(subject, name, derived=(), **changes):
    """The one finding of a rule, where the experiments in `derived` have these results."""
    rule = all_rules()[name]
    results = (rule.observe or rule.examine)(replace(subject, _derived=dict(derived), **changes))
    [finding] = [result for result in results if isinstance(result, Finding)]
    return finding


def crashed(trial, kind):
    return Trial(replace(trial.run, ending="crashed", failure=Failure(kind, "")), trial.verdict)


def test_a_slow_case_that_was_never_started_is_only_expected_to_be_too_slow(subject):
    [whole], tiny = subject.required, subject.tiny
    stopped = Trial(replace(whole.run, ending="timed-out"), whole.verdict)
    seen, estimated, stuck = (
        told(subject, "too-slow", slow=(Slow(whole.case, tiny, (tiny,), estimate, attempt),))
        for estimate, attempt in ((None, stopped), (9000, None), (3, None))
    )
    assert seen.title.endswith("끝내지 못한다") and estimated.title.endswith("것으로 보인다")
    assert "9,000초쯤" in estimated.detail and "초쯤" not in stuck.detail

    timed = Observation(assignment="A1", kind="time", case="required", verdict="failed", seconds=200)
    ended = Slow(whole.case, tiny, (tiny,), None, whole)
    [table] = told(subject, "too-slow", slow=(ended,), observations={timed.id: timed}).tables
    assert [row[0] for row in table.rows] == ["줄인 입력", f"`{whole.case.id}`"]


def test_generated_inputs_fail_in_this_way_only_if_they_all_do(subject):
    probe = replace(subject.task.probes()[0], topic=GENERATED)
    for kinds, is_alike in ((("KeyError", "KeyError"), True), (("KeyError", "IndexError"), False)):
        failed = [Probed(probe, "crashed", crashed(subject.tiny, kind)) for kind in kinds]
        assert ("이렇게" in told(subject, "edge-crash", {probing: [], batch: failed}).detail) == is_alike


def test_a_relabelled_problem_that_was_solved_less_well_is_not_called_unsolved(subject):
    [whole] = subject.required
    for twin, ending in ((whole, "떨어진다"), (crashed(whole, "KeyError"), "풀지 못한다")):
        assert told(subject, "stored-answers", {unseen: Unseen((), whole, twin, stored=True)}).title.endswith(ending)


def test_conditions_are_called_fixed_only_if_the_cited_run_had_them_fixed(subject):
    run = subject.tiny.run
    for conditions in (CONTROL, Conditions(hash_seed=1)):
        study = Study(subject.tiny.case, Variation(run, 3, run, Effect((), conditions, run, Difference.DIFFERENT)))
        found = Repetition(subject, SOURCES, study, (), False)
        detail = told(subject, "unstable-output", {fixed_repetition: found}).detail
        assert ("모두 고정하고" in detail) == (conditions == CONTROL)


def test_a_committed_file_that_no_run_wrote_is_not_counted_as_reproduced(subject):
    run = subject.tiny.run
    files = {**run.outputs, "left-over.txt": b"1"}
    compared = Comparison(Committed({name: name for name in files}, files), "same-meaning", run)
    finding = told(subject, "output-reproduced", {comparisons: [compared]})
    assert "파일 1개" in finding.title and "양쪽에 다 있는" in finding.tables[0].rows[0][2]


def test_a_case_that_is_not_required_is_named_so(subject):
    failed = [crashed(subject.required[0], "KeyError")]
    for required in (True, False):
        [finding] = failure_findings(subject, failed, required)
        assert ("선택 케이스" in finding.title) != required
