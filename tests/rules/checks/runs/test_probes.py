import pytest

from rules.finding import Finding
from rules.rule import all_rules
from tests.support.programs import APRIORI, DBSCAN, RECOMMENDER, TREE, planted

EDGES = ("edge-crash", "edge-wrong", "edge-handled")
RATINGS = ("label-leak", "no-leak", "out-of-range")


def findings(subject, *rules):
    return [found for rule in rules for found in all_rules()[rule].observe(subject) if isinstance(found, Finding)]


def line_of(source, finding):
    return source.splitlines()[finding.line - 1].strip()


@pytest.mark.parametrize(
    ("assignment", "tree"),
    [
        ("A1", {"apriori.py": APRIORI}),
        ("A2", {"dt.py": TREE}),
        ("A3", {"clustering.py": DBSCAN}),
        ("A3", {"clustering.py": DBSCAN.replace("< min_pts", "<= min_pts").replace(">= min_pts", "> min_pts")}),
        ("A4", {"recommender.py": RECOMMENDER}),
    ],
)
def test_a_correct_program_passes_every_probe(subject_of, assignment, tree):
    [strength] = findings(subject_of(assignment, tree), *EDGES)
    assert "모두" in strength.title


def test_a_crash_is_located_and_told_once(subject_of):
    source = planted(TREE, " or row[attribute] not in children", "")
    [crash] = findings(subject_of("A2", {"dt.py": source}), "edge-crash", "edge-wrong")
    assert (crash.severity, line_of(source, crash)) == ("major", "return classify(children[row[attribute]], row)")


def test_stopping_at_nearly_pure_nodes_does_not_hide_a_missing_base_case(subject_of):
    source = planted(TREE, "len(counts) == 1 or not attributes", "counts[majority] > 0.8 * len(rows)")
    crashes = findings(subject_of("A2", {"dt.py": source}, budget=0), "edge-crash")
    assert [crash.key for crash in crashes] == ["contradiction"]


def test_a_threshold_in_floating_point_is_observed_and_no_cause_is_assumed(subject_of):
    source = planted(APRIORI, "count * 100 >= min_support * len", "count >= min_support / 100 * len")
    [wrong] = findings(subject_of("A1", {"apriori.py": source}, budget=0), "edge-crash", "edge-wrong")
    assert (wrong.key, wrong.scope) == ("threshold", "required")
    assert (wrong.line, wrong.remedy) == (None, "")


def test_what_the_handout_never_asked_for_is_an_extra(subject_of):
    source = planted(DBSCAN, "enumerate(clusters[:n])", "((i, clusters[i]) for i in range(n))")
    [crash] = findings(subject_of("A3", {"clustering.py": source}, budget=0), "edge-crash", "edge-wrong")
    assert (crash.key, crash.severity, crash.scope) == ("fewer-clusters", "minor", "extra")


def test_a_run_proves_an_integer_radius(subject_of):
    source = planted(DBSCAN, "float(sys.argv[3])", "int(sys.argv[3])")
    [found] = findings(subject_of("A3", {"clustering.py": source}), "integer-eps", "edge-crash")
    assert (found.rule, found.basis) == ("integer-eps", "proven")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import sys\n", "import sys\n", {"no-leak"}),
        ("for user, item, rating in train", "for user, item, rating in test", {"label-leak"}),
        ("min(5, max(1, prediction))", "prediction", {"no-leak", "out-of-range"}),
    ],
)
def test_predictions_are_checked_for_leaks_and_range(subject_of, old, new, expected):
    source = planted(RECOMMENDER, old, new)
    found = findings(subject_of("A4", {"recommender.py": source}), *RATINGS)
    assert {each.rule for each in found} == expected
    assert all(".write(" in line_of(source, each) for each in found if each.rule == "out-of-range")


@pytest.mark.parametrize(("fold", "adapted"), [("u1", []), ("u5", ["output-name"])])
def test_a_result_that_always_gets_one_folds_name_is_charged_at_that_line_and_not_praised(subject_of, fold, adapted):
    source = planted(RECOMMENDER, 'sys.argv[1] + "_prediction.txt"', f'"{fold}.base_prediction.txt"')
    subject = subject_of("A4", {"recommender.py": source}, budget=0)
    deviation, praise = findings(subject, "interface-deviation", *EDGES)
    assert [adaptation.kind for adaptation in subject.adaptations] == adapted
    assert f"{fold}.base" in line_of(source, deviation) and "`u2.base_prediction.txt` 대신" in deviation.detail
    assert "폴드" not in praise.detail


def test_a_result_that_is_named_after_its_input_is_no_deviation(subject_of):
    assert findings(subject_of("A4", {"recommender.py": RECOMMENDER}, budget=0), "interface-deviation") == []
