import pytest

from rules.rule import Rule, all_rules, validated
from tests.support.programs import APRIORI


def rule(**declared):
    return Rule(**{"id": "sample", "name": "", "why": "", "theme": "docs", "check": lambda project: (), **declared})


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([rule(), rule()], "two rules"),
        ([rule(explains=("edge-crahs",))], "edge-crahs"),
        ([rule(check=None)], "no logic"),
        ([rule(symptom="failing")], "symptom"),
        ([rule(verification="hash-seeds")], "verification"),
    ],
)
def test_a_declaration_that_cannot_be_right_is_refused(rules, message):
    with pytest.raises(ValueError, match=message):
        validated(rules)


def test_links_are_read_from_the_rules():
    assert "dead-option" in all_rules()["unused-option"].explains


def test_asking_for_the_findings_of_an_unknown_rule_raises(subject_of):
    with pytest.raises(ValueError, match="edge-crahs"):
        subject_of("A1", {"apriori.py": APRIORI}).found("edge-crahs")
