from dataclasses import replace

import pytest

from rules.finding import Finding, Skip
from rules.lab import Experiment
from rules.rule import all_rules
from rules.variation import reseeded
from tests.support.programs import TREE
from tests.support.tunable import GUESSING, TUNABLE, as_course_data

RULES = ("claim-not-reproduced", "claim-reproduced", "missing-baseline", "missing-variance")


@pytest.fixture
def score_of(subject_of):
    def score(source, *options, seed=0):
        subject = subject_of("A2", {"dt.py": source})
        run = subject.lab.run(Experiment(subject.cases["dataset1"], options, conditions=reseeded(seed)))
        metrics = subject.judged(run).verdict.metrics
        return int(metrics["correct"]), int(metrics["total"])

    return score


@pytest.fixture
def audit(subject_of):
    def results(source, readme, budget=30):
        subject = as_course_data(subject_of("A2", {"dt.py": source, "README.md": readme}, budget=budget))
        found = (
            result for rule in RULES for result in (all_rules()[rule].observe or all_rules()[rule].examine)(subject)
        )
        return {result.rule if isinstance(result, Finding) else "skip": result for result in found}

    return results


def test_a_table_by_option_is_reproduced_and_lacks_a_baseline(audit, score_of):
    (full, total), (shallow, _) = score_of(TUNABLE), score_of(TUNABLE, "--depth", "1")
    assert full != shallow
    rows = f"| dt_test1.txt | 8 | {full / total:.2%} |\n| dt_test1.txt | 1 | {shallow / total:.2%} |\n"
    found = audit(TUNABLE, "| data | depth | accuracy |\n|-|-|-|\n" + rows)
    assert set(found) == {"claim-reproduced", "missing-baseline"}
    assert [row[-1] for row in found["claim-reproduced"].tables[0].rows] == ["재현됨"] * 2
    assert found["missing-baseline"].tables[0].rows[0][0] == "다수 클래스"


def test_an_inflated_score_is_only_proposed_and_needs_runs(audit, score_of):
    correct, total = score_of(TREE)
    readme = f"# Results\n\nAccuracy: {total}/{total}\n\n# Notes\n\nThe baseline is weaker.\n"
    [finding] = audit(TREE, readme).values()
    assert (finding.rule, finding.line, finding.proposed) == ("claim-not-reproduced", 3, True)
    assert str(correct) in finding.detail
    [skip] = audit(TREE, readme, budget=0).values()
    assert isinstance(skip, Skip)
    assert "--budget" in skip.remedy


@pytest.mark.parametrize("readme", ["정확도는 99.9%이다.", "With boosting, dt_test1.txt has an accuracy of 99.9%."])
def test_an_unclear_claim_is_never_refuted(audit, readme):
    assert set(audit(TREE, readme)) - {"missing-baseline"} == {"skip"}


def test_generated_data_cannot_judge_a_claim(subject_of):
    subject = subject_of("A2", {"dt.py": TREE, "README.md": "dt_test1.txt accuracy: 99.9%"})
    assert not list(all_rules()["claim-not-reproduced"].examine(subject))
    [skip] = all_rules()["claim-reproduced"].examine(subject)
    assert "과목 데이터" in skip.reason


def test_one_run_of_a_noisy_program_is_reproduced_but_lacks_its_spread(audit, score_of):
    correct, total = score_of(GUESSING, seed=99)
    found = audit(GUESSING, f"dt_test1.txt accuracy: {correct / total:.6f}")
    assert set(found) == {"claim-reproduced", "missing-baseline", "missing-variance"}
    runs, claimed = found["claim-reproduced"].figures[0].series
    assert (len(runs.x), len(claimed.x)) == (5, 1)
    assert "자리" in found["missing-variance"].detail
    found = audit(GUESSING, f"{correct} ± 5/{total} (mean of 5 runs)")
    assert set(found) == {"claim-reproduced", "missing-baseline"}


def test_it_takes_twenty_runs_to_refute_a_noisy_program(audit):
    finding = audit(GUESSING, "dt_test1.txt accuracy: 99.9%")["claim-not-reproduced"]
    assert (finding.severity, len(finding.figures[0].series[0].x)) == ("major", 20)


def test_an_uncertain_score_is_set_beside_the_measurement_or_inside_what_voids_it(subject_of):
    files = {"dt.py": TREE, "README.md": "가지치기를 손본 덕에 dt_test1.txt 정확도가 100.0% 나왔다."}
    subject = as_course_data(subject_of("A2", files))
    [note] = all_rules()["claim-contradicted"].examine(subject)
    assert (note.severity, note.path) == ("note", "README.md") and "`100.0%`인데" in note.title
    void = Finding(rule="stored-answers", title="답을 베낀다", severity="critical", basis="proven", voids=True)
    [linked] = all_rules()["claim-contradicted"].examine(replace(subject, findings={void.id: void}))
    assert (linked.cause, linked.scope) == (void.id, "hygiene")
