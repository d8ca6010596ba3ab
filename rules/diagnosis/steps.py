"""Contracts decide causes where no patch does: each place at which a watched run first goes wrong is one finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.abilities import Contracted, Variant
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of, table_of
from rules.experiments.contracts import Departure, departures
from rules.experiments.symptom import outcome, small_input_name
from rules.finding import Finding, Link, Place
from rules.repair.edits import Chain
from rules.repair.runner import Example, Runner
from rules.rule import all_rules

RULE_ID = "wrong-step"
_MOST_WATCHED = 12  # runs of one program


class Steps:
    """`chain` is the upheld patch. A fault that shows only once that is applied is looked for under it."""

    def __init__(self, runner: Runner, chain: Chain) -> None:
        self._runner, self._subject = runner, runner.subject
        self._chain = () if any(edit.files is not None for edit in chain) else chain  # its lines cannot be mapped back
        self._is_patched = bool(chain)
        self._watched: set[Example] = set()
        self._found: dict[tuple[str, int], Finding] = {}

    def behind(self, failure: Finding, failing: Sequence[Example], variant: Variant | None) -> Finding | None:
        """Return the cause of a failure, from the first of its inputs that shows one."""
        for example in failing:
            if found := self._on(example, variant, failure):
                return found[0]
        return None

    def look_further(self, failing: Sequence[Example]) -> None:
        """Watch the task's own inputs, and these that still fail, for faults that no failure led to."""
        task = self._subject.task
        own = [Example(case, "probe") for case in task.contract_cases()] if isinstance(task, Contracted) else []
        if self._subject.language != "python" or self._runner.is_slow:
            return
        for example in (*own, *failing):
            if not self._runner.passes(example, self._chain):
                self._on(example, None, None)

    def results(self) -> Iterator[Finding | Link]:
        """Yield the findings. Each explains what other rules saw at its line, unless they know its function better."""
        for (path, line), cause in self._found.items():
            yield cause
            module = self._subject.project.module(path)
            for other in self._subject.findings.values():
                is_fault = other.severity != "strength" and all_rules()[other.rule].theme == "correctness"
                if not (is_fault and other.path == path and other.line and module):
                    continue
                if other.line == cause.line:
                    yield Link(other.id, cause.id, "same-line")
                elif cause.line is None and other.basis == "proven" and module.in_one_function(line, other.line):
                    yield Link(cause.id, other.id, "same-line")

    def _on(self, example: Example, variant: Variant | None, failure: Finding | None) -> list[Finding]:
        runner = self._runner
        self._watched.add(example)
        if (
            len(self._watched) > _MOST_WATCHED
            or runner.is_slow
            or (self._is_patched and not self._chain and not failure)
        ):
            return []
        handed_in, patched = runner.trial(example), runner.trial(example, self._chain)
        if runner.is_right(example, patched) or (handed_in.run.ok and not patched.run.ok):
            return []  # it is mended already, or the crash is our patch's
        is_visible = (handed_in.run.outputs, handed_in.failure_mode) == (patched.run.outputs, patched.failure_mode)
        chain = () if is_visible else self._chain
        found = []
        for departure in departures(self._subject, runner.trial(example, chain), variant if is_visible else None):
            line = runner.patcher.original_line(chain, departure.path, departure.line or departure.start)
            if not any(edit.path == departure.path and line in edit.lines for edit in chain):
                if (departure.path, line) not in self._found:
                    self._found[departure.path, line] = self._finding(departure, line, example, chain, failure)
                found.append(self._found[departure.path, line])
        return found

    def _finding(
        self, departure: Departure, line: int, example: Example, chain: Chain, failure: Finding | None
    ) -> Finding:
        """A cause weighs as much as the failure that it explains."""
        subject, runner = self._subject, self._runner
        trial = runner.cold(example, chain)
        shown = None if runner.is_right(example, trial) else counterexample_of(subject, trial)
        setting = f"{small_input_name(example.case)}에서"
        if chain:
            setting = f"다른 원인을 먼저 고쳐도 {setting}"
        others = [(path, runner.patcher.original_line(chain, path, other)) for path, other in departure.also]
        related = [Place(*other, "같은 판단을 하는 줄이다") for other in others]
        title = departure.mistake.removesuffix(".")
        if departure.line is None:
            title = f"{quote(departure.function)} 함수에서 {title}"
            related.insert(0, Place(departure.path, line, "원인은 이 함수 안에 있고, 줄까지는 가리지 못했다"))
        return subject.finding(
            RULE_ID,
            Place(departure.path, line if departure.line else None, "여기서 처음 어긋난다"),
            key=f"{departure.function} {departure.contract}".strip(),
            title=title,
            severity=failure.severity if failure else "major",
            scope="extra" if failure and failure.scope == "extra" else "required",
            detail=f"{setting} {outcome(subject, runner.trial(example, chain))}",
            reason=departure.mistake,
            watched=departure.observed,
            remedy=departure.remedy,
            related=tuple(related),
            counterexample=shown,
            tables=(table_of(shown),) if shown else (),
            evidence=(trial.run.evidence("중간값이 어긋나는 입력"),),
        )


def told_by(failure: Finding, cause: Finding, fallback: Place | None = None) -> Finding:
    """Return a failure with the advice of its cause. Without a line of its own, it takes `fallback` or the cause's."""
    place = f"{quote(cause.path)} 파일 {cause.line}번째 줄" if cause.line else f"{quote(cause.path)} 파일"
    told = replace(failure, remedy=f"원인은 {place}에 있다. {cause.remedy}")
    at = fallback or cause
    return replace(told, path=at.path, line=at.line, note=at.note) if told.line is None else told
