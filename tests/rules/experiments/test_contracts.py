"""Contracts name the line at which a watched run first goes wrong, and stay silent where they cannot be sure."""

import subprocess
import sys
from pathlib import Path

import pytest

from auditor.lab import instrumentation
from auditor.sandbox.workspace import workspace
from reference_impls.common.history import UNKNOWN
from reference_impls.registry import load_task
from rules.experiments.contracts import departures, objection
from rules.experiments.counting import Counting, counting
from rules.experiments.history import read_history
from rules.experiments.methods import broken_method
from rules.lab import Conditions, Experiment, Failure, Run
from rules.subject import Trial
from tests.auditor.agent.test_agent import every_python, run
from tests.support.programs import APRIORI, DBSCAN, RECOMMENDER, TREE, planted

LOOPING_APRIORI = planted(
    APRIORI,
    "        candidates = {c for c in joined if all(frozenset(s) in level for s in combinations(c, size - 1))}\n",
    """\
        known, candidates = {tuple(sorted(itemset)) for itemset in level}, set()
        for itemset in joined:
            viable = True
            for part in combinations(sorted(itemset), size - 1):
                if part not in known:
                    viable = False
            if viable:
                candidates.add(itemset)
""",
)
# The same tree with its rows as dictionaries in objects, and one with row numbers in place of rows.
OBJECT_TREE = """\
import math
import sys
from collections import Counter


def entropy(records):
    counts = Counter(record[target] for record in records)
    return -sum(n / len(records) * math.log2(n / len(records)) for n in counts.values())


class Node:
    def __init__(self, records, names, inherited):
        self.children = {}
        tally = Counter(record[target] for record in records)
        self.label = tally.most_common(1)[0][0]
        if len(tally) == 1:
            return
        if len(names) == 0:
            return
        self.name = min(names, key=lambda name: self.cost(records, name))
        for value in sorted({record[self.name] for record in records}):
            part = []
            for record in records:
                if record[self.name] == value:
                    part.append(record)
            self.children[value] = Node(part, [name for name in names if name != self.name], self.label)

    def cost(self, records, name):
        parts = [[r for r in records if r[name] == value] for value in {r[name] for r in records}]
        return sum(len(part) * entropy(part) for part in parts)


header, *train = [line.split() for line in open(sys.argv[1])]
target = header[-1]
everything = [dict(zip(header, row)) for row in train]
root = Node(everything, header[:-1], None)
with open(sys.argv[3], "w") as out:
    print(*header, sep="\\t", file=out)
    for row in [line.split() for line in open(sys.argv[2])][1:]:
        node = root
        while node.children and row[header.index(node.name)] in node.children:
            node = node.children[row[header.index(node.name)]]
        print(*row, node.label, sep="\\t", file=out)
"""
PLAIN_TREE = planted(
    planted(
        planted(TREE, "return majority, None, {}", "return majority"),
        "return majority, best, {value: grow(part, rest) for value, part in split(rows, best).items()}",
        "return {best: {value: grow(part, rest) for value, part in split(rows, best).items()}}",
    ),
    """\
    majority, attribute, children = tree
    if attribute is None or row[attribute] not in children:
        return majority
    return classify(children[row[attribute]], row)
""",
    """\
    if isinstance(tree, str):
        return tree
    [(attribute, children)] = tree.items()
    for value, child in children.items():
        if value == row[attribute]:
            return classify(child, row)
    return "unacc"
""",
)
MEASURING_DBSCAN = planted(
    DBSCAN,
    "        return [o for o in near if (points[o][0] - x) ** 2 + (points[o][1] - y) ** 2 <= eps**2]\n",
    """\
        found = []
        for other in near:
            dx, dy = points[other][0] - x, points[other][1] - y
            distance = (dx * dx + dy * dy) ** 0.5
            if distance <= eps:
                found.append(other)
        return found
""",
)
LEVELS_APRIORI = planted(
    planted(
        APRIORI,
        "        for itemset in sorted(counts, key=sorted):",
        "      def write(levels):\n        for itemset in sum(levels, []):",
    ),
    "support, confidence))\n",
    "support, confidence))\n"
    "      levels = [[each for each in counts if len(each) == size] for size in (1, 2, 3)]\n"
    "      write(levels[1:])\n",
)
THRESHOLD = "count * 100 >= min_support * len(transactions)"


