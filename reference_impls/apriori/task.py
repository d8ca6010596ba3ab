"""`SUPPORT input.txt output.txt`"""

from collections.abc import Mapping, Sequence

from reference_impls.apriori import comparison, data, description, formulas, provenance, small, variants
from reference_impls.apriori.files import mining_of, read_rule, write_rules
from reference_impls.apriori.marking import AprioriMarking
from reference_impls.common.abilities import Call, Formula, Variant
from reference_impls.common.lines import NOTHING_WRITTEN, Line, pick_output, write_rows
from reference_impls.common.provenance import Implied
from reference_impls.common.task import Case, Files, Flaw, Metrics, Parameter, Probe, Task, Verdict


class Apriori(AprioriMarking):
    name = "apriori"
    metric = "rules"
    metric_label = "규칙 수"
    higher_is_better = True
    keywords: tuple[str, ...] = ("apriori", "itemset", "item_set", "confidence", "frequent", "transaction", "min_sup")
    libraries: tuple[str, ...] = (
        "mlxtend.frequent_patterns",
        "apyori",
        "efficient_apriori",
        "fim",
        "pyfpgrowth",
        "pymining",
        "orangecontrib.associate",
    )
    parameters: tuple[Parameter, ...] = (
        Parameter("number", ("support", "minsup", "sup", "threshold", "min", "s")),
        Parameter("input", ("input", "in", "data", "transaction", "read", "i")),
        Parameter("output", ("output", "out", "result", "write", "o")),
    )

    mining = staticmethod(mining_of)
    pruning_case = staticmethod(data.pruning)
    small_case = staticmethod(small.small_case)
    smaller = staticmethod(small.smaller)
    separating_cases = staticmethod(variants.separating_cases)
    watch_case = staticmethod(formulas.watch_case)
    tiny = staticmethod(data.tiny)

    def solve(self, case: Case) -> Files:
        return {case.args[2]: write_rules(mining_of(case))}

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return pick_output(case.args[2], written, case.inputs, lambda text: bool(read_rule(Line(1, text))))

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        output = outputs.get(case.args[2], b"")
        verdict = comparison.judge(case, output)
        return verdict if output or verdict.quality == "right" else NOTHING_WRITTEN

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {}

    def distance(self, case: Case, first: Files, second: Files) -> float:
        return comparison.distance(first.get(case.args[2], b""), second.get(case.args[2], b""))

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        return comparison.damage(outputs.get(case.args[2], b""), case.args[2])

    def implied_arguments(self, case: Case, outputs: Files) -> Implied | None:
        return provenance.implied_arguments(case, outputs.get(case.args[2], b""))

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        return Case(case_id, args, {args[1]: write_rows(data.baskets(500, seed))})

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        return description.describe(case, outputs.get(case.args[2], b""))

    def variants(self) -> Sequence[Variant]:
        return variants.VARIANTS

    def recognise(self, name: str, calls: Sequence[Call]) -> Formula | None:
        return formulas.recognise(calls)

    def probes(self) -> Sequence[Probe]:
        return [*data.probes(), *self.changes_of_form()]


TASK: Task = Apriori()
