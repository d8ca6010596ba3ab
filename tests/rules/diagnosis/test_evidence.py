"""What a patch or a variant must show before it is believed, and what is charged when neither is found."""

from dataclasses import replace

import pytest

from auditor.cli import main
from reports.record.model import Audit
from rules.checks.runs import edge_wrong, run_failure, wrong_result
from rules.diagnosis import repair, validation
from rules.diagnosis.diagnose import diagnose
from rules.diagnosis.edits import Edit, Kind, line_splices
from rules.diagnosis.examples import gather
from rules.diagnosis.runner import Runner
from rules.diagnosis.search import Search
from rules.diagnosis.variants import Variants
from rules.experiments.symptom import explains
from rules.finding import Finding
from rules.patches.diffs import git_diff
from tests.support.options import after
from tests.support.programs import APRIORI, DBSCAN, TREE, planted
from tests.support.repositories import write_tree

LARGEST = """\
import sys


def largest(numbers):
    best = 0
    index = 0
    while index < len(numbers):
        if numbers[index] > numbers[best]:
            best = index
        index += 1
    return numbers[best]


def unused(numbers):
    return numbers[0]


print(largest([int(word) for word in sys.argv[1:]]))
"""
GUESS = Kind("", 0.3)


@pytest.fixture(autouse=True)
def few_fresh_inputs(monkeypatch):
    monkeypatch.setattr(validation, "FRESH_INPUTS", 8)


@pytest.fixture
def course(tmp_path):
    lines = ['name = "최댓값"', "limits.case_cpu = 0.5", "limits.probe_cpu = 0.25"]
    lines += ["[[assignments]]", 'id = "HW1"', 'title = "최댓값"', 'names = ["largest"]']
    for name, numbers in (("rising", ["1", "2", "9"]), ("falling", ["8", "3", "4"])):
        (tmp_path / f"{name}.txt").write_text(f"{max(numbers)}\n")
        lines += ["[[assignments.cases]]", f'id = "{name}"', f"args = {numbers}", f'answers."-" = "{name}.txt"']
    (tmp_path / "course.toml").write_text("\n".join(lines))
    return tmp_path / "course.toml"


def edit_to(path, source, new, kind, line=1):
    return Edit(path, line_splices(source, new), kind, (line,))


def seen_at(subject, line, rule="last-turn-only"):
    place = {"assignment": subject.assignment, "path": subject.entry, "line": line}
    return Finding(rule=rule, key=str(line), title="결함", severity="major", basis="read", **place)


def having(subject, *findings):
    return replace(subject, findings={**subject.findings, **{finding.id: finding for finding in findings}})


def test_a_program_that_never_ends_gets_its_line_and_a_patch(subject_of, course, monkeypatch):
    monkeypatch.setattr("rules.diagnosis.runner._GENEROUS_LIMIT", 0.4)
    monkeypatch.setattr("rules.diagnosis.runner._HANGING_LIMIT", 0.04)
    source = planted(LARGEST, "index += 1", "index += 0")
    (cause,) = diagnose(subject_of("HW1", {"largest.py": source}, budget=0, course=course)).causes
    assert source.splitlines()[cause.line - 1].strip() == "index += 0"
    assert "+        index += 1" in cause.fix.diff


def test_a_fault_that_may_be_the_unexplained_failures_cause_is_charged_with_it(subject_of, course, monkeypatch):
    monkeypatch.setattr(repair, "_HEAVIEST", 0)
    source = planted(LARGEST, "return numbers[best]", "return numbers[index - 1]")
    subject = after(subject_of("HW1", {"largest.py": source}, budget=0, course=course), wrong_result)
    (failure,) = subject.found("wrong-result")
    never_run, reached, second = (seen_at(subject, line) for line in (15, 11, 9))
    results = diagnose(having(subject, never_run, reached, second)).results
    assert {result.id: result.charged_with for result in results if result.charged_with} == {reached.id: failure.id}


def test_a_minor_fault_is_charged_with_a_crash_only_in_its_own_function(subject_of, course, monkeypatch):
    monkeypatch.setattr(repair, "_HEAVIEST", 0)
    source = planted(LARGEST, "return numbers[best]", "return numbers[index]")
    subject = after(subject_of("HW1", {"largest.py": source}, budget=0, course=course), run_failure)
    elsewhere, near = (replace(seen_at(subject, line), severity="minor") for line in (18, 6))
    results = diagnose(having(subject, elsewhere, near)).results
    assert [result.id for result in results if result.charged_with] == [near.id]


def test_a_variant_names_no_line_so_a_fault_in_the_code_is_still_charged_with_its_failure(subject_of, monkeypatch):
    monkeypatch.setattr(repair, "_HEAVIEST", 0)
    source = planted(TREE, "or not attributes", "or len(attributes) <= 1")
    subject = after(subject_of("A2", {"dt.py": source}, budget=0), edge_wrong)
    fault = seen_at(subject, source[: source.index("or len(attributes)")].count("\n") + 1)
    results = {result.id: result for result in diagnose(having(subject, fault)).results}
    assert results[results[fault.id].charged_with].reason