class Bench:
    """Stands in for a subject and its lab. The programs are our own, so they run without a sandbox."""

    language, small_limit = "python", 5

    def __init__(self, task, source):
        self.task, self.source, self.lab = load_task(task), source, self
        self._derived = {}

    def derived(self, compute):
        return self._derived.setdefault(compute, compute(self))

    def judged(self, ran):
        return Trial(ran, self.task.judge(ran.experiment.case, ran.outputs))

    def run_small(self, experiment, limit=0):
        case = experiment.case
        with workspace({"main.py": self.source.encode(), **case.inputs, **experiment.patch}) as space:
            variables = instrumentation.prepare(space.path, space.root, Conditions(), experiment.instruments)
            done = subprocess.run(
                [sys.executable, "main.py", *case.args], cwd=space.root, env=variables, capture_output=True, text=True
            )
            written = {path.name: path.read_bytes() for path in Path(space.root).iterdir() if path.is_file()}
            readings = instrumentation.collect(space.path)
        outputs = {name: written[path] for name, path in self.task.collect(case, written).items()}
        failure = Failure(*done.stderr.splitlines()[-1].split(": ", 1)) if done.returncode else None
        ending = "crashed" if failure else "ok"
        return Run(repr(experiment), experiment, "", ending, 0, 0, outputs, {}, failure=failure, readings=readings)

    def case(self, name):
        cases = [*(probe.case for probe in self.task.probes()), *self.task.contract_cases(), self.task.tiny()]
        return next(case for case in cases if case.id == name)

    def trial(self, name):
        return self.judged(self.run_small(Experiment(self.case(name))))

    def found(self, name, variant=None):
        """Return each departure's contract, with its line's text or else its function."""
        variant = next((each for each in self.task.variants() if each.id == variant), None)
        lines = self.source.splitlines()
        seen = departures(self, self.trial(name), variant)
        return [(each.contract, lines[each.line - 1].strip() if each.line else each.function) for each in seen]


@every_python
def test_the_history_holds_what_each_statement_read_and_wrote_whatever_its_type(python):
    source = """
        class Bag:
            def __init__(self, items):
                self.items = items
                self.itself = self
        def total(bag, scale):
            return sum(
                n * scale for n in bag.items)
        table = {"a": set([2])}
        for key in table:
            table[key].add(3)
        result = total(Bag(table["a"]), 2)
        huge = list(range(5000))
    """
    history = read_history(run(source, instruments=("history",), python=python)[1]["history"])
    steps = {step.line: step for step in history.steps if step.writes}
    assert history.is_complete and steps[10].writes == {"table": {"a": (2, 3)}, "table[key]": (2, 3)}
    made, summed = steps[11].calls
    assert made.result["items"] == (2, 3) and made.result["itself"] is UNKNOWN
    assert [(step.line, step.reads, step.writes) for step in summed.steps] == [
        (6, {"bag.items": (2, 3), "scale": 2}, {"return": 10})
    ]
    assert steps[12].writes == {"huge": UNKNOWN}


def test_a_long_run_ends_the_watch_and_not_the_program():
    printed, seen = run("n = 0\nfor i in range(30000):\n    n += i\nprint(n)", instruments=("history",))
    assert printed == ["449985000"] and not read_history(seen["history"]).is_complete


