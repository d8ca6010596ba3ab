import pytest

from rules.checks.runs.environment_drift import RULE
from rules.finding import Assessment, Finding
from tests.support.package_index import PackageIndex
from tests.support.programs import APRIORI, RECOMMENDER, planted

OLD, NEW = "2020-01-01", "2021-01-01"
PINNED = "shelf==1.0\nbystander==1.0"
USES_SHELF = "import bystander, shelf\n" + planted(APRIORI, "float(sys.argv[1])", "shelf.number(sys.argv[1])")


@pytest.fixture
def examined(tmp_path, monkeypatch, subject_of):
    """Audits a program whose manifest holds `shelf` at 1.0, while today's release has the given code."""
    index = PackageIndex(tmp_path / "index", monkeypatch)

    def examine(today, tree=None, assignment="A1", budget=60):
        for name, version, day, code in [
            ("shelf", "1.0", OLD, "number = float\nSKIPPED = 0"),
            ("shelf", "2.0", NEW, today),
            ("bystander", "1.0", OLD, ""),
            ("bystander", "2.0", NEW, ""),
        ]:
            index.publish(name, version, day, code)
        tree = {"requirements.txt": PINNED, **(tree or {"apriori.py": USES_SHELF})}
        results = list(RULE.examine(subject_of(assignment, tree, budget)))
        [assessment] = [result for result in results if isinstance(result, Assessment)]
        return assessment, [result for result in results if isinstance(result, Finding)]

    return examine


def test_a_removed_function_is_a_note_that_names_the_library(examined):
    assessment, [finding] = examined("")
    assert assessment.holds is False and "shelf 1.0 → 2.0" in assessment.varied
    assert (finding.severity, finding.title) == ("note", "최신 shelf에서는 실행되지 않는다")
    assert "shelf.number" in USES_SHELF.split("\n")[finding.line - 1]
    assert [evidence.ending for evidence in finding.evidence] == ["ok", "crashed", "crashed"]


def test_a_changed_result_is_traced_to_its_library_by_experiment(examined):
    _, [finding] = examined("def number(text): return 2 * float(text)")
    assert finding.title == "최신 shelf에서는 결과가 달라진다" and "원인은 shelf 버전이다" in finding.detail


def test_the_same_result_reproduces(examined):
    assessment, findings = examined("number = float")
    assert assessment.holds is True and not findings


def test_without_budget_the_tiny_input_is_no_pass(examined):
    assessment, findings = examined("number = float", budget=0)
    assert assessment.holds is None and not findings


def test_other_draws_from_the_same_seed_are_no_drift(examined):
    noisy = "import random, shelf\nrandom.sample(range(9), shelf.SKIPPED)\n"
    noisy += planted(RECOMMENDER, "prediction = mean", "prediction = random.gauss(0, 0.05) + mean")
    assessment, findings = examined("SKIPPED = 1", {"recommender.py": noisy}, "A4")
    assert assessment.holds is True and "예측구간" in assessment.detail and not findings


def test_one_environment_is_no_comparison(examined):
    assessment, findings = examined("", {"apriori.py": APRIORI})
    assert assessment.holds is None and not findings


def test_the_first_pass_withdraws_a_set_order_finding_under_python_2_only(subject_of):
    source = planted(planted(APRIORI, "int(item) for", "item for"), "in sorted(itemset)) +", "in itemset) +")
    subject = subject_of("A1", {"apriori.py": source}, budget=0)
    (found,) = subject.found("set-order")
    assert not list(RULE.observe(subject))
    subject.lab.environment = lambda era: {"python": "2.7.18"}
    assert [withdrawal.finding for withdrawal in RULE.observe(subject)] == [found.id]
