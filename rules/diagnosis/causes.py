"""Patches decide causes: each edit of an upheld patch is one finding, which explains those that it cures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reference_impls.common.abilities import Generative
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of, table_of
from rules.diagnosis.steps import told_by
from rules.diagnosis.variants import Variants
from rules.experiments.contracts import departures
from rules.experiments.contrast import ARGUMENT
from rules.experiments.probing import PLAIN_INPUT
from rules.experiments.symptom import outcome, small_input_name
from rules.finding import SEVERITIES, Finding, Fix, Link, Place, Scope, Severity
from rules.lab import Experiment
from rules.repair.candidates import RESULT_THEMES
from rules.repair.diffs import git_diff
from rules.repair.edits import Chain, Edit, are_near, without
from rules.repair.examples import SLOWEST_COURSE_CASE, Examples
from rules.repair.repairing import FORMAT, limit_for
from rules.repair.runner import Example, Runner
from rules.repair.shrinking import shrunk
from rules.repair.verifier import PatchCheck
from rules.rule import all_rules
from rules.subject import Trial

RULE_ID = "located-fault"
_SHOWN_CODE = 60


@dataclass(frozen=True)
class _Need:
    """An edit with those that only complete it, the rest of the patch, and the inputs that fail under that rest."""

    edits: Chain
    others: Chain
    examples: tuple[Example, ...]

    @property
    def edit(self) -> Edit:
        return self.edits[0]


class Causes:
    """`found` has a finding for each fault, and `explained` the ids of the failures that the patch cures."""

    def __init__(self, runner: Runner, examples: Examples, variants: Variants, check: PatchCheck) -> None:
        self._runner, self._examples, self._variants, self._check = runner, examples, variants, check
        self._subject, self._chain = runner.subject, check.patch.edits
        self._cases = [each.after for each in check.comparisons if each.evidence and each.after]  # run cold
        self._needs = self._students_own([self._need((edit,)) for edit in self._chain])
        self._cured = {name: self._curing(trials) for name, trials in examples.shown_by.items()}
        self.explained = {name for name, need in self._cured.items() if need}
        self.confirmed = True  # whether cold runs showed what the warm ones had
        self.found: list[Finding] = []
        self.results: list[Finding | Link] = []
        for position, need in enumerate(self._needs):
            cause = self._cause(position, need)
            self.found.append(cause)
            self.results += [cause, *self._links(cause, need)]

    def _need(self, edits: Chain) -> _Need:
        runner, others = self._runner, without(self._chain, *edits)
        failing = runner.failing((*self._examples.known, *self._examples.extras), others)
        return _Need(edits, others, tuple(example for example in failing if runner.passes(example, self._chain)))

    def _students_own(self, needs: list[_Need]) -> list[_Need]:
        """An edit that only mends what our other edits brought about is no fault, and joins the nearest that is."""
        own = [need for need in needs if not need.examples or not all(self._is_ours(e, need) for e in need.examples)]
        groups = {need.edit: [need.edit] for need in own or needs[:1]}
        for edit in without(self._chain, *groups):
            nearest = min(groups, key=lambda lead: (lead.path != edit.path, abs(lead.lines[0] - edit.lines[0])))
            groups[nearest].append(edit)
        return [self._need(tuple(edits)) for edits in groups.values()]

    def _is_ours(self, example: Example, need: _Need) -> bool:
        """Say whether an input fails, or crashes, only under the rest of the patch and not as it was handed in."""
        handed_in, patched = self._runner.trial(example), self._runner.trial(example, need.others)
        return self._runner.passes(example) or (handed_in.run.ok and not patched.run.ok)

    def _curing(self, trials: list[Trial]) -> _Need | None:
        """Return the edit that answers for a finding, if the patch makes all of the finding's failing runs pass.

        The finding's title tells of its first run, so an edit without which that run still fails comes first.
        """
        examples = [self._examples.find(trial.case) for trial in trials]
        for trial, example in zip(trials, examples, strict=True):
            if not self._cures(trial, example):
                return None
        shown = {trial.failure_mode for trial in trials}

        def fit(need: _Need) -> tuple[bool, bool, bool]:
            alike = any(self._runner.trial(example, need.others).failure_mode in shown for example in need.examples)
            is_needed = self._fails_without(need, trials[0], examples[0])
            return is_needed, any(example in need.examples for example in examples), alike

        return max(self._needs, key=fit) if len(self._needs) > 1 else self._needs[0]

    def _fails_without(self, need: _Need, before: Trial, example: Example | None) -> bool:
        """Say whether a run was seen to fail under the rest of the patch. One that gave no result must give none."""
        runner = self._runner
        after = runner.trial(example, need.others) if example else self._again(before, runner.patch(need.others))
        return after is not None and not (after.is_right if before.produced else after.produced)

    def _again(self, before: Trial, patch: Files) -> Trial | None:
        """Run a case under a patch, unless it is slow."""
        if before.run.cpu > SLOWEST_COURSE_CASE:
            return None
        subject = self._subject
        return subject.judged(subject.lab.run(Experiment(before.case, patch=patch), limit_for(subject, before)))

    def _cures(self, before: Trial, example: Example | None) -> bool:
        """Say whether the patch cures one failure. For a course case that gave no result, any result will do."""
        if example and self._runner.passes(example, self._chain):
            return not self._runner.passes(example)  # or only a cold run shows this failure
        after = next((trial for trial in self._cases if trial.case == before.case), None)
        if after and after.produced and not before.produced:
            return True
        if after is None and example is None:
            after = self._again(before, self._check.patch.files)
        return after is not None and after.is_right

    def _cause(self, position: int, need: _Need) -> Finding:
        edit, subject = need.edit, self._subject
        cured = [subject.findings[name] for name, curing in self._cured.items() if curing is need]
        severity, scope = _weight(need, cured)
        reason = self._reason(need)
        module = subject.project.module(edit.path)
        function = module.function_at(edit.lines[0]) if module else None
        earlier = tuple(each for other in self._needs[:position] for each in other.edits)
        before = {**subject.project.files, **self._runner.patch(earlier)}
        diff = git_diff(before, self._runner.patch((*earlier, *need.edits)))
        lines = [(each.path, line) for each in need.edits for line in each.lines]
        finding = subject.finding(
            RULE_ID,
            Place(edit.path, edit.lines[0], "원인이 있는 줄이다"),
            key=" ".join(f"{function.name if function else ''} {edit.old} {edit.new}".split())[:200],
            title=reason.removesuffix("."),
            severity=severity,
            scope=scope,
            reason=reason,
            remedy=_remedy(edit) if len(need.edits) == 1 else "패치대로 고친다.",
            related=tuple(Place(*line, "함께 고치는 줄이다") for line in lines[1:]),
            fix=Fix(diff, self._check.status, self._effect(need)),
            cause=self._shared_cause(position, need),
        )
        return self._with_witness(finding, need)

    def _reason(self, need: _Need) -> str:
        """Return the reason. A general edit only says what changed, so a variant that says why comes before it."""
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
                return cause.id
        needed = [example.case for example in need.examples]
        for name, trials in self._examples.shown_by.items():
            if self._cured[name] is None and any(trial.case in needed for trial in trials):
                return name  # the edit cures a part of what that finding is charged for
        before = {trial.case.id: trial.run.outputs for trial in self._subject.required}
        if any(trial.run.outputs != before[trial.case.id] for trial in self._cases):
            unmended = (self._subject.findings[name] for name, curing in self._cured.items() if curing is None)
            return next((finding.id for finding in unmended if finding.scope == "result"), None)
        return None

    def _with_witness(self, finding: Finding, need: _Need) -> Finding:
        """Add the smallest input that fails without the edit and passes with it."""
        runner = self._runner

        def shows(example: Example) -> bool:
            return runner.passes(example, self._chain) and not self._is_ours(example, need)

        showing = filter(shows, need.examples)
        first = min(showing, key=lambda each: (each.origin == "extra", each.case.size), default=None)
        if first is None:
            return finding
        small = shrunk(runner, first, need.others, also=shows)
        # The program as it was handed in is shown wherever it fails in the same way.
        handed_in, masked = runner.trial(small), runner.trial(small, need.others)
        is_visible = (handed_in.run.outputs, handed_in.failure_mode) == (masked.run.outputs, masked.failure_mode)
        before, after = runner.cold(small, () if is_visible else need.others), runner.cold(small, self._chain)
        self.confirmed = self.confirmed and runner.is_right(small, after) and not runner.is_right(small, before)
        shown = counterexample_of(self._subject, before)
        setting = f"{small_input_name(small.case)}에서" if shown else f"{quote(small.case.id)} 입력에서"
        if not is_visible:
            setting = f"다른 원인을 먼저 고쳐도 {setting}"
        sentences = [f"{setting} {outcome(self._subject, before)}", *(shown.observed[1:] if shown else ())]
        return replace(
            self._with_watched(finding, need, handed_in) if is_visible else finding,
            detail=" ".join(sentences),
            counterexample=shown,
            tables=(table_of(shown),) if shown else (),
            evidence=(before.run.evidence("고치기 전"), after.run.evidence("고친 뒤")),
        )

    def _with_watched(self, finding: Finding, need: _Need, trial: Trial) -> Finding:
        """Add what the contracts saw go wrong on the input that the edit cures.

        Code that an edit only adds steps round a wrong value, so the fault lies where that value is made. An edit that
        changes the test of an endless recursion keeps its line.
        """
        edit = need.edit
        seen = [each for each in departures(self._subject, trial) if each.path == edit.path and each.line]
        is_added = all(splice.start == splice.end and "\n" in splice.text for splice in edit.splices)
        at_edit = next((each for each in seen if each.line in edit.lines), None)
        elsewhere = (each for each in seen if each.is_endless or (is_added and trial.run.ok and len(seen) == 1))
        departure = at_edit or next(elsewhere, None)
        if departure is None or departure.contract == ARGUMENT:  # the patch says more than the contrast can
            return finding
        if at_edit is None and not is_added:
            related = (*finding.related, Place(edit.path, departure.line, "재귀가 멈추지 않고 이 줄을 되풀이한다"))
            finding = replace(finding, related=related)
        elif at_edit is None:
            related = (Place(edit.path, edit.lines[0], "패치가 고치는 곳이다"), *finding.related)
            finding = replace(finding, line=departure.line, related=related)
        elif edit.kind.named:
            return replace(finding, watched=departure.observed)
        title = departure.mistake.removesuffix(".")
        return replace(finding, title=title, reason=departure.mistake, watched=departure.observed)

    def _effect(self, need: _Need) -> str:
        check, fresh = self._check, len(self._check.fresh)
        together = f"다른 수정 {len(need.others)}개와 함께 적용하면" if need.others else "적용하면"
        if check.patch.origin == "model":
            together = f"언어 모델이 제안한 수정으로, {together}"
        if check.status == "partial":
            passed = sum(each.passes for each in check.fresh)
            tried = f"탐색에 쓰지 않은 새 입력 {fresh}개 중 {passed}개를 통과하고, " if fresh else ""
            flaws = (f" 다만 출력 형식은 더 손봐야 한다: {each.text}" for each in check.leaves if each.name == FORMAT)
            left = sum(not each.fresh and each.name != FORMAT for each in check.leaves)
            remains = f" 전에 실패하던 검사 중 {left}개는 여전히 통과하지 못한다." if left else ""
            return f"{together} {tried}전에 맞던 입력은 하나도 틀리지 않는다.{remains}{next(flaws, '')}"
        whose = f"{quote(self._subject.part)} 함수의 " if self._subject.part else ""  # another may still fail
        if not fresh:
            return f"{together} {whose}실행해 본 케이스를 모두 통과한다. 그 밖의 입력으로는 확인하지 못했다."
        if not isinstance(self._subject.task, Generative):
            return f"{together} 탐색에 쓰지 않고 남겨 둔 {fresh}개를 포함해 {whose}실행해 본 케이스를 모두 통과한다."
        are_all_run = len(self._cases) == len(self._subject.required) and not self._subject.slow
        cases = f"{whose}필수 케이스와, " if are_all_run else ""
        return f"{together} {cases}탐색에 쓰지 않은 새 입력 {fresh}개를 모두 통과한다."

    def _links(self, cause: Finding, need: _Need) -> Iterator[Finding | Link]:
        """A failure that the edit cures also takes its advice, and its line if it has none."""
        for finding in self._subject.findings.values():
            if self._cured.get(finding.id) is need:
                yield Link(finding.id, cause.id, "cured")
                edited = Place(need.edit.path, need.edit.lines[0], "패치가 고치는 줄이다")
                yield told_by(finding, cause, edited)
            elif finding.id not in self._cured and self._is_same_fault(finding, need.edit):
                yield Link(finding.id, cause.id, "same-line")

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
