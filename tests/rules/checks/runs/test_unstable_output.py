from dataclasses import replace

import pytest

from rules.finding import Assessment, Finding, Withdrawal
from rules.rule import all_rules
from tests.support.programs import APRIORI, DBSCAN, RECOMMENDER, planted

AS_TEXT = planted(APRIORI, "int(item) for item in line.split()", "line.split()")
UNSORTED = planted(AS_TEXT, "str(item) for item in sorted(itemset)", "itemset")
DRAWING = "import random\n" + planted(RECOMMENDER, "= mean + user", "= random.gauss(0, 0.01) + mean + user")


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


def examine(subject):
    """The assessment, the last word on each finding by rule, and the ids withdrawn."""
    results = [*all_rules()["repeatable"].examine(subject), *all_rules()["unstable-output"].examine(subject)]
    (assessment,) = [result for result in results if isinstance(result, Assessment)]
    findings = {result.rule: result for result in results if isinstance(result, Finding)}
    return assessment, findings, [result.finding for result in results if isinstance(result, Withdrawal)]


def suspecting(subject, rule, key, line, basis="suspected"):
    """The subject with one static finding of our choosing."""
    place = {"assignment": subject.assignment, "path": subject.entry, "line": line}
    finding = Finding(rule=rule, key=key, title="의심", severity="minor", basis=basis, **place)
    return replace(subject, findings={finding.id: finding}), finding


@pytest.fixture
def small(subject_of):
    """A subject whose one required case is its tiny input, which keeps these tests quick."""

    def make(*arguments, **settings):
        subject = subject_of(*arguments, **settings)
        return replace(subject, required=(subject.tiny,))

    return make


def test_a_steady_program_is_praised_and_cleared_of_suspicion(small):
    subject = small("A1", {"apriori.py": APRIORI})
    subject, suspicion = suspecting(subject, "set-order", "tie", line_of(APRIORI, "for candidate in candidates"))
    assessment, findings, withdrawn = examine(subject)
    assert (assessment.level, assessment.holds, list(findings)) == ("repeats", True, ["repeatable"])
    assert withdrawn == [suspicion.id]


def test_text_that_follows_the_hash_seed_is_placed_linked_and_dated(small):
    earlier = [{"apriori.py": source} for source in (APRIORI, AS_TEXT, UNSORTED, "broken(")]
    subject = small("A1", {"apriori.py": UNSORTED + "\n"}, earlier=earlier)
    assessment, findings, _ = examine(subject)
    found, static = findings["unstable-output"], findings["set-order"]
    assert (assessment.holds, found.key, found.severity, found.proposed) == (False, "hash-seed", "minor", False)
    assert "순서나 표기" in found.title
    assert (found.line, found.cause, static.basis) == (line_of(UNSORTED, "join(itemset)"), static.id, "proven")
    assert found.commit == subject.history.touching(subject.sources)[2].id


def test_an_unseeded_draw_is_named_at_its_line(small):
    _, findings, _ = examine(small("A4", {"recommender.py": DRAWING}))
    found = findings["unstable-output"]
    assert (found.key, found.line, found.cause) == ("rng", line_of(DRAWING, "gauss"), findings["unseeded-rng"].id)
    assert found.title.endswith("결과가 달라진다")


def test_a_draw_that_a_seed_does_reach_is_withdrawn(small):
    source = planted(DRAWING, "import sys\n", "import sys\ngetattr(random, 'seed')(1)\n")
    subject, accusation = suspecting(
        small("A4", {"recommender.py": source}), "unseeded-rng", "python", line_of(source, "gauss"), "read"
    )
    assessment, _, withdrawn = examine(subject)
    assert (assessment.holds, withdrawn) == (True, [accusation.id])


def test_a_line_that_never_ran_is_neither_blamed_nor_cleared(small):
    source = APRIORI + "\n\ndef unused(words):\n    return list(set(words))\n"
    subject, _ = suspecting(small("A1", {"apriori.py": source}), "set-order", "tie", line_of(source, "list(set("))
    _, findings, withdrawn = examine(subject)
    assert (list(findings), withdrawn) == (["repeatable"], [])


@pytest.mark.parametrize("option", [True, False])
def test_a_draw_that_changes_no_output_is_a_note_whether_or_not_it_was_drawn(small, option):
    source = f"import random\nunused = random.random() if {option} else 0\n{APRIORI}"
    subject, _ = suspecting(small("A1", {"apriori.py": source}), "unseeded-rng", "python", 2, "read")
    assert [found.severity for found in examine(subject)[1].values() if found.rule == "unseeded-rng"] == ["note"]


def test_a_set_of_objects_follows_memory_addresses(small):
    source = planted(DBSCAN, 'name + "\\n" for name in cluster', 'box.name + "\\n" for box in set(map(Box, cluster))')
    source = "class Box:\n    def __init__(self, name):\n        self.name = name\n\n\n" + source
    assert examine(small("A3", {"clustering.py": source}))[1]["unstable-output"].key == "addresses"


def test_the_systems_entropy_is_blamed_on_no_condition(small):
    source = planted(DRAWING, "random.gauss", "random.SystemRandom().gauss")
    assert examine(small("A4", {"recommender.py": source}))[1]["unstable-output"].key == "uncontrolled"


def test_variation_that_only_the_budget_showed_is_proposed(subject_of):
    source = planted(DRAWING, "random.gauss(0, 0.01)", "random.gauss(0, 0.01) * (len(train) > LARGE)")
    subject = subject_of("A4", {"recommender.py": planted(source, "import sys\n", "import sys\nLARGE = 10000\n")})
    found = examine(subject)[1]["unstable-output"]
    assert (found.key, found.proposed) == ("rng", True)


def test_without_a_budget_the_tiny_input_still_shows_a_fault_but_earns_no_praise(subject_of):
    assert not examine(subject_of("A1", {"apriori.py": UNSORTED}, budget=0))[1]["unstable-output"].proposed
    assessment, findings, _ = examine(subject_of("A1", {"apriori.py": APRIORI}, budget=0))
    assert (assessment.holds, findings) == (None, {})
