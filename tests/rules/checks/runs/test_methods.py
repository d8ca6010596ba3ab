from dataclasses import replace

import pytest

from reports.student.samples import short_sample, whole_sample
from rules.diagnosis.counterexample import counterexample_of
from rules.diagnosis.delegation import listed_name
from rules.finding import Finding, Method
from rules.lab import Experiment
from rules.rule import all_rules
from tests.support.programs import APRIORI, TREE, planted

ENTROPY = "    return -sum(n / len(rows)"


def line_of(finding, source):
    return source.splitlines()[finding.line - 1].strip()


def test_a_sound_tree_is_named_and_held_against_its_report(subject_of):
    report = "# dt.py\n\nGini index는 쓰지 않았다.\n\n속성은 gain ratio를 사용해 고른다.\n"
    subject = subject_of("A2", {"dt.py": TREE, "README.md": report})
    assert list(all_rules()["wrong-formula"].observe(subject)) == []
    assert list(all_rules()["method-fault"].observe(subject)) == [Method("정보 이득 기준으로 값마다 가지를 내는 트리")]
    [finding] = all_rules()["method-misreported"].examine(subject)
    assert (finding.path, finding.line, finding.key) == ("README.md", 5, "이득비")


@pytest.mark.parametrize(
    "report",
    [
        "We use gain ratio instead of Gini? No: plain gain.",
        "Gain ratio를 구현했다.\n\n제출본은 information gain을 사용한다.",
    ],
    ids=["denied", "both"],
)
def test_a_report_that_names_several_methods_is_not_contradicted(subject_of, report):
    assert list(all_rules()["method-misreported"].examine(subject_of("A2", {"dt.py": TREE, "README.md": report}))) == []


def test_a_wrong_entropy_is_named_at_the_return_that_departs(subject_of):
    source = planted(TREE, ENTROPY, f"    if len(counts) < 3:\n        return 0\n{ENTROPY}")
    subject = subject_of("A2", {"dt.py": source})
    [finding] = all_rules()["wrong-formula"].observe(subject)
    assert line_of(finding, source) == "return 0"
    assert list(all_rules()["method-fault"].observe(subject)) == [Method("엔트로피 계산이 정의와 다른 구현")]


@pytest.mark.parametrize(("assignment", "title"), [("A1", "기대한 출력"), ("A2", "맞는 출력의 예")])
def test_the_references_output_is_only_an_example_where_many_are_right(subject_of, assignment, title):
    subject = subject_of(assignment, {"apriori.py" if assignment == "A1" else "dt.py": "import sys\nprint(sys.argv)"})
    example = counterexample_of(subject, subject.judged(subject.lab.run(Experiment(subject.task.tiny()), 30)))
    assert not example.error
    for sample in (short_sample(example), whole_sample(example)):
        assert any(panel.title.startswith(title) for panel in sample.panels)


@pytest.mark.parametrize(
    ("name", "listed", "covered"),
    [
        ("sklearn.tree._classes.DecisionTreeClassifier.predict", "sklearn.tree.DecisionTreeClassifier", True),
        ("sklearn.tree._export.plot_tree", "sklearn.tree.DecisionTreeClassifier", False),
        ("mine.sklearn.tree", "sklearn.tree", False),
        ("_heapq.heappop", "heapq", True),
        ("builtins.sorted", "sorted", True),
        ("builtins.list.sort", "sorted", False),
    ],
)
def test_a_listed_name_covers_what_lies_under_it(name, listed, covered):
    assert bool(listed_name(name, [listed])) == covered


MEAN = "support = 100 * counts[itemset] / len(transactions)"
LIBRARY_MEAN = "100 * average(itemset <= t for t in transactions)"


@pytest.mark.parametrize(
    ("statement", "forbidden", "expected"),
    [
        (f"support = {LIBRARY_MEAN}", True, [(False, True)]),
        (f"support = {LIBRARY_MEAN}", False, [(True, True)]),
        (f"{MEAN}; assert abs(support - {LIBRARY_MEAN}) < 1e-9", True, [(True, True)]),
        (f"{MEAN}; print(support - {LIBRARY_MEAN})", True, []),
        (MEAN, True, []),
    ],
    ids=["forbidden", "known to the task", "cannot be told", "only compared", "only imported"],
)
def test_a_library_counts_only_if_the_result_rests_on_it(subject_of, monkeypatch, statement, forbidden, expected):
    source = "from statistics import fmean as average\n" + planted(APRIORI, MEAN, statement)
    subject = replace(subject_of("A1", {"apriori.py": source}), forbidden=("statistics",) if forbidden else ())
    monkeypatch.setattr(subject.task, "libraries", ("statistics.fmean",))
    found = [result for result in all_rules()["library-solution"].observe(subject) if isinstance(result, Finding)]
    assert [(finding.holds, finding.voids) for finding in found] == expected
    assert all(line_of(finding, source) == statement for finding in found)
