"""Patches decide causes: each edit of a validated patch is one finding, which explains those that it cures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reference_impls.common.abilities import Generative
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of, table_of
from rules.diagnosis.edits import Chain, Edit, are_near
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Example, Runner
from rules.diagnosis.shrinking import shrunk
from rules.diagnosis.validation import Validated, limit_for
from rules.diagnosis.variants import Variants
from rules.experiments.probing import PLAIN_INPUT, symptom
from rules.experiments.refutation import RESULT_THEMES
from rules.experiments.symptom import outcome
from rules.finding import SEVERITIES, Finding, Fix, Place, Scope, Severity
from rules.lab import Experiment
from rules.patches.diffs import git_diff
from rules.rule import all_rules
from rules.subject import Trial

RULE_ID = "located-fault"
_SHOWN_CODE = 60


@dataclass(frozen=True)
class _Need:
    """An edit, the patch without it, and the inputs that then fail."""

    edit: Edit
    others: Chain
    examples: tuple[Example, ...]


class Causes:
    """`found` has a finding for each edit, and `explained` the earlier findings that now point at one of them."""

    def __init__(self, runner: Runner, examples: Examples, variants: Variants, validated: Validated) -> None:
        self._runner, self._examples, self._variants, self._validated = runner, examples, variants, validated
        self._subject, self._chain = runner.subject, validated.chain
        self._needs = [self._need(edit) for edit in self._chain]
        self._cured = {name: self._curing(trials) for name, trials in examples.shown_by.items()}
        self.confirmed = True  # whether cold runs showed what the warm ones had
        self.found: list[Finding] = []
        self.explained: list[Finding] = []
        for position, need in enumerate(self._needs):
            cause = self._cause(position, need)
            self.found.append(cause)
            self.explained += self._linked(cause, need)

    def _need(self, edit: Edit) -> _Need:
        runner, others = self._runner, tuple(other for other in self._chain if other is not edit)
        failing = runner.failing((*self._examples.known, *self._examples.extras), others)
        return _Need(edit, others, tuple(example for example in failing if runner.passes(example, self._chain)))

    def _curing(self, trials: list[Trial]) -> _Need | None:
        """Return the edit that answers for a finding, if the patch makes all of the finding's failing runs pass."""
        examples = [self._examples.find(trial.case) for trial in trials]
        for trial, example in zip(trials, examples, strict=True):
            if not self._cures(trial, example):
                return None
        shown = {symptom(trial) for trial in trials}

        def fit(need: _Need) -> tuple[bool, bool]:
            alike = any(symptom(self._runner.trial(example, need.others)) in shown for example in need.examples)
            return any(example in need.examples for example in examples), alike

        return max(self._needs, key=fit)

    def _cures(self, before: Trial, example: Example | None) -> bool:
        """Say whether the patch cures one failure. For a course case that gave no result, any result will do."""
        if example and self._runner.passes(example, self._chain):
            return not self._runner.passes(example)  # or only a cold run shows this failure
        after = next((trial for trial in self._validated.repaired if trial.case == before.case), None)
        if after and after.produced and not before.produced:
            return True
        if after is None and example is None and before.run.ending != "timed-out":
            experiment = Experiment(before.case, patch=self._runner.patch(self._chain))
            after = self._subject.judged(self._subject.lab.run(experiment, limit_for(self._subject, before)))
        return after is not None and after.produced and after.verdict.quality == "right"

    def _cause(self, position: int, need: _Need) -> Finding:
        edit, subject = need.edit, self._subject
        cured = [subject.findings[name] for name, curing in self._cured.items() if curing is need]
        severity, scope = _weight(need, cured)
        reason = self._reason(need)
        module = subject.project.module(edit.path)
        function = module.function_at(edit.lines[0]) if module else None
        before = {**subject.project.files, **self._runner.patch(self._chain[:position])}
        diff = git_diff(before, self._runner.patch(self._chain[: position + 1]))
        finding = Finding(
            rule=RULE_ID,
            key=" ".join(f"{function.name if function else ''} {edit.old} {edit.new}".split())[:200],
            title=reason.removesuffix("."),
            severity=severity,
            basis="proven",
            scope=scope,
            assignment=subject.assignment,
            path=edit.path,
            line=edit.lines[0],
            note="원인이 있는 줄이다",
            reason=reason,
            remedy=_remedy(edit),
            related=tuple(Place(edit.path, line, "함께 고치는 줄이다") for line in edit.lines[1:]),
            fix=Fix(diff, "verified" if self._validated.complete else "partial", self._effect(need)),
            cause=self._shared_cause(position, need),
        )
        return self._with_witness(finding, need)

    def _reason(self, need: _Need) -> str:
        """A general edit only says what changed, so a variant that the program follows gives the better reason."""
        edit = need.edit
        variant = None if edit.kind.named else self._variants.followed(need.examples[:3], need.others)
        if variant:
            return variant.mistake
        old, new = (quote(code.partition("\n")[0], _SHOWN_CODE) for code in (edit.old, edit.new))
        return new.join(part.replace("{old}", old) for part in edit.kind.reason.split("{new}"))

    def _shared_cause(self, position: int, need: _Need) -> str | None:
        """Return the finding under which this edit is charged, if it is not a fault of its own."""
        for earlier, cause in zip(self._needs[:position], self.found, strict=True):
            if _are_one_fault(earlier, need):
                return cause.cause or cause.id
        needed = [example.case for example in need.examples]
        for name, trials in self._examples.shown_by.items():
            if self._cured[name] is None and any(trial.case in needed for trial in trials):
                return name  # the edit cures a part of what that finding is charged for
        before = {trial.case.id: trial.run.outputs for trial in self._subject.required}
        if any(trial.run.outputs != before[trial.case.id] for trial in self._validated.repaired):
            unmended = (self._subject.findings[name] for name, curing in self._cured.items() if curing is None)
            return next((finding.id for finding in unmended if finding.scope == "result"), None)
        return None

    def _with_witness(self, finding: Finding, need: _Need) -> Finding:
        """Add the smallest input that fails without the edit and passes with it."""
        runner = self._runner
        if not need.examples:
            return finding
        first = min(
            need.examples, key=lambda example: (example.origin == "extra", runner.passes(example), example.size)
        )
        small = shrunk(runner, first, need.others, also=lambda example: runner.passes(example, self._chain))
        # The program as it was handed in is shown wherever it fails in the same way.
        plain, masked = runner.trial(small), runner.trial(small, need.others)
        is_visible = (plain.run.outputs, symptom(plain)) == (masked.run.outputs, symptom(masked))
        before, after = runner.cold(small, () if is_visible else need.others), runner.cold(small, self._chain)
        self.confirmed = self.confirmed and runner.is_right(small, after) and not runner.is_right(small, before)
        shown = counterexample_of(self._subject, before)
        setting = "작은 입력에서" if shown else f"{quote(small.case.id)} 입력에서"
        if not is_visible:
            setting = f"다른 원인을 먼저 고쳐도 {setting}"
        sentences = [f"{setting} {outcome(self._subject, before)}", *(shown.observed[1:] if shown else ())]
        return replace(
            finding,
            detail=" ".join(sentences),
            counterexample=shown,
            tables=(table_of(shown),) if shown else (),
            evidence=(before.run.evidence("고치기 전"), after.run.evidence("고친 뒤")),
        )

    def _effect(self, need: _Need) -> str:
        validated = self._validated
        together = f"다른 수정 {len(need.others)}개와 함께 적용하면" if need.others else "적용하면"
        if not validated.complete:
            passed = validated.fresh - validated.still_failing
            return (
                f"{together} 탐색에 쓰지 않은 새 입력 {validated.fresh}개 중 {passed}개를 통과하고, "
                "전에 맞던 입력은 하나도 틀리지 않는다."
                + (f" 다만 출력 형식은 더 손봐야 한다: {validated.new_flaw}" if validated.new_flaw else "")
            )
        if isinstance(self._subject.task, Generative):
            return f"{together} 필수 케이스와, 탐색에 쓰지 않은 새 입력 {validated.fresh}개를 모두 통과한다."
        if validated.fresh:
            return f"{together} 탐색에 쓰지 않고 남겨 둔 {validated.fresh}개를 포함해 주어진 케이스를 모두 통과한다."
        return f"{together} 주어진 케이스를 모두 통과한다. 그 밖의 입력으로는 확인하지 못했다."

    def _linked(self, cause: Finding, need: _Need) -> Iterator[Finding]:
        for finding in self._subject.findings.values():
            if self._cured.get(finding.id) is need:
                linked = replace(finding, cause=cause.id, remedy=f"원인은 {_place(cause)}에 있다. {cause.remedy}")
                if finding.line is None:
                    linked = replace(linked, path=cause.path, line=cause.line, note=cause.note)
                yield linked
            elif finding.cause is None and finding.id not in self._cured and self._is_same_fault(finding, need.edit):
                yield replace(finding, cause=cause.id)

    def _is_same_fault(self, finding: Finding, edit: Edit) -> bool:
        """Say whether another rule saw the fault at the edited line, or saw that function return a wrong value."""
        rule, module = all_rules()[finding.rule], self._subject.project.module(edit.path)
        if finding.path != edit.path or not finding.line or finding.severity == "strength" or not module:
            return False
        if rule.theme not in RESULT_THEMES or finding.holds or finding.voids:
            return False
        if finding.line in edit.lines:
            return finding.scope != "extra"
        is_watched = rule.theme == "correctness" and rule.check is None and rule.symptom is None
        return is_watched and module.in_one_function(edit.lines[0], finding.line)