def test_a_forged_log_cannot_describe_a_value_that_is_too_large_to_walk():
    doubling = [None, 1, *([0, position, position] for position in range(1, 60))]
    with pytest.raises(ValueError):
        read_history({"values": doubling, "events": [], "is_complete": True})


@pytest.mark.parametrize(
    ("task", "source", "cases"),
    [
        ("apriori", LOOPING_APRIORI, ("formulas", "long-itemset")),
        ("decision_tree", TREE, ("similar-values", "leaf-majority", "constant-attribute")),
        ("decision_tree", OBJECT_TREE, ("clear-inner-split-swapped", "leaf-majority")),
        ("dbscan", MEASURING_DBSCAN, ("diagonal",)),
    ],
    ids=range(4),
)
def test_a_right_program_breaks_no_contract(task, source, cases):
    bench = Bench(task, source)
    assert [bench.found(name) for name in cases] == [[]] * len(cases)


FAULTS = {
    "partition": (OBJECT_TREE, "record[self.name] == value", "value in record[self.name]", "similar-values"),
    "own-rows": (OBJECT_TREE, "self.cost(records, name))", "self.cost(everything, name))", "clear-inner-split-swapped"),
    "best-split": (TREE, "best = max(", "best = min(", "clear-inner-split-swapped"),
    "split-score": (TREE, "entropy(rows) - sum(", "entropy(rows) + sum(", "clear-inner-split-swapped"),
    "all-levels": (LEVELS_APRIORI, "write(levels[1:])", "write(levels[-1:])", "tiny"),
    "frequent-made": (APRIORI, "len(a | b) == size}", "len(a | b) == size and (size < 3 or 0 in a)}", "long-itemset"),
    "early-leaf": (OBJECT_TREE, "len(names) == 0", "len(names) == 1", "last-attribute"),
    "leaf-majority": (TREE, "max(sorted(counts), key=counts.get)", "rows[0][-1]", "leaf-majority"),
    "own-branch": (PLAIN_TREE, "value == row[attribute]", "row[attribute] in value", "similar-values"),
    "frequent-kept": (LOOPING_APRIORI, "sorted(itemset), size - 1", "sorted(itemset, key=str), size - 1", "large-ids"),
    "exact-confidence": (APRIORI, "/ counts[left]", "// counts[left]", "formulas"),
    "rule-support": (APRIORI, "counts[itemset] / len(", "counts[left] / len(", "formulas"),
    "distance": (MEASURING_DBSCAN, "(dx * dx + dy * dy) ** 0.5", "abs(dx) + abs(dy)", "diagonal"),
    "all-rows": (TREE, "read(sys.argv[2])[1:]", "read(sys.argv[2])[1:-1]", "leaf-majority"),
    "argument": (DBSCAN, "clusters[:n]", "clusters[len(clusters) - n :]", "fewer-clusters"),
}  # fmt: skip


def bench_of(source):
    return Bench("dbscan" if "eps" in source else "apriori" if "itemset" in source else "decision_tree", source)


@pytest.mark.parametrize("contract", FAULTS)
def test_a_broken_contract_names_the_faulty_line(contract):
    source, old, new, case = FAULTS[contract]
    [(broken, line)] = bench_of(planted(source, old, new)).found(case)
    assert broken == contract and new in line


def test_a_rule_with_an_empty_side_is_placed_only_at_a_line_that_writes_no_proper_rule():
    source = planted(
        planted(APRIORI, 'out.write("%s', 'text = ("%s'),
        "confidence))\n",
        "confidence))\n" + " " * 20 + "out.write(text)\n",
    )
    loop = "            for size in range(1, len(itemset)):\n"
    single = "            if len(itemset) == 1:\n                lone = '{}\\t%s\\t9.00\\t9.00\\n' % show(itemset)\n"
    apart = planted(source, loop, f"{single}                out.write(lone)\n{loop}")
    assert bench_of(apart).found("tiny") == [("both-sides", "out.write(lone)")]
    shared = planted(source, "range(1, len(itemset))", "range(1, len(itemset) + 1)")
    assert bench_of(shared).found("tiny") == []


