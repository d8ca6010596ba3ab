import pytest

from rules.finding import Finding
from rules.rule import all_rules
from tests.support.programs import APRIORI, TREE, planted

RULES = ("run-failure", "wrong-result", "weak-result", "output-format", "interface-deviation", "matches-reference")


def findings(subject):
    results = (result for name in RULES for result in all_rules()[name].observe(subject))
    return {result.rule: result for result in results if isinstance(result, Finding) and result.rule in RULES}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import sys\n", "import sys\n", {"matches-reference"}),
        ("/ counts[left]", "/ counts[itemset - left]", {"wrong-result"}),
        ('",".join', '", ".join', {"matches-reference", "output-format"}),
        ("open(sys.argv[2])", "open('data-1/' + sys.argv[2])", {"matches-reference", "interface-deviation"}),
    ],
)
def test_each_kind_of_result_has_its_rule(subject_of, old, new, expected):
    assert findings(subject_of("A1", {"apriori.py": planted(APRIORI, old, new)})).keys() == expected


def test_a_crash_is_located_and_decides_the_result(subject_of):
    source = planted(APRIORI, "    size = 1\n", "    size = counts['size']\n")
    [failure] = findings(subject_of("A1", {"hw/apriori.py": source})).values()
    assert (failure.rule, failure.scope, failure.path, failure.line) == ("run-failure", "result", "hw/apriori.py", 8)


def test_a_shallow_tree_is_weak_and_not_wrong(subject_of):
    source = planted(TREE, "or not attributes:", "or len(rows[0]) - len(attributes) > 2:")
    assert findings(subject_of("A2", {"dt.py": source})).keys() == {"weak-result"}
