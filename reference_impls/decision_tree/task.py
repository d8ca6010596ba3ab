"""`dt_train.txt dt_test.txt dt_result.txt`

Marks rest on the lead over the majority class, on an unseen concept and on samples of the rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from random import Random

from reference_impls.common.abilities import MOST, Implied, Variant
from reference_impls.common.lines import output_lines, pick_output, write_rows
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Metrics, Parameter, Probe, Task, Verdict
from reference_impls.decision_tree import (
    checked_probes,
    comparison,
    contracts,
    data,
    description,
    formulas,
    identification,
    small,
    variants,
)
from reference_impls.decision_tree.algorithm import Row
from reference_impls.decision_tree.comparison import ENOUGH_ROWS, SOUND_FROM, majority_score, read_output, score
from reference_impls.decision_tree.data import CARS, case_of
from reference_impls.decision_tree.files import answers_of, cells, problem_of

_SAMPLE_SHARES = (1 / 8, 1 / 4, 1 / 2)  # of the rows
_FEW_ROWS, _TRAIN_ROWS, _TEST_ROWS = 150, 900, 400
_WEIGHTS = (3, 2, 2, 1, 0, 0)  # of the attributes in an unseen concept
_CLASSES = {"unacc": 0.3, "acc": 0.75, "good": 0.9, "vgood": 1.0}  # by the quantile of worth up to which each goes


class DecisionTree:
    name = "decision_tree"
    metric = "correct"
    metric_label = "맞힌 행"
    higher_is_better = True
    gain_threshold = data.GAIN_THRESHOLD
    time_follows_size = True
    usual_cpu = 10.0
    batch_size = 16
    plausible_gain = 0.95
    unseen_shows_level = True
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
    gain_case = staticmethod(data.gain_case)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    separating_cases = staticmethod(variants.separating_cases)
    watch_case = staticmethod(formulas.watch_case)
    recognise = staticmethod(formulas.recognise)
    contract_cases = staticmethod(contracts.contract_cases)
    breaches = staticmethod(contracts.breaches)
    identify = staticmethod(identification.identify)
    tiny = staticmethod(data.tiny)
    judge = staticmethod(comparison.judge)
    distance = staticmethod(comparison.distance)
    damage = staticmethod(comparison.damage)
    rows_learnt = staticmethod(data.rows_learnt)
    describe = staticmethod(description.describe)

    def solve(self, case: Case) -> Files:
        problem = problem_of(case)
        return {case.args[2]: problem.written(problem.predictions)}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        first = problem_of(case).test[0]
        return pick_output(case.args[2], written, case.inputs, lambda text: cells(text)[:-1] == first)

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        answers = answers_of(case)
        return {"다수 클래스": majority_score(problem_of(case), answers)} if answers else {}

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        """A result belongs to the test table whose rows it repeats.

        They come in the test table's order, since a training table can hold the same rows.
        """
        problem = problem_of(case)
        rows = [cells(line.text)[:-1] for line in output_lines(outputs.get(case.args[2], b""))]
        rows = rows if rows[:1] == problem.test[:1] else rows[1:]
        same = sum(row == test for row, test in zip(rows, problem.test, strict=False))
        return {} if same and same >= MOST * len(rows) else None

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *checked_probes.probes(), *self.changes_of_form()]

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep a part of both tables. A table that is small already has no samples."""
        problem, answers = problem_of(case), answers_of(case)
        if not answers or len(problem.test) * _SAMPLE_SHARES[0] < ENOUGH_ROWS:
            return ()
        tables = list(problem.train), [(*row, label) for row, label in zip(problem.test, answers, strict=True)]
        for table in tables:
            Random(0).shuffle(table)
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            train, test = (table[: int(share * len(table)) + 1] for table in tables)
            samples.append(case_of(sample_id(case, number), train, test, problem.header, case.args))
        return samples

    def gain(self, case: Case, metrics: Metrics) -> float | None:
        answers = answers_of(case)
        if not answers or len(answers) < ENOUGH_ROWS or "correct" not in metrics:
            return None
        floor = majority_score(problem_of(case), answers)["correct"]
        return (metrics["correct"] - floor) / (len(answers) - floor) if floor < len(answers) else None

    def is_constant(self, case: Case, outputs: Files) -> bool:
        return len(set(read_output(case, outputs).labels)) == 1

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Count only the lead over the majority class, on a table that is large enough to show one."""
        answers = answers_of(case)
        if not answers:
            return 0
        gain = self.gain(case, verdict.metrics)
        ours = self.gain(case, score(problem_of(case).predictions, answers))
        if gain is None or ours is None or ours <= 0:
            return verdict.metrics.get("correct", 0) / len(answers)
        return gain / ours / (SOUND_FROM if verdict.quality == "weak" else 1)

    def unseen(self, like: Case, seed: int) -> Case:
        """Rate the course's cars by another taste, in which the order of each attribute's values still counts."""
        rng = Random(seed)
        rows = _rated(rng)
        rng.shuffle(rows)
        return case_of("unseen", rows[:_TRAIN_ROWS], rows[-_TEST_ROWS:], args=like.args)

    def relabelled(self, case: Case, seed: int) -> Case:
        problem = problem_of(case)
        classes = sorted(problem.classes)
        names = dict(zip(classes, [*classes[1:], classes[0]], strict=True))
        train = write_rows([problem.header, *((*row[:-1], names[row[-1]]) for row in problem.train)])
        labels = [names.get(label, label) for label in answers_of(case) or ()]
        answers = dict.fromkeys(case.answers, problem.written(labels)) if labels else {}
        return replace(case, id=f"{case.id}-relabelled", inputs={**case.inputs, case.args[0]: train}, answers=answers)

    def tie_case(self) -> Case:
        """So few training rows leave many leaves and splits tied, and so many test rows reach them."""
        rows = _rated(Random(0))
        Random(0).shuffle(rows)
        return case_of("ties", rows[:_FEW_ROWS], rows[-_TEST_ROWS:])

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        problem = problem_of(data.tiny())
        letters = [(*row[:-1], row[-1][0]) for row in problem.train]
        alike = [(*row[:-1], "acc") for row in problem.train]
        return [
            other_ending(data.tiny()),
            Probe(
                case_of("one-letter-labels", letters, letters[: len(problem.test)]),
                "클래스 이름이 한 글자인 입력",
                True,
                "데이터는 그대로이고 클래스 이름만 첫 글자로 줄였다.",
            ),
            Probe(
                case_of("one-class", alike, alike[: len(problem.test)]),
                "클래스가 하나뿐인 입력",
                False,
                "학습 행의 클래스가 모두 같으므로, 트리는 그 클래스를 답하는 잎 하나다.",
            ),
        ]


def _rated(rng: Random) -> list[Row]:
    """Return every car with its class. One value of the last attribute in a random order rules a car out."""
    scales = [values if rng.random() < 0.5 else values[::-1] for values in CARS.values()]
    order = rng.sample(range(len(scales)), len(scales))
    weights, gate = dict(zip(order, _WEIGHTS, strict=True)), order[-1]
    cars = list(product(*CARS.values()))
    worth = {car: sum(weights[index] * scales[index].index(cell) for index, cell in enumerate(car)) for car in cars}
    ranked = sorted(worth.values())
    bounds = {label: ranked[int(quantile * (len(ranked) - 1))] for label, quantile in _CLASSES.items()}

    def label_of(car: Row) -> str:
        if car[gate] == scales[gate][0]:
            return "unacc"
        return next(label for label, bound in bounds.items() if worth[car] <= bound)

    return [(*car, label_of(car)) for car in cars]


TASK: Task = DecisionTree()
