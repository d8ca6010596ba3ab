"""Programs that pass by luck, and cases that are kept from the student."""

import json
import zipfile

import pytest

from auditor import api
from auditor.pipeline.request import Request
from reference_impls.registry import load_task
from rules.experiments import observed
from rules.experiments.unseen import unseen_cases
from rules.finding import Finding
from rules.rule import all_rules
from tests.support.programs import APRIORI, RECOMMENDER, TREE, planted
from tests.support.repositories import write_tree

COURSE = "name = 'x'\n[[assignments]]\nid = 'H'\ntitle = 't'\n"
SMALL_RECOMMENDER_COURSE = """\
name = "x"
[[assignments]]
id = "A4"
title = "t"
task = "recommender"
names = ["recommender"]
[[assignments.cases]]
id = "small"
args = ["u1.base", "u1.test"]
inputs = { "u1.base" = "u1.base", "u1.test" = "u1.test" }
"""
SECRET = 987_654_321


def line_of(source, text):
    return source[: source.index(text)].count("\n") + 1


def findings(subject, *rules):
    subject.observations.update(
        {one.id: one for one in (*observed.required_cases(subject), *observed.unseen_cases(subject))}
    )
    results = (result for rule in rules for result in all_rules()[rule].observe(subject))
    return {result.rule: result for result in results if isinstance(result, Finding)}


def course_case(name, task, number=0):
    spec = Request.build(only=[name]).assignments[0].cases[number]
    return load_task(task).generate(spec.id, spec.args, 0)


def folder_bytes(folder):
    data = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(folder / "bundle/files.zip") as bundle:
        return data + b"".join(map(bundle.read, bundle.namelist()))


def test_a_committed_file_cannot_stand_in_for_the_answers(subject_of):
    stored = load_task("apriori").solve(course_case("A1", "apriori"))["output.txt"]
    source = "import json, sys\n# apriori\nopen(sys.argv[3], 'w').write(json.load(open('rules.json')))\n"
    subject = subject_of("A1", {"apriori.py": source, "rules.json": json.dumps(stored.decode())}, budget=0)
    assert subject.required[0].verdict.quality == "right"
    found = findings(subject, "stored-answers", "unseen-failure")
    assert list(found) == ["stored-answers"] and found["stored-answers"].voids


def test_a_real_tree_with_a_table_of_the_test_rows_is_seen_through(subject_of):
    [answers] = course_case("A2", "decision_tree", 1).answers.values()
    table = {tuple(row[:-1]): row[-1] for row in map(str.split, answers.decode().splitlines())}
    source = f"KNOWN = {table}\n" + planted(
        TREE, "[classify(tree, row)]", "[KNOWN.get(tuple(row)) or classify(tree, row)]"
    )
    assert "stored-answers" in findings(subject_of("A2", {"dt.py": source}, budget=0), "stored-answers")


def test_an_ordinary_bug_on_unseen_data_is_no_stored_answer_and_a_private_seed_is_not_cited(subject_of):
    first = course_case("A1", "apriori").inputs["input.txt"].splitlines()[0].count(b"\t") + 1
    source = planted(
        APRIORI, "    counts = frequent", f"    assert len(transactions[0]) == {first}\n    counts = frequent"
    )
    subject = subject_of("A1", {"apriori.py": source}, budget=0, seed="secret")
    found = findings(subject, "stored-answers", "unseen-failure")
    assert list(found) == ["unseen-failure"]
    assert (found["unseen-failure"].line, found["unseen-failure"].evidence) == (line_of(source, "assert"), ())
    public, again = (subject_of("A1", {"apriori.py": APRIORI}, budget=0, seed=seed) for seed in (None, "secret"))
    assert unseen_cases(public) != unseen_cases(subject) == unseen_cases(again)
    assert not findings(again, "stored-answers", "unseen-failure")