def _are_one_fault(first: _Need, second: _Need) -> bool:
    """They are if no input tells them apart, if they share a line, or if one only completes its neighbour."""
    ours, theirs = set(first.examples), set(second.examples)
    if ours == theirs or (first.edit.path, first.edit.lines[0]) == (second.edit.path, second.edit.lines[0]):
        return True
    return are_near(first.edit, second.edit) and (ours < theirs or theirs < ours)


def _weight(need: _Need, cured: list[Finding]) -> tuple[Severity, Scope]:
    """A cause weighs as much as the gravest thing that it explains."""
    is_asked = any(example.origin != "extra" for example in need.examples)
    # Where an ordinary small input fails too, the program merely assumes the course's own data.
    if is_asked and not any(finding.key == PLAIN_INPUT for finding in cured):
        gravest: Severity = min(["major", *(finding.severity for finding in cured)], key=SEVERITIES.index)
        return gravest, "required"
    if cured:
        lead = min(cured, key=lambda finding: SEVERITIES.index(finding.severity))
        return lead.severity, "extra" if lead.scope == "extra" else "required"
    return "minor", "extra"


def _remedy(edit: Edit) -> str:
    if edit.files is not None or "\n" in edit.old + edit.new or max(len(edit.old), len(edit.new)) > 2 * _SHOWN_CODE:
        return "패치대로 고친다."
    if edit.old and edit.new:
        return f"{quote(edit.old)} 부분을 {quote(edit.new)} 코드로 바꾼다."
    return f"{quote(edit.new)} 문장을 넣는다." if edit.new else "패치대로 고친다."


def _place(finding: Finding) -> str:
    return f"{quote(finding.path)} 파일 {finding.line}번째 줄"
