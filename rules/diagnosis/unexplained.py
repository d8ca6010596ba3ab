"""Failures that no patch cures. Each gets its smallest input, and a cause only if a contract or a variant shows one."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of, is_short_case, table_of
from rules.diagnosis.steps import Steps, told_by
from rules.diagnosis.tool_reports import with_tool_report
from rules.diagnosis.variants import Variants
from rules.experiments.contracts import departures
from rules.finding import SEVERITIES, Finding, Link
from rules.repair.donors.proposing import changed_functions, told_of_withheld
from rules.repair.edits import Chain
from rules.repair.examples import Examples
from rules.repair.ranking import base_case
from rules.repair.repairing import Repair
from rules.repair.runner import Example, Runner
from rules.repair.shrinking import shrunk
from rules.subject import Trial

_MOST_SHRUNK = 4
_COMPARED = 3  # failing inputs of one failure, with a variant or with the contracts


def unexplained(
    runner: Runner, examples: Examples, variants: Variants, repair: Repair, explained: set[str]
) -> Iterator[Finding | Link]:
    """Yield the findings that were not `explained`, with what the experiments showed about them."""
    subject, chain = runner.subject, repair.check.patch.edits if repair.check else ()
    findings = [subject.findings[name] for name in examples.shown_by if name not in explained]
    steps = Steps(runner, chain)
    faulty = changed_functions(runner, repair.withheld) if repair.withheld else []
    first_by_mistake: dict[str, str] = {}
    for rank, finding in enumerate(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))):
        yield from (Link(finding.id, cured, "refuted") for cured in sorted(explained))
        failing = sorted(_failing_inputs(runner, examples, finding, chain), key=lambda example: example.case.size)
        watched = failing[:_COMPARED]
        if failing and rank < _MOST_SHRUNK and runner.trial(failing[0]).run.ending != "timed-out":
            watched.insert(0, _reduced(runner, failing, examples.shown_by[finding.id][0]))
            finding = _with_smallest(runner, finding, watched[0], examples.shown_by[finding.id])
        if variant := variants.followed(failing[:_COMPARED]):
            if first_by_mistake.setdefault(variant.id, finding.id) != finding.id:
                yield Link(finding.id, first_by_mistake[variant.id], "same-mistake")
            detail = f"{finding.detail} {variant.mistake} 참조 구현에 같은 실수를 넣으면 결과가 똑같이 나온다."
            finding = replace(finding, detail=detail, reason=variant.mistake, remedy=variant.remedy)
        if failing and runner.trial(failing[0]).run.recurses_endlessly:
            finding = _at_the_recursion(runner, finding, runner.trial(failing[0]))
        if failing:
            finding = with_tool_report(runner, finding, failing, examples.known)
        if cause := steps.behind(finding, watched, variant):
            yield Link(finding.id, cause.id, "traced")
            finding = told_by(finding, cause)
        elif finding.line is None and finding.scope != "extra" and faulty:
            finding = told_of_withheld(finding, faulty)
        elif finding.line is None and not variant:
            tried = "작은 수정 여러 가지를 시험했지만 " if repair.searched and finding.scope != "extra" else ""
            finding = replace(finding, detail=f"{finding.detail} {tried}원인은 찾지 못했다.")
        yield finding
    is_mended = repair.check is not None and repair.check.status == "verified"
    if not is_mended and (chain or any(finding.scope != "extra" for finding in findings)):
        remaining = runner.failing(runner.affordable(examples.known), chain) if chain else []
        steps.look_further(sorted(remaining, key=lambda example: example.case.size)[:_COMPARED])
    yield from steps.results()


def _failing_inputs(runner: Runner, examples: Examples, finding: Finding, chain: Chain) -> list[Example]:
    """Return the small inputs behind a finding. For a course case, these are the small ones that fail alike."""
    trials = examples.shown_by[finding.id]
    own = [example for trial in trials if (example := examples.find(trial.case)) and not runner.passes(example)]
    kinds = [set(trial.failure_mode) for trial in trials]
    remaining = (
        each for each in runner.affordable(examples.known) if not (runner.passes(each) or runner.passes(each, chain))
    )
    return own or [each for each in remaining if any(set(runner.trial(each).failure_mode) <= kind for kind in kinds)]


def _reduced(runner: Runner, failing: list[Example], named: Trial) -> Example:
    """Shrink the input that the finding is named after, if it is small. A crash must keep its message."""
    start = next((each for each in failing if each.case == named.case), failing[0])
    message = _message(runner.trial(start))
    return shrunk(runner, start, also=lambda each: _message(runner.trial(each, short_limit=True)) == message)


def _message(trial: Trial) -> str:
    """Return what a crash says, less the numbers, which follow the input's size."""
    failure = None if trial.run.recurses_endlessly else trial.run.failure
    return re.sub(r"\d+", "", failure.message) if failure else ""


def _with_smallest(runner: Runner, finding: Finding, small: Example, cited: list[Trial]) -> Finding:
    if cited[0].case.id in runner.subject.cases and finding.counterexample and is_short_case(finding.counterexample):
        return finding
    trial = runner.cold(small)
    shown = None if runner.is_right(small, trial) else counterexample_of(runner.subject, trial)
    if shown is None or not any(set(trial.failure_mode) <= set(other.failure_mode) for other in cited):
        return finding
    if finding.counterexample and finding.counterexample.inputs == shown.inputs:  # it could not be made smaller
        shown = replace(shown, source=finding.counterexample.source)
    observed = [sentence for sentence in shown.observed[len(trial.verdict.errors) :] if sentence not in finding.detail]
    is_cited = any(evidence.run == trial.run.key for evidence in finding.evidence)
    return replace(
        finding,
        detail=f"{finding.detail} 줄인 입력에서 {' '.join(observed)}" if observed else finding.detail,
        counterexample=shown,
        tables=(*finding.tables, table_of(shown)),
        evidence=finding.evidence if is_cited else (*finding.evidence, trial.run.evidence("줄인 입력")),
    )


def _at_the_recursion(runner: Runner, finding: Finding, trial: Trial) -> Finding:
    """Place an overflow of the stack at the call that repeats, since the line at which it ran out is chance.

    Its stop test is named only where the recursion was seen to go round. One that is merely deep has a right one.
    """
    frames = [(frame.path, frame.line or 0) for frame in trial.run.failure.frames] if trial.run.failure else []
    finding = replace(finding, remedy=finding.remedy or _recursion_remedy(runner))
    goes_round = any(each.is_endless for each in departures(runner.subject, trial))
    if goes_round and (test := base_case(runner.modules, frames)):
        note = "재귀를 멈출 조건인데 이 입력에서는 멈추지 않는다"
        return replace(finding, path=test[0], line=test[1], note=note, related=())
    for (path, line), count in Counter(frames).most_common(1):
        if count > 1:
            return replace(finding, path=path, line=line, note="이 호출이 겹겹이 쌓여 재귀 한도를 넘는다", related=())
    return finding


def _recursion_remedy(runner: Runner) -> str:
    """Return the advice for an overflow of the stack. A limit that the program sets itself may be the fault."""
    advice = "재귀가 끝나는지 확인하고, 끝나는데 깊을 뿐이라면 스택을 쓰는 반복문으로 바꾼다."
    for module in runner.modules:
        for call in module.calls_named("setrecursionlimit"):
            where = quote(f"{module.path}:{call.lineno}")
            return f"{quote(module.source(call))} 호출({where})이 정하는 한도가 너무 낮지 않은지 먼저 본다. {advice}"
    return advice