def test_a_recursion_that_hands_on_its_own_rows_is_placed_where_it_still_picks_a_split():
    source = planted(TREE, "[attribute for attribute in attributes if attribute != best]", "[*attributes, best]")
    source = planted(source, "def main():", "sys.setrecursionlimit(60)\ndef main():")
    [(broken, line)] = bench_of(source).found("leaf-majority")
    assert broken == "same-rows" and line.startswith("best = max(")
    unscored = planted(
        source, "key=lambda attribute: information_gain(rows, attribute)", "key=lambda each: len(split(rows, each))"
    )
    [(broken, line)] = bench_of(unscored).found("leaf-majority")
    assert broken == "same-rows" and "grow(part, rest)" in line


def test_a_recursion_is_not_blamed_on_its_call_while_a_split_would_gain():
    source = planted(planted(TREE, "best = max(", "best = min("), "grow(part, rest)", "grow(part, attributes)")
    bench = bench_of(planted(source, "def main():", "sys.setrecursionlimit(60)\ndef main():"))
    assert bench.trial("constant-attribute").run.recurses_endlessly and bench.found("constant-attribute") == []


def test_a_wrong_score_is_followed_into_the_helper_that_spoils_it():
    source = planted(TREE, "-sum(n / len(rows) * math", "sum(n * len(rows) * math")
    assert bench_of(source).found("clear-inner-split-swapped") == [("split-score", "entropy")]


def test_a_value_that_a_loop_picked_names_only_its_function():
    picking = "for label in counts:\n        if counts[label] == min(counts.values()):\n            majority = label"
    source = planted(TREE, "majority = max(sorted(counts), key=counts.get)", picking)
    assert bench_of(source).found("leaf-majority") == [("leaf-majority", "grow")]


def test_a_builder_that_returns_nothing_is_held_to_the_class_that_it_stores():
    source = planted(OBJECT_TREE, "    def __init__(self, records,", "    def grow(self, records,")
    source = planted(
        source,
        "class Node:",
        "def make(*arguments):\n    node = Node()\n    node.grow(*arguments)\n    return node\n\n\nclass Node:",
    )
    source = source.replace("Node(part", "make(part").replace("Node(everything", "make(everything")
    source = planted(source, "most_common(1)[0][0]", "most_common()[-1][0]")
    assert bench_of(source).found("leaf-majority") == [("leaf-majority", "self.label = tally.most_common()[-1][0]")]


def test_a_class_that_is_misread_from_a_right_tally_is_placed_where_it_is_read():
    source = planted(TREE, "return majority, None, {}", "return counts, None, {}")
    source = planted(source, "        return majority\n", "        return list(majority)[0]\n")
    assert bench_of(source).found("leaf-majority") == [("leaf-majority", "return list(majority)[0]")]


def test_without_a_variant_a_comparison_is_not_blamed_for_a_limit_that_was_worked_out_elsewhere():
    source = planted(APRIORI, THRESHOLD, "count >= least")
    source = planted(
        source, "    size = 1\n", "    size = 1\n    least = min_support * len(transactions) / 100 + 1e-9\n"
    )
    bench = bench_of(source)
    assert bench.trial("threshold-share").quality == "wrong" and bench.found("threshold-share") == []


def test_a_stop_test_is_not_blamed_for_a_list_that_was_used_up_elsewhere():
    source = planted(OBJECT_TREE, "[name for name in names if name != self.name]", "[]")
    bench = bench_of(source)
    assert bench.trial("last-attribute").quality == "wrong" and bench.found("last-attribute") == []


def test_a_lookup_is_not_blamed_for_what_was_never_stored():
    bench = bench_of(
        planted(LOOPING_APRIORI, "for itemset in level}, set()", "for itemset in level if 4 not in itemset}, set()")
    )
    assert bench.trial("long-itemset").quality == "wrong" and bench.found("long-itemset") == []