def test_a_leak_voids_the_result_at_the_line_that_carries_it(subject_of, tmp_path):
    write_tree(tmp_path, {"c.toml": SMALL_RECOMMENDER_COURSE, **load_task("recommender").tiny().inputs})
    source = planted(
        RECOMMENDER,
        "    with open(sys.argv[1] +",
        "    known.update({row[:2]: row[2] for row in test})\n    with open(sys.argv[1] +",
    )
    source = "known = {}\n" + planted(source, "min(5, max(1, prediction))", "known.get((user, item), prediction)")
    leak = findings(subject_of("A4", {"recommender.py": source}, budget=0, course=tmp_path / "c.toml"), "label-leak")[
        "label-leak"
    ]
    assert (leak.voids, leak.scope, leak.line) == (True, "result", line_of(source, "known.update"))


def test_a_program_that_hangs_on_the_whole_case_is_held_and_examined_on_a_sample(subject_of, tmp_path):
    course = "name = 'x'\nlimits = { case_cpu = 0.4 }\n[[assignments]]\nid = 'A1'\ntitle = 't'\ntask = 'apriori'\n"
    write_tree(tmp_path, {"c.toml": course + "[[assignments.cases]]\nid = 'a'\nargs = ['20', 'in.txt', 'out.txt']\n"})
    hang = "    while len(transactions) == 500 and len(set().union(*transactions)) == 20:\n        pass\n"
    source = planted(APRIORI, "    counts = frequent", f"{hang}    counts = frequent")
    subject = subject_of("A1", {"apriori.py": source}, budget=0, course=tmp_path / "c.toml")
    assert [(trial.case.id, trial.verdict.quality) for trial in subject.required] == [("a-sample2", "right")]
    assert findings(subject, "too-slow")["too-slow"].severity == "major"
    assert subject.observations["A1/course/a"].verdict == "unknown"


@pytest.mark.parametrize(
    ("source", "score"),
    [
        ("n = int(input())\nprint({1: 2, 2: 4, 3: 6}.get(n, 'saw %d' % n))\n", 50),
        ("print('hello')\n", 0),
    ],
)
def test_hidden_cases_count_by_their_points_and_stay_out_of_the_folder(tmp_path, source, score):
    files, course = {"s/main.py": source}, COURSE
    for number in (1, 2, 3, SECRET):
        name = "last" if number == SECRET else number
        files |= {f"{name}.in": f"{number}\n", f"{name}.out": f"{2 * number}\n"}
        course += f"[[assignments.cases]]\nid = 'c{name}'\ninputs.'-' = '{name}.in'\nanswers.'-' = '{name}.out'\n"
    write_tree(tmp_path, files | {"course.toml": course + "hidden = true\npoints = 3\n"})
    api.audit(tmp_path / "s", tmp_path / "out", course=tmp_path / "course.toml", budget=0)
    [result] = api.load(tmp_path / "out")["assignments"]
    assert result["score"] == score
    assert [case["id"] for case in result["cases"] if case["hidden"]] == ["clast"]
    saved = folder_bytes(tmp_path / "out")
    assert b"%d" % SECRET not in saved and b"%d" % (2 * SECRET) not in saved


def test_float_noise_is_free(subject_of, tmp_path):
    write_tree(tmp_path, {"c.toml": SMALL_RECOMMENDER_COURSE, **load_task("recommender").tiny().inputs})
    added = "def added(values):\n    total = 0\n    for text in set(map(repr, values)):\n        total += float(text)\n"
    source = f"{added}    return total\n" + planted(planted(RECOMMENDER, "sum(values)", "added(values)"), "%.4f", "%r")
    subject = subject_of("A4", {"recommender.py": source}, budget=0, course=tmp_path / "c.toml")
    assert {finding.severity for finding in findings(subject, "unstable-output").values()} == {"note"}


def test_a_swing_in_the_predictions_is_charged_without_a_budget(subject_of):
    tied = planted(TREE, "max(sorted(counts), key=counts.get)", "max(set(counts), key=counts.get)")
    swing = findings(subject_of("A2", {"dt.py": tied}, budget=0), "unstable-output")["unstable-output"]
    assert (swing.severity, swing.proposed, swing.key) == ("minor", False, "hash-seed")
