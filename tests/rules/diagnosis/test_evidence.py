"""What a patch or a variant must show before it is believed, and what is never laid at the student's door."""

from dataclasses import replace

import pytest

from auditor.cli import main
from reports.record.model import load_audit
from rules.diagnosis.causes import Causes
from rules.diagnosis.diagnose import diagnose
from rules.diagnosis.variants import Variants
from rules.experiments.symptom import explains
from rules.finding import Finding
from rules.repair import examples, repairing
from rules.repair.diffs import git_diff
from rules.repair.edits import Edit, Kind, line_splices
from rules.repair.examples import gather
from rules.repair.patch import Patch
from rules.repair.runner import CPU_FOR, Example, Runner
from tests.support.options import after
from tests.support.programs import APRIORI, TREE, planted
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
    monkeypatch.setattr(examples, "FRESH_INPUTS", 8)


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


def patch_of(edit, text):
    return Patch((edit,), {edit.path: text.encode()}, 1, "search")


def repair_of(subject):
    runner = Runner(subject)
    return repairing.Repair(runner, gather(runner))


def seen_at(subject, line, rule="last-turn-only"):
    place = {"assignment": subject.assignment, "path": subject.entry, "line": line}
    return Finding(rule=rule, key=str(line), title="결함", severity="major", basis="read", **place)


def having(subject, *findings):
    return replace(subject, findings={**subject.findings, **{finding.id: finding for finding in findings}})


def test_a_program_that_never_ends_gets_its_line_and_a_patch(subject_of, course, monkeypatch):
    monkeypatch.setattr("rules.repair.runner._GENEROUS_LIMIT", 0.4)
    monkeypatch.setattr("rules.repair.runner._HANGING_LIMIT", 0.03)
    source = planted(LARGEST, "index += 1", "index += 0")
    (cause,) = diagnose(subject_of("HW1", {"largest.py": source}, budget=0, course=course)).causes
    assert source.splitlines()[cause.line - 1].strip() == "index += 0"
    assert "+        index += 1" in cause.fix.diff


def test_a_crash_in_the_test_of_an_endless_loop_is_not_blamed_on_the_loop(subject_of, course):
    source = planted(planted(LARGEST, "index += 1", "pass"), "index < len(numbers)", "index < str(len(numbers))")
    subject = after(subject_of("HW1", {"largest.py": source}, budget=0, course=course), "run-failure")
    (crash,) = subject.found("run-failure")
    assert not explains(seen_at(subject, crash.line, "endless-loop"), crash)
    assert explains(seen_at(subject, crash.line, "call-mismatch"), crash)


def test_an_unnamed_edit_that_one_input_needs_is_believed_only_where_a_rule_saw_the_fault(subject_of):
    (table,) = subject_of("A1", {"apriori.py": APRIORI}, budget=0).task.small_case(3).inputs.values()
    is_that_input = f"open(sys.argv[2]).read().split() == {table.decode().split()}"
    source = planted(APRIORI, "    counts = freq", f"    min_support += 50 * ({is_that_input})\n    counts = freq")
    subject = subject_of("A1", {"apriori.py": source}, budget=0)
    chain = (edit_to("apriori.py", source, APRIORI, GUESS, line=30),)

    doubting = repair_of(subject)
    assert not doubting.examine(patch_of(chain[0], APRIORI))
    assert not doubting.examine(patch_of(replace(chain[0], kind=Kind("", 1, named=True, often_lucky=True)), APRIORI))
    assert repair_of(having(subject, seen_at(subject, 30))).examine(patch_of(chain[0], APRIORI)).status == "verified"


def test_an_often_lucky_edit_that_leaves_its_symptom_is_no_partial_cure(subject_of):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    repair = repair_of(subject_of("A1", {"apriori.py": source}, budget=0))
    often_right = planted(source, "= 90 *", "= (90 if len(transactions) == 25 else 100) *")
    named = edit_to("apriori.py", source, often_right, Kind("", 1, named=True))
    assert repair.examine(patch_of(named, often_right)).status == "partial"
    assert not repair.examine(patch_of(replace(named, kind=replace(named.kind, often_lucky=True)), often_right))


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


def audit_with_patch(course, tmp_path, source, patched, budget="0"):
    """Return the exit code of an audit whose overrides file turns `source` into `patched`, and its folder."""
    diff = git_diff({"largest.py": source.encode()}, {"largest.py": patched.encode()})
    overrides, out = tmp_path / "overrides.toml", tmp_path / "out"
    entry = 'submission = "s1"\nassignment = "HW1"\nreason = "마지막 값을 돌려준다."'
    overrides.write_text(f"[[overrides]]\n{entry}\npatch = '''\n{diff}'''\n", encoding="utf-8")
    folder = write_tree(tmp_path / "s1", {"largest.py": source})
    options = ["--course", str(course), "--overrides", str(overrides), "--budget", budget, "--out", str(out)]
    return main(["audit", str(folder), *options]), out


