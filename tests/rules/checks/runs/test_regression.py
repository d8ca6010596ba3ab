from rules.finding import Skip
from rules.rule import all_rules
from tests.support.options import COMMITTEE, MISSPELT, after
from tests.support.programs import APRIORI, planted

CRASHING = planted(APRIORI, "counts[left]\n", "counts[sorted(left)]\n")
UNFINISHED = "import sys\n\nprint(sys.argv[1]\n"


def traced(subject_of, assignment, versions, rule, budget=30):
    """The commits, and what regression says once `rule` has found the fault in the last version."""
    name = {"A1": "apriori.py", "A2": "dt.py"}[assignment]
    *earlier, tree = ({name: version} for version in versions)
    subject = after(subject_of(assignment, tree, earlier=earlier, budget=budget), rule)
    return [commit.id for commit in subject.history.touching([name])], list(all_rules()["regression"].examine(subject))


def test_the_commit_that_killed_an_option(subject_of):
    commits, (found,) = traced(subject_of, "A2", [COMMITTEE, MISSPELT, MISSPELT + "# done\n"], "dead-option")
    assert found.commit == commits[1]
    assert found.cause.startswith("dead-option")
    assert commits[0][:7] in found.detail


def test_commits_that_cannot_run_are_skipped(subject_of):
    commits, (found,) = traced(subject_of, "A1", [APRIORI, CRASHING, UNFINISHED, CRASHING], "run-failure")
    assert found.commit == commits[1]


def test_no_commit_is_named_when_one_that_cannot_run_may_be_the_culprit(subject_of):
    commits, (found,) = traced(subject_of, "A1", [APRIORI, UNFINISHED, CRASHING], "run-failure")
    assert found.commit is None
    assert commits[0][:7] in found.title


def test_what_never_worked_is_no_regression(subject_of):
    assert traced(subject_of, "A1", ["import sys\n", CRASHING + "# draft\n", CRASHING], "run-failure")[1] == []


def test_a_spent_budget_is_a_skip(subject_of):
    (result,) = traced(subject_of, "A1", [APRIORI, CRASHING], "run-failure", budget=0)[1]
    assert isinstance(result, Skip)