def test_a_variant_gets_the_line_where_its_argument_meets_the_data():
    unsorted = planted(
        DBSCAN, "sorted(dbscan(points, eps, min_pts), key=len, reverse=True)", "dbscan(points, eps, min_pts)"
    )
    bench = bench_of(unsorted)
    assert bench.found("largest-clusters") == []
    assert bench.found("largest-clusters", "first-n") == [
        ("argument", "for number, cluster in enumerate(clusters[:n]):")
    ]


def test_room_that_is_made_for_the_results_is_not_where_the_argument_meets_the_data():
    source = planted(
        DBSCAN, "sorted(dbscan(points, eps, min_pts), key=len, reverse=True)", "dbscan(points, eps, min_pts)"
    )
    source = planted(source, "    clusters = dbscan", "    sizes = [0] * n\n    clusters = dbscan")
    assert bench_of(source).found("largest-clusters", "first-n") == []


@pytest.mark.parametrize(
    ("limit", "test", "case", "variant", "expected"),
    [
        ("int(min_support * len(transactions) / 100)", ">=", "threshold-between", "floored-count", "least = "),
        ("min_support * len(transactions) / 100", ">", "threshold-share", "strict", "if count"),
    ],
)
def test_a_threshold_is_placed_at_its_limit_or_at_its_comparison(limit, test, case, variant, expected):
    source = planted(APRIORI, THRESHOLD, f"count {test} least")
    source = planted(source, "    size = 1\n", f"    size = 1\n    least = {limit}\n")
    [(_, line)] = bench_of(source).found(case, variant)
    assert line.startswith(expected)


def test_a_prediction_that_is_no_number_is_followed_back():
    source = planted(RECOMMENDER, "item_bias.get(item, 0)\n", "item_bias.get(item, float('nan'))\n")
    source = planted(source, "min(5, max(1, prediction))", "prediction")
    [(broken, line)] = Bench("recommender", source).found("unseen-item")
    assert broken == "finite" and "'nan'" in line


def test_a_patch_that_leaves_or_brings_a_breach_is_objected_to(monkeypatch):
    monkeypatch.setattr("rules.experiments.contracts.broken_method", lambda subject, patch: "")
    right, old, new, case = FAULTS["partition"]
    faulty = planted(right, old, new)
    bench = bench_of(faulty)
    cured = [bench.trial(case)]
    assert objection(bench, {"main.py": right.encode()}, cured) == ""
    assert "증상만 가려질 뿐" in objection(bench, {"main.py": f"{faulty}\n".encode()}, cured)
    assert "그 가지의 것이 아닌" in objection(bench_of(right), {"main.py": faulty.encode()}, [])


def test_a_patch_that_spoils_a_formula_is_objected_to(subject_of):
    skipping = planted(TREE, "in sorted(counts.values()))", "in sorted(counts.values()) if len(counts) > 2)")
    subject = subject_of("A2", {"dt.py": TREE}, budget=0)
    assert "엔트로피 계산" in broken_method(subject, {"dt.py": skipping.encode()})
    assert broken_method(subject, {"dt.py": f"{TREE}\n".encode()}) == ""


def test_a_patch_that_switches_pruning_off_is_objected_to(subject_of):
    faulty = planted(
        LOOPING_APRIORI, "combinations(sorted(itemset), size - 1)", "combinations(sorted(itemset)[::-1], size - 1)"
    )
    subject = subject_of("A1", {"apriori.py": faulty}, budget=0)
    assert not isinstance(subject.derived(counting), Counting)  # it drops every triple, and so counts none
    assert "가지치기" in objection(subject, {"apriori.py": planted(faulty, "if viable:", "if True:").encode()}, [])
    assert objection(subject, {"apriori.py": LOOPING_APRIORI.encode()}, []) == ""
