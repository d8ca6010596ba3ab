"""`dt_train.txt dt_test.txt dt_result.txt`"""

from collections.abc import Mapping, Sequence

from reference_impls.common.abilities import Variant
from reference_impls.common.lines import NOTHING_WRITTEN, output_lines, pick_output
from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case, Files, Flaw, Metrics, Parameter, Probe, Task, Verdict
from reference_impls.decision_tree import (
    checked_probes,
    comparison,
    data,
    description,
    formulas,
    gain_tables,
    identification,
    small,
    variants,
)
from reference_impls.decision_tree.files import answers_of, cells, problem_of
from reference_impls.decision_tree.marking import TreeMarking


class DecisionTree(TreeMarking):
    name = "decision_tree"
    metric = "correct"
    metric_label = "맞힌 행"
    higher_is_better = True
    gain_threshold = gain_tables.THRESHOLD
    keywords: tuple[str, ...] = ("decision_tree", "entropy", "gini", "gain", "leaf", "dt_train", "의사결정")
    libraries: tuple[str, ...] = (
        "sklearn.tree.DecisionTreeClassifier",
        "sklearn.tree.DecisionTreeRegressor",
        "sklearn.tree.ExtraTreeClassifier",
        "sklearn.ensemble",
        "xgboost",
        "lightgbm",
        "catboost",
        "chefboost",
    )
    parameters: tuple[Parameter, ...] = (
        Parameter("input", ("train", "training", "input")),
        Parameter("input", ("test", "testing")),
        Parameter("output", ("output", "result", "out", "o")),
    )

    generate = staticmethod(data.generate)
    shuffled = staticmethod(data.shuffled)
    gain_case = staticmethod(gain_tables.gain_case)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    separating_cases = staticmethod(variants.separating_cases)
    watch_case = staticmethod(formulas.watch_case)
    recognise = staticmethod(formulas.recognise)
    identify = staticmethod(identification.identify)
    tiny = staticmethod(data.tiny)

    def solve(self, case: Case) -> Files:
        problem = problem_of(case)
        return {case.args[2]: problem.written(problem.predictions)}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        first = problem_of(case).test[0]
        return pick_output(case.args[2], written, case.inputs, lambda text: cells(text)[:-1] == first)

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        output = outputs.get(case.args[2])
        return comparison.judge(case, output) if output else NOTHING_WRITTEN

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        answers = answers_of(case)
        return {"다수 클래스": comparison.majority_score(problem_of(case), answers)} if answers else {}

    def distance(self, case: Case, first: Files, second: Files) -> float:
        return comparison.distance(case, first.get(case.args[2], b""), second.get(case.args[2], b""))

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        return comparison.damage(case, outputs.get(case.args[2], b""))

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """A result belongs to the test table whose rows it repeats.

        They come in the test table's order, since a training table can hold the same rows.
        """
        problem = problem_of(case)
        rows = [cells(line.text)[:-1] for line in output_lines(outputs.get(case.args[2], b""))]
        rows = rows if rows[:1] == problem.test[:1] else rows[1:]
        same = sum(row == test for row, test in zip(rows, problem.test, strict=False))
        return {} if same and same >= MOST * len(rows) else None

    def rows_learnt(self, case: Case, outputs: Files) -> tuple[int, int]:
        return gain_tables.rows_learnt(case, b"".join(outputs.values()))

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        return description.describe(case, outputs.get(case.args[2], b""))

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *checked_probes.probes(), *self.changes_of_form()]


TASK: Task = DecisionTree()
