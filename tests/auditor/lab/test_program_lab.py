from dataclasses import replace

import pytest

from rules.lab import BudgetSpent, Conditions, Experiment
from tests.support.programs import APRIORI, planted


def test_a_run_sees_neither_committed_outputs_nor_the_answers(subject_of):
    source = APRIORI + "import os\nprint(sorted(os.listdir()))\n"
    subject = subject_of("A1", {"hw/apriori.py": source, "hw/old.txt": "old", "hw/answer.txt": "key"})
    assert subject.tiny.run.stdout == "['apriori.py', 'input.txt', 'output.txt']\n"


def test_a_warm_audit_is_charged_what_the_cold_one_paid(subject_of, tmp_path):
    tree = {"apriori.py": f"{APRIORI}# {tmp_path}\n"}
    cold, warm = subject_of("A1", tree), subject_of("A1", tree)
    experiment = Experiment(cold.tiny.case, conditions=Conditions(hash_seed=5))
    assert cold.lab.spend(experiment) == warm.lab.spend(experiment)
    assert cold.lab.remaining == warm.lab.remaining < 30
    assert warm.lab.workshop.fresh_cpu == 0 < cold.lab.workshop.fresh_cpu


def test_fixed_experiments_run_without_a_budget_and_further_ones_do_not(subject_of):
    subject = subject_of("A1", {"apriori.py": APRIORI}, budget=0)
    with pytest.raises(BudgetSpent):
        subject.lab.spend(Experiment(subject.tiny.case, repeat=1))
    assert subject.lab.run(Experiment(subject.tiny.case, repeat=1)).ok


def test_an_experiment_can_go_back_to_a_commit_or_lay_a_patch(subject_of):
    old = planted(APRIORI, "    size = 1\n", "    size = 1 / 0\n")
    subject = subject_of("A1", {"apriori.py": APRIORI}, earlier=[{"first.py": old}])
    first = subject.history.touching([subject.entry])[0]
    experiment = Experiment(subject.tiny.case, commit=first.id)
    failure = subject.lab.run(experiment).failure
    assert (failure.kind, failure.place.path, failure.place.line) == ("ZeroDivisionError", "first.py", 8)
    assert subject.lab.run(replace(experiment, patch={"first.py": APRIORI.encode()})).ok
