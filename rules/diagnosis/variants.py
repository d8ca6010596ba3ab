"""Whether a program acts exactly as the reference does with one known mistake. This works in any language."""

from collections.abc import Sequence

from reference_impls.common.abilities import Fallible, Variant
from rules.repair.edits import Chain
from rules.repair.runner import Example, Runner

_MOST_CHECKED = 24


class Variants:
    def __init__(self, runner: Runner, known: Sequence[Example]) -> None:
        self._runner, self._known = runner, known
        self._separating: list[Example] = []

    def followed(self, failing: Sequence[Example], chain: Chain = ()) -> Variant | None:
        """Return the variant that gives the program's output on these inputs, and wherever its mistake shows.

        The program may have a second fault, so it need not agree elsewhere. Of several, the one that agrees most wins.
        """
        task = self._runner.subject.task
        if not isinstance(task, Fallible) or not failing or self._runner.is_slow:
            return None
        self._separating = self._separating or [Example(case, "probe") for case in task.separating_cases()]
        agreements = {}
        for variant in task.variants():
            if all(self._agrees(variant, example, chain) for example in failing):
                agreeing = [example for example in self._separating if self._agrees(variant, example, chain)]
                shown = (example for example in self._separating if self._shows(variant, example))
                if all(example in agreeing for example in shown) and not self._is_refuted(variant, chain):
                    agreements[variant] = len(agreeing)
        best = [variant for variant, count in agreements.items() if count == max(agreements.values())]
        return best[0] if len(best) == 1 else None

    def _is_refuted(self, variant: Variant, chain: Chain) -> bool:
        """Say whether the program is right on an input that the mistake gets wrong."""
        subject = self._runner.subject
        generated = [example for example in self._known if example.origin == "generated"][:_MOST_CHECKED]
        for example in generated:
            verdict = subject.task.judge(example.case, variant.solve(example.case), subject.conventions)
            if verdict.quality == "wrong" and self._runner.passes(example, chain):
                return True
        return False

    def _shows(self, variant: Variant, example: Example) -> bool:
        task, case = self._runner.subject.task, example.case
        return task.distance(case, self._runner.expected(example), variant.solve(case)) > 0

    def _agrees(self, variant: Variant, example: Example, chain: Chain) -> bool:
        run, task = self._runner.trial(example, chain).run, self._runner.subject.task
        return run.ok and task.distance(example.case, run.outputs, variant.solve(example.case)) == 0