def test_the_tas_patch_names_the_fault_and_moves_no_mark(course, tmp_path, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    source = planted(LARGEST, "return numbers[best]", "return numbers[index - 1]")
    _, out = audit_with_patch(course, tmp_path, source, LARGEST)
    audit = load_audit(out)
    assert audit.decisions[0].override.patch.startswith("sha256:")
    (cause,) = (finding for finding in audit.findings if finding.rule == "located-fault")
    assert (cause.line, cause.fix.status) == (11, "verified")
    (fault,) = (fault for fault in audit.faults if fault.id == cause.id)
    assert (fault.line, fault.patches) == (11, (cause.id,)) and len(fault.findings) > 1
    main(["audit", str(tmp_path / "s1"), "--course", str(course), "--budget", "0", "--out", str(tmp_path / "plain")])
    assert 0 < load_audit(tmp_path / "plain").score == audit.score < 100


def test_an_optional_case_that_the_patch_cures_is_the_same_fault(course, tmp_path):
    (tmp_path / "lone.txt").write_text("5\n")
    optional = '[[assignments.cases]]\nid = "lone"\nargs = ["5"]\nwhen = "budget"\nanswers."-" = "lone.txt"'
    course.write_text(f"{course.read_text()}\n{optional}")
    source = planted(LARGEST, "return numbers[best]", "return numbers[1]")
    findings = load_audit(audit_with_patch(course, tmp_path, source, LARGEST, budget="10")[1]).findings
    cause, crash = (next(each for each in findings if each.rule == rule) for rule in ("located-fault", "run-failure"))
    assert crash.proposed and crash.cause == cause.id


def test_a_whole_solution_is_neither_used_nor_saved(course, tmp_path):
    code, out = audit_with_patch(course, tmp_path, "import sys\nprint(sys.argv[1])\n", LARGEST)
    assert code == 0 and any("6줄까지만" in skip.reason for skip in load_audit(out).skipped)
    assert not [path for path in out.rglob("*") if path.is_file() and b"best = index" in path.read_bytes()]


def test_a_short_patch_that_rewrites_a_short_program_is_refused_too(subject_of, course, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    stub = "import sys\nprint(sys.argv[1])\n"
    solution = "import sys\nnumbers = map(int, sys.argv[1:])\nbest = max(numbers)\nprint(best)\n"
    subject = after(subject_of("HW1", {"largest.py": stub}, budget=0, course=course), "wrong-result")
    diff = git_diff({"largest.py": stub.encode()}, {"largest.py": solution.encode()})
    diagnosis = diagnose(replace(subject, supplied_patch=diff))
    assert not diagnosis.patch and "2줄까지만" in diagnosis.results[0].reason


def test_a_crash_that_only_our_own_edit_brings_in_is_no_fault_of_the_students(subject_of):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    line = source[: source.index("confidence = 90")].count("\n") + 1
    named = Kind("원인이다.", 1, named=True)
    mend = edit_to("apriori.py", source, planted(source, "= 90 *", "= WHOLE *"), named, line)
    completion = edit_to("apriori.py", source, "WHOLE = 100\n" + source, named)
    runner = Runner(after(subject_of("A1", {"apriori.py": source}, budget=0), "wrong-result"))
    inputs, chain = gather(runner), (completion, mend)
    check = repairing.Repair(runner, inputs).examine(Patch(chain, runner.patch(chain), 2, "search"))
    (cause,) = Causes(runner, inputs, Variants(runner, inputs.known), check).found
    assert cause.line == line and not cause.counterexample.error
    assert "+WHOLE = 100" in cause.fix.diff and "WHOLE *" in cause.fix.diff


def test_fresh_inputs_are_counted_once_and_never_include_a_known_one(subject_of, monkeypatch):
    task = subject_of("A1", {"apriori.py": APRIORI}, budget=0).task
    few = [task.small_case(seed) for seed in range(4)]
    monkeypatch.setattr(type(task), "small_case", lambda _, seed: few[seed % 4])
    assert [each.case for each in examples.Examples(known=[Example(few[0], "generated")]).fresh(task)] == few[1:]


def test_the_search_ends_when_its_cpu_time_is_spent(subject_of, monkeypatch):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 100 /")
    subject = after(subject_of("A1", {"apriori.py": source}, budget=0), "wrong-result")
    assert diagnose(subject).patch
    monkeypatch.setitem(CPU_FOR, "search", 0)
    assert not diagnose(subject).patch


def test_a_program_that_is_slow_on_the_tiny_input_is_neither_traced_nor_searched(subject_of, monkeypatch):
    monkeypatch.setattr("rules.repair.runner._SLOW_RUN", -1)
    source = planted(APRIORI, "confidence = 100 *", "confidence = 100 /")
    subject = after(subject_of("A1", {"apriori.py": source}, budget=0), "wrong-result")
    runs, run_small = [], subject.lab.run_small
    subject.lab.run_small = lambda experiment, limit: runs.append(experiment) or run_small(experiment, limit)
    assert diagnose(subject).results
    assert runs and not any(run.patch or run.instruments for run in runs)


def test_a_failure_on_private_inputs_gets_a_public_counterexample(subject_of, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    subject = subject_of("A1", {"apriori.py": planted(APRIORI, "confidence = 100 *", "confidence = 90 *")}, budget=0)
    secret = replace(seen_at(subject, None, "edge-wrong"), key="generated")
    (told,) = (r for r in diagnose(having(subject, secret)).results if getattr(r, "id", "") == secret.id)
    assert told.counterexample.expected != told.counterexample.actual