def test_a_crash_in_the_test_of_an_endless_loop_is_not_blamed_on_the_loop(subject_of, course):
    source = planted(planted(LARGEST, "index += 1", "pass"), "index < len(numbers)", "index < str(len(numbers))")
    subject = after(subject_of("HW1", {"largest.py": source}, budget=0, course=course), run_failure)
    (crash,) = subject.found("run-failure")
    assert not explains(seen_at(subject, crash.line, "endless-loop"), crash)
    assert explains(seen_at(subject, crash.line, "call-mismatch"), crash)


def test_an_unnamed_edit_that_one_input_needs_is_believed_only_where_a_rule_saw_the_fault(subject_of):
    source = planted(APRIORI, "    counts = freq", "    min_support += 50 * (transactions == [])\n    counts = freq")
    subject = subject_of("A1", {"apriori.py": source}, budget=0)
    chain = (edit_to("apriori.py", source, APRIORI, GUESS, line=30),)

    def validator(subject):
        runner = Runner(subject)
        return validation.Validator(runner, gather(runner))

    doubting = validator(subject)
    assert not doubting.accept(chain) and doubting.unsupported == [chain]
    assert not doubting.accept((replace(chain[0], kind=Kind("", 1, named=True, blunt=True)),))
    assert validator(having(subject, seen_at(subject, 30))).accept(chain)


def test_a_blunt_edit_that_leaves_its_symptom_is_no_partial_cure(subject_of):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    runner = Runner(subject_of("A1", {"apriori.py": source}, budget=0))
    validator = validation.Validator(runner, gather(runner))
    often_right = planted(source, "= 90 *", "= (90 if len(transactions) == 25 else 100) *")
    named = edit_to("apriori.py", source, often_right, Kind("", 1, named=True))
    assert validator.partial((named,))
    assert not validator.partial((replace(named, kind=replace(named.kind, blunt=True)),))


def test_a_blunt_edit_that_only_switches_a_branch_off_is_told_as_that(subject_of):
    merging = "    if len(clusters) > n:\n        clusters[0] += clusters[n]\n    for number,"
    source = planted(DBSCAN, "    for number,", merging)
    line = source.splitlines().index("    if len(clusters) > n:") + 1
    runner = Runner(subject_of("A3", {"clustering.py": source}, budget=0))
    search = Search(runner, gather(runner).known, lambda _: False)
    assert search.run(1) is None

    def plainest(test):
        blunt = Kind("", 1, named=True, blunt=True)
        edit = edit_to("clustering.py", source, planted(source, "(clusters) > n:", test), blunt, line)
        return search.plainest((edit,))[0].kind

    assert plainest("(clusters) > n + 100:").plain
    assert plainest("(clusters) == n + 1:").blunt


def test_a_variant_is_not_named_if_the_program_is_right_where_that_mistake_shows(subject_of):
    source = planted(TREE, "or not attributes", "or len(attributes) <= 1")
    # This one makes the mistake on the task's own tables, and on none of the generated ones.
    only_some = planted(TREE, "or not attributes", "or len(attributes) <= STOP")
    subject = subject_of("A2", {"dt.py": source}, budget=0)
    runner = Runner(subject)
    known = gather(runner).known
    failing = runner.failing(known)[:2]
    assert Variants(runner, known).followed(failing).id == "last-attribute-unused"
    generated = [example.case.inputs[example.case.args[0]] for example in known if example.origin == "generated"]
    sizes = {len(table.splitlines()) - 1 for table in generated}
    only_some = planted(
        only_some, "    tree = grow", f"    global STOP\n    STOP = len(train) not in {sizes}\n    tree = grow"
    )
    chain = (edit_to("dt.py", source, only_some, GUESS),)
    assert Variants(runner, []).followed(failing, chain)
    assert not Variants(runner, known).followed(failing, chain)


def test_the_tas_patch_comes_from_the_overrides_file_and_turns_an_attempt_into_a_slip(course, tmp_path, monkeypatch):
    monkeypatch.setattr(repair, "_HEAVIEST", 0)
    source = planted(LARGEST, "return numbers[best]", "return numbers[index - 1]")
    diff = git_diff({"largest.py": source.encode()}, {"largest.py": LARGEST.encode()})
    overrides, out = tmp_path / "overrides.toml", tmp_path / "out"
    entry = 'submission = "s1"\nassignment = "HW1"\nreason = "마지막 값을 돌려준다."'
    overrides.write_text(f"[[overrides]]\n{entry}\npatch = '''\n{diff}'''\n", encoding="utf-8")
    folder = write_tree(tmp_path / "s1", {"largest.py": source})
    options = ["--course", str(course), "--overrides", str(overrides), "--budget", "0", "--out", str(out)]
    assert main(["audit", str(folder), *options]) == 0
    audit = Audit.model_validate_json((out / "audit.json").read_bytes())
    (cause,) = (finding for finding in audit.findings if finding.rule == "located-fault")
    assert (cause.line, cause.fix.status) == (11, "verified")
    assert [charge.kind for charge in audit.assignments[0].charges if charge.points] == ["slip"]
