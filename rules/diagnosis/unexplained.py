"""Failures that no patch cures. Each gets its smallest input, and a cause only if a variant fits."""

from collections.abc import Iterator
from dataclasses import replace

from rules.diagnosis.counterexample import counterexample_of, table_of
from rules.diagnosis.variants import Variants
from rules.finding import SEVERITIES, Finding, Link, Place
from rules.repair.edits import Chain, Edit
from rules.repair.examples import Examples
from rules.repair.ranking import base_case, only_in_failing
from rules.repair.repairing import Repair
from rules.repair.runner import Example, Runner
from rules.repair.shrinking import shrunk
from rules.subject import Trial

_MOST_SHRUNK = 4
_MOST_OWN_LINES = 4  # beyond these, the lines that only failing runs execute point at nothing in particular
_TRACED = 3


def unexplained(
    runner: Runner, examples: Examples, variants: Variants, repair: Repair, explained: set[str]
) -> Iterator[Finding | Link]:
    """Yield the findings that were not `explained`, with what the experiments showed about them."""
    subject, chain = runner.subject, repair.check.patch.edits if repair.check else ()
    findings = [subject.findings[name] for name in examples.shown_by if name not in explained]
    first_by_mistake: dict[str, str] = {}
    for rank, finding in enumerate(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))):
        yield from (Link(finding.id, cured, "refuted") for cured in sorted(explained))
        failing = sorted(_failing_inputs(runner, examples, finding, chain), key=lambda example: example.case.size)
        if failing and rank < _MOST_SHRUNK:
            finding = _with_smallest(runner, finding, failing[0], examples.shown_by[finding.id])
        if variant := variants.followed(failing[:_TRACED]):
            if first_by_mistake.setdefault(variant.id, finding.id) != finding.id:
                yield Link(finding.id, first_by_mistake[variant.id], "same-mistake")
            detail = f"{finding.detail} {variant.mistake} 참조 구현에 같은 실수를 넣으면 결과가 똑같이 나온다."
            finding = replace(finding, detail=detail, reason=variant.mistake, remedy=variant.remedy)
        elif finding.line is None:
            tried = "작은 수정 여러 가지를 시험했지만 " if repair.searched and finding.scope != "extra" else ""
            finding = replace(finding, detail=f"{finding.detail} {tried}원인은 찾지 못했다.")
        yield _with_suspects(runner, examples, finding, failing, repair.leads)


def _failing_inputs(runner: Runner, examples: Examples, finding: Finding, chain: Chain) -> list[Example]:
    """Return the small inputs behind a finding. For a course case, these are the small ones that fail alike."""
    trials = examples.shown_by[finding.id]
    own = [example for trial in trials if (example := examples.find(trial.case)) and not runner.passes(example)]
    kinds = [set(trial.failure_mode) for trial in trials]
    remaining = (
        each for each in runner.affordable(examples.known) if not (runner.passes(each) or runner.passes(each, chain))
    )
    return own or [each for each in remaining if any(set(runner.trial(each).failure_mode) <= kind for kind in kinds)]


def _with_smallest(runner: Runner, finding: Finding, example: Example, cited: list[Trial]) -> Finding:
    if runner.trial(example).run.ending == "timed-out":
        return finding
    small = shrunk(runner, example)
    trial = runner.cold(small)
    shown = None if runner.is_right(small, trial) else counterexample_of(runner.subject, trial)
    if shown is None or not any(set(trial.failure_mode) <= set(other.failure_mode) for other in cited):
        return finding
    observed = [sentence for sentence in shown.observed[len(trial.verdict.errors) :] if sentence not in finding.detail]
    is_cited = any(evidence.run == trial.run.key for evidence in finding.evidence)
    return replace(
        finding,
        detail=f"{finding.detail} 줄인 입력에서 {' '.join(observed)}" if observed else finding.detail,
        counterexample=shown,
        tables=(*finding.tables, table_of(shown)),
        evidence=finding.evidence if is_cited else (*finding.evidence, trial.run.evidence("줄인 입력")),
    )


def _with_suspects(
    runner: Runner, examples: Examples, finding: Finding, failing: list[Example], leads: list[Edit]
) -> Finding:
    """Point at the lines that the runs single out. They are worth a look, and are not said to be the cause."""
    if not failing or runner.subject.language != "python":
        return finding
    run = runner.trial(failing[0]).run
    frames = [(frame.path, frame.line or 0) for frame in run.failure.frames] if run.failure else []
    if run.recurses_endlessly and (test := base_case(runner.modules, frames)):
        return replace(finding, path=test[0], line=test[1], note="재귀를 멈출 조건인데 이 입력에서는 멈추지 않는다")
    if finding.line is not None or runner.is_slow:
        return finding
    few = failing[:_TRACED]
    gains = {edit: sum(runner.closeness(each, (edit,)) - runner.closeness(each, ()) for each in few) for edit in leads}
    helping = sorted((edit for edit in leads if gains[edit] > 0), key=lambda edit: -gains[edit])
    lines = dict.fromkeys((edit.path, edit.lines[0]) for edit in helping)
    places = [Place(*line, "이 줄을 바꾸면 결과가 기대한 것에 가까워진다") for line in lines]
    passing = [example for example in examples.known if runner.passes(example)]
    trails = ([runner.trail(example).lines for example in group[:_TRACED]] for group in (failing, passing))
    own = [line for line in only_in_failing(*trails) if line[0] in runner.subject.sources]
    if 0 < len(own) <= _MOST_OWN_LINES:
        places.append(Place(*own[0], "틀리는 입력에서만 실행되는 줄이다"))
    if not places:
        return finding
    first, *others = places
    return replace(finding, path=first.path, line=first.line, note=first.note, related=(*finding.related, *others))
