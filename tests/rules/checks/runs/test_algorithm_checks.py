from dataclasses import replace

import pytest

from auditor.lab.program_lab import ProgramLab
from rules.rule import all_rules
from tests.support.programs import APRIORI, DBSCAN, TREE, planted

PRUNE = "{c for c in joined if all(frozenset(s) in level for s in combinations(c, size - 1))}"


@pytest.mark.parametrize(
    ("candidates", "accused"),
    [
        (PRUNE, False),
        ("joined - {c for c in joined for item in c if c - {item} not in level}", False),
        ("{c for c in joined if not any(r <= c for r in candidates - level if any(r <= t for t in SEEN))}", False),
        (PRUNE + " | set(sorted(joined, key=sorted)[::2])", False),
        ("joined", True),
        (PRUNE.replace("all(", "any("), True),
    ],
)
def test_the_prune_step_is_judged_by_what_gets_counted(subject_of, candidates, accused):
    source = planted(APRIORI, PRUNE, candidates).replace("    size = 1\n", "    size, SEEN = 1, set(transactions)\n")
    subject, lines = subject_of("A1", {"apriori.py": source}), source.splitlines()
    method, *found = all_rules()["apriori-no-prune"].observe(subject)
    assert ("가지치기 없이" in method.phrase) == accused == bool(found)
    assert ("가지치기한" in method.phrase) == (candidates == PRUNE or candidates.startswith("joined -"))
    for finding in found:
        assert lines[finding.line - 1].strip() == f"candidates = {candidates}"
        assert "count = sum(" in lines[finding.related[0].line - 1]
    assert list(all_rules()["apriori-no-join"].observe(subject)) == []


def test_candidates_from_all_combinations_are_named_where_they_are_made(subject_of):
    every = "set(map(frozenset, combinations(frozenset().union(*level), size)))"
    source = planted(APRIORI, "{a | b for a in level for b in level if len(a | b) == size}", every)
    [finding] = all_rules()["apriori-no-join"].observe(subject_of("A1", {"apriori.py": source}))
    assert every in source.splitlines()[finding.line - 1]


def test_a_threshold_that_is_too_low_is_not_taken_for_a_missing_prune_or_join(subject_of):
    low = "count and count * 100 >= min_support * len(transactions) * (len(transactions) != 100)"
    subject = subject_of("A1", {"apriori.py": planted(APRIORI, "count * 100 >= min_support * len(transactions)", low)})
    [skip] = all_rules()["apriori-no-prune"].observe(subject)
    assert "빈발하다고 보는" in skip.reason
    assert list(all_rules()["apriori-no-join"].observe(subject)) == []


def test_a_program_that_loses_rules_elsewhere_is_still_seen_not_to_prune(subject_of):
    unseen = "count = len(list(filter(candidate.issubset, transactions)))"
    source = planted(APRIORI, "count = sum(1 for transaction in transactions if candidate <= transaction)", unseen)
    source = planted(
        planted(source, PRUNE, "joined"), "    return counts", "    return dict(list(counts.items())[:-1])"
    )
    *_, finding = all_rules()["apriori-no-prune"].observe(subject_of("A1", {"apriori.py": source}))
    assert finding.rule == "apriori-no-prune"


def test_a_prune_step_that_drops_needed_candidates_is_not_taken_for_the_counting(subject_of):
    loop = """set()
        known = {tuple(sorted(itemset)) for itemset in level}
        for offer in joined:
            viable = True
            for part in combinations(set(offer), size - 1):
                if part not in known:  # in the set's order, which need not be sorted
                    viable = False
            if viable:
                candidates.add(offer)"""
    [skip] = all_rules()["apriori-no-prune"].observe(subject_of("A1", {"apriori.py": planted(APRIORI, PRUNE, loop)}))
    assert "세는 곳을 찾지 못했다" in skip.reason


def test_a_flaw_of_format_points_at_the_line_that_writes(subject_of):
    source = APRIORI.replace("%.2f", "%s")
    [finding] = all_rules()["output-format"].observe(subject_of("A1", {"apriori.py": source}))
    assert "out.write(" in source.splitlines()[finding.line - 1]


@pytest.mark.parametrize(("majority", "count"), [("max(sorted(counts), key=counts.get)", 0), ("rows[0][-1]", 1)])
def test_ties_that_follow_the_row_order_are_noted(subject_of, majority, count):
    source = planted(TREE, "max(sorted(counts), key=counts.get)", majority)
    found = all_rules()["row-order-dependence"].examine(subject_of("A2", {"dt.py": source}))
    assert [finding.severity for finding in found] == ["note"] * count


@pytest.mark.parametrize(("start", "scale", "power", "count"), [(0.1, 1, 1, 0), (0.1, 1, 2, 1), (1, 3, 2, 1)])
def test_growth_is_judged_from_the_times_of_ever_larger_inputs(subject_of, monkeypatch, start, scale, power, count):
    """The runs are real and their times are set. The slowest program needs more than its share of the budget."""

    def clocked(method):
        def timed(*args, **options):
            run = method(*args, **options)
            points = sum(data.count(b"\n") for data in run.experiment.case.inputs.values())
            return replace(run, cpu=start + scale * (points / 1000) ** power)

        return timed

    for name in ("run", "spend"):
        monkeypatch.setattr(ProgramLab, name, clocked(getattr(ProgramLab, name)))
    found = all_rules()["slow-growth"].examine(subject_of("A3", {"clustering.py": DBSCAN}))
    assert ["수의 제곱에" in finding.title and finding.proposed for finding in found] == [True] * count
