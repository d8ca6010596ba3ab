"""Which students have the same fault."""

from reports.staff.evidence import fault_groups, own_faults
from reports.student.issues import Review
from rules.finding import Fix
from rules.observation import Observation
from rules.repair.diffs import git_diff
from tests.support.records import assignment, finding, record


def failing(name, cases, share=0.5, mend=None, title="틀렸다"):
    seen = [Observation(assignment="A1", kind="course", case=case, verdict="failed", share=share) for case in cases]
    fix = mend and Fix(git_diff(*({f"{name}.py": f"{line}\n".encode()} for line in mend)), "verified")
    found = finding(rule="wrong-result", title=title, observed=tuple(one.id for one in seen), fix=fix)
    return record([found], [assignment(observations=seen, scheme=2)], name=name)


def groups(*audits):
    return sorted(group.names for group in fault_groups(f for audit in audits for f in own_faults(Review(audit))))


def test_the_same_observations_are_one_fault_whatever_the_sentences_say():
    alike = [failing("a", "xy", title="3줄이 다르다"), failing("b", "xy", title="끝이 틀렸다")]
    assert groups(*alike, failing("c", "x"), failing("d", "xy", share=0)) == [["a", "b"], ["c"], ["d"]]


def test_the_same_patch_is_one_fault_whatever_the_names_and_the_failures():
    alike = [failing("a", "x", mend=("n = min(xs)", "n = max(xs)")), failing("b", "y", mend=("k=min(v)", "k=max(v)"))]
    other = failing("d", "z", mend=("n = min(xs)", "n = sum(xs)"))
    assert groups(*alike, failing("c", "y"), other) == [["a", "b", "c"], ["d"]]


def test_without_observations_faults_on_different_inputs_are_apart():
    def crashing(name, key):
        return record([finding(rule="edge-crash", key=key, title=f"{name}의 오류")], name=name)

    assert groups(crashing("a", "빈"), crashing("b", "빈"), crashing("c", "큰")) == [["a", "b"], ["c"]]
