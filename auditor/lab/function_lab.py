"""The lab of an assignment of functions.

A function that fails is tried again with the solution's helpers in place of those that lost points of their own. The
solution never enters this sandbox. A helper's stand-in reads a table of answers, which holds the calls that the
solution itself makes and then, round by round, those that the program asks for. Such runs are secret: only whether they
were right comes out of them.
"""

import json
from dataclasses import replace

from auditor.lab.definitions import definitions
from auditor.lab.harness import beside
from auditor.lab.program_lab import Program, ProgramLab
from auditor.lab.recipe import Product, Recipe
from auditor.lab.workshop import Workshop
from reference_impls.common.text import quote
from reference_impls.functions.task import FunctionsTask, calls_of, named_in, weighted_cases
from rules.lab import Experiment, NotChecked, Run
from rules.memo import remembered

_HELPERS, _ASKED = "_helpers.json", "_asked.json"
_MOST_ROUNDS = 6


def lab_for(workshop: Workshop, program: Program, budget: float = 0) -> ProgramLab:
    return (FunctionLab if program.assignment.functions else ProgramLab)(workshop, program, budget)


class FunctionLab(ProgramLab):
    """Every run is forked from a warm interpreter, since a function's cases are short and its libraries heavy."""

    def __init__(self, workshop: Workshop, program: Program, budget: float = 0) -> None:
        super().__init__(workshop, program, budget)
        assert isinstance(program.task, FunctionsTask)
        self._task = program.task

    def _tried(self, recipe: Recipe, experiment: Experiment, limit: float, is_small: bool) -> tuple[Product, Run]:
        """Return what the program did with its own helpers, and the run that counts."""
        case, task = experiment.case, self._task
        product, run = super()._tried(recipe, experiment, limit, is_small=True)
        if run.ok and task.judge(case, run.outputs).quality == "right":
            return product, run
        helpers = [name for name in task.functions[case.args[0]].helpers if self._has_lost_points(name)]
        if not helpers:
            return product, run
        helped = self._helped(recipe, experiment, limit, helpers)
        outputs = task.merged(case, run.outputs, self._outputs(case, helped))
        if experiment.instruments:  # a helper that crashes would hide the lines after its call
            run = replace(run, readings=helped.observations)
        if outputs != run.outputs:
            run = replace(run, outputs=outputs, ending="ok", failure=None, stderr="", cpu=min(run.cpu, helped.cpu))
        return product, run

    def _helped(self, recipe: Recipe, experiment: Experiment, limit: float, helpers: list[str]) -> Product:
        case, task, runtime = experiment.case, self._task, self._runtime(experiment.era)
        table = task.helper_table(case, helpers, None)
        for _ in range(_MOST_ROUNDS):
            given = beside(recipe.entry, {_HELPERS: json.dumps({"names": helpers, "table": table}).encode()})
            with_table = replace(recipe, inputs={**recipe.inputs, **given})
            product = self.workshop.perform_warm(self.program.entry, with_table, runtime, limit, is_secret=True)
            if _ASKED not in product.written or task.judge(case, self._outputs(case, product)).quality == "right":
                break
            more = task.helper_table(case, helpers, product.written[_ASKED])
            if more.keys() <= table.keys():
                break
            table |= more
        return product

    @remembered
    def _has_lost_points(self, name: str) -> bool:
        """A helper that passes its own cases stays, or a fault in it that only its caller shows would cost nothing."""
        limit, task = self.program.wait, self._task
        runs = (self.run(Experiment(case), limit) for case, _ in weighted_cases(task.functions[name]))
        return any(task.judge(run.experiment.case, run.outputs).quality != "right" for run in runs)

    def _recipe(self, experiment: Experiment) -> Recipe:
        recipe = super()._recipe(experiment)
        entry, _ = self.workshop.code(self.program.entry, experiment.commit)
        names = (experiment.case.args[0], *sorted(named_in(calls_of(experiment.case))))
        return replace(recipe, code={**recipe.code, entry: definitions(entry, recipe.code[entry], names)}, args=())

    def _as_run(self, recipe: Recipe, experiment: Experiment, product: Product) -> Run:
        """An exception that the solution raises too is a result."""
        case, failure = experiment.case, product.failure
        if failure and failure.kind == "CannotCall":
            raise NotChecked(
                f"제출물의 실행 환경에서 {quote(case.args[0])} 함수의 인자를 만들지 못했다: {quote(failure.message)}.",
                "조교가 직접 실행해 확인한다.",
            )
        run = replace(super()._as_run(recipe, experiment, product), command=case.args[1])
        is_expected = run.ending == "crashed" and self._task.judge(case, run.outputs).quality == "right"
        return replace(run, ending="ok", stderr="", failure=None) if is_expected else run
