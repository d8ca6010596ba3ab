"""Patches that pass every input and are still no repair."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from rules.diagnosis.diagnose import diagnose
from rules.repair import examples, repairing
from rules.repair.edits import Edit, Kind, line_splices
from rules.repair.evasion import evasion
from rules.repair.examples import gather
from rules.repair.luck import _leaves_own_line_wrong, beats_chance, ends_a_failure, moves_an_error
from rules.repair.proposers import patch_of
from rules.repair.runner import Example, Runner
from rules.repair.verifier import Comparison
from tests.support.options import after
from tests.support.programs import APRIORI, DBSCAN, planted

GUESS, IDIOM = Kind("", 0.2), Kind("", 1, named=True)
CLAMP = """\
import sys


def clamp(value, most):
    if value > most + 1:
        value = most
    return value


print(clamp(int(sys.argv[1]), 5))
"""


@pytest.fixture(autouse=True)
def few_fresh_inputs(monkeypatch):
    monkeypatch.setattr(examples, "FRESH_INPUTS", 4)


@pytest.fixture
def given(subject_of, tmp_path):
    """Make the subject of a program that has only these cases, each an argument with its answer."""

    def make(source, cases):
        lines = ['name = "수"', "[[assignments]]", 'id = "HW1"', 'title = "수"', 'names = ["main"]']
        for argument, answer in cases.items():
            (tmp_path / f"{argument}.txt").write_text(f"{answer}\n")
            lines += ["[[assignments.cases]]", f'id = "n{argument}"', f'args = ["{argument}"]']
            lines.append(f'answers."-" = "{argument}.txt"')
        (tmp_path / "course.toml").write_text("\n".join(lines))
        return after(subject_of("HW1", {"main.py": source}, budget=0, course=tmp_path / "course.toml"), "wrong-result")

    return make


def patch(runner, old, new, kind=GUESS):
    (module,) = runner.modules
    line = module.text[: module.text.index(old)].count("\n") + 1
    splices = line_splices(module.text, planted(module.text, old, new))
    return patch_of(runner, (Edit(module.path, splices, kind, (line,)),))


def test_a_test_that_is_switched_off_and_an_argument_that_is_dropped_are_evasions(given):
    runner = Runner(given(CLAMP, {3: 3, 6: 5, 9: 5}))
    inputs = gather(runner).known
    assert not evasion(runner, patch(runner, "most + 1", "most"), inputs)
    assert "한쪽으로만" in evasion(runner, patch(runner, "most + 1", "most + 100"), inputs)
    assert "한쪽으로만" in evasion(runner, patch(runner, "most + 1", "most - 100"), inputs)
    assert "`most`" in evasion(
        runner, patch(runner, "most + 1:\n        value = most", "5:\n        value = 5"), inputs
    )
    # Where the test went only one way before, these inputs say nothing against the edit.
    assert not evasion(runner, patch(runner, "> most + 1", "< most"), inputs[:1])


def test_the_verifier_refuses_an_evasion_and_an_unlikely_edit_that_cures_one_short_answer(given):
    runner = Runner(given(CLAMP, {3: 3, 6: 5, 9: 5}))
    repair = repairing.Repair(runner, gather(runner))
    assert repair.examine(patch(runner, "most + 1", "most", Kind("", 0.35))).status == "verified"
    assert not repair.examine(patch(runner, "most + 1", "most - 0"))
    assert beats_chance(runner, patch(runner, "most + 1", "most - 0", IDIOM).edits)
    assert not repair.examine(patch(runner, "most + 1:\n        value = most", "5:\n        value = 5", IDIOM))


@pytest.mark.parametrize(
    ("cases", "is_named", "is_enough"),
    [
        ({3: 3, 6: 5}, True, False),
        ({3: 3, 6: 5, 9: 4}, True, True),
        ({3: 3, 6: 5, 9: 4}, False, False),
        ({1: 1, 2: 2, 3: 3, 6: 5, 9: 4}, False, True),
    ],
)
def test_a_guard_needs_more_evidence_from_very_few_cases(given, cases, is_named, is_enough):
    runner = Runner(given(CLAMP, cases))
    guard = patch(runner, "most + 1", "most", Kind("", 0.5, named=is_named, skips=True))
    assert beats_chance(runner, guard.edits) == is_enough


def test_no_line_is_named_where_the_given_cases_fit_two_places_alike(given):
    source = "import sys\nbase = 3\n\nunit = 7\n\nprint(int(sys.argv[1]) * unit + base)\n"
    assert not diagnose(given(source, {1: 11})).causes
    (cause,) = diagnose(given(source.replace("int(sys.argv[1]) * unit", "unit * unit"), {1: 67})).causes
    assert cause.line == 4


def test_a_repair_that_leaves_a_line_nothing_to_do_gives_way_to_one_that_does_not(given):
    source = (
        "import sys\n"
        "def least_divisor(n):\n"
        "    for i in range(2, n):\n"
        "        if n % i == 0:\n"
        "            return i\n"
        "    return 0\n"
        "print(least_divisor(int(sys.argv[1])))\n"
    )
    (cause,) = diagnose(given(source, {5: 5, 7: 7, 9: 3, 11: 11})).causes
    assert cause.line == 6 and "+    return n" in cause.fix.diff


def test_a_patch_may_not_lead_a_run_past_a_line_that_a_rule_found_faulty(given, monkeypatch):
    source = "import sys\nn = int(sys.argv[1])\nif n > 5:\n    n = int('n')\nprint(n)\n"
    runner = Runner(given(source, {3: 3, 6: 6, 9: 9}))
    inputs, past, mend = gather(runner).known, patch(runner, "n > 5", "n > 6"), patch(runner, "'n'", "n")
    assert not evasion(runner, past, inputs)
    monkeypatch.setattr("rules.repair.evasion.proven_lines", lambda _: {("main.py", 4)})
    assert "실행되지 않게" in evasion(runner, past, inputs) and not evasion(runner, mend, inputs)


def test_a_guess_is_refused_if_it_only_changes_the_wrong_result_of_an_input_beyond_the_handout(given):
    runner = Runner(given(CLAMP.replace("most + 1", "most + 4"), {3: 3, 6: 5, 7: 5, 20: 4}))
    *known, extra = gather(runner).known
    assert not moves_an_error(runner, patch(runner, "most + 4", "most").edits, known, [extra])
    old, new = "most + 4:\n        value = most", "most:\n        value = most + value // 20"
    assert moves_an_error(runner, patch(runner, old, new).edits, known, [extra])
    assert not moves_an_error(runner, patch(runner, old, new, IDIOM).edits, known, [extra])


def test_screening_goes_on_in_forks_once_a_shared_process_has_broken_by_itself(given):
    runner = Runner(given(CLAMP, {3: 3, 6: 5}))
    mend, lab, shared = patch(runner, "most + 1", "most").edits, runner.subject.lab, []
    inputs, run_small = gather(runner).known, lab.run_small

    def breaking(experiment, limit):
        run = run_small(experiment, limit)
        if experiment.patch and "warm_reuse" in experiment.instruments:
            shared.append(experiment)
            return replace(run, ending="crashed", stdout="")
        return run

    lab.run_small = breaking
    assert all(runner.passes(example, mend, short_limit=True) for example in inputs)
    assert len(shared) == 1


def test_a_flaw_of_format_counts_on_an_input_that_was_free_of_it(subject_of):
    source = planted(DBSCAN, "clusters[:n]", "clusters[: n + len(points) % 2]")
    runner = Runner(subject_of("A3", {"clustering.py": source}, budget=0))
    inputs = [Example(runner.subject.task.small_case(seed), "generated") for seed in range(24)]
    assert any(runner.trial(example).verdict.format_flaws for example in inputs)
    everything = patch(runner, "n + len(points) % 2", "n + 99").edits
    assert all(runner.is_right(example, runner.trial(example, everything)) for example in inputs)
    assert runner.failing(inputs, everything)


def test_a_partial_patch_needs_a_reason_and_no_patch_may_break_a_contract(subject_of, monkeypatch):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    runner = Runner(subject_of("A1", {"apriori.py": source}, budget=0))
    inputs = gather(runner)
    monkeypatch.setattr("rules.repair.luck.broken_lines", lambda *_: [])
    mend = patch(runner, "= 90 *", "= 100 *")
    (edit,) = mend.edits
    lucky = (replace(edit, kind=replace(IDIOM, often_lucky=True)),)
    assert ends_a_failure(runner, lucky, inputs.known) and ends_a_failure(runner, mend.edits, inputs.known)
    # A guess that leaves another fault on more than a very few inputs is not believed.
    monkeypatch.setattr("rules.repair.luck._MOST_LEFT", -1)
    assert ends_a_failure(runner, lucky, inputs.known) and not ends_a_failure(runner, mend.edits, inputs.known)
    assert repairing.Repair(runner, inputs).examine(mend)
    with monkeypatch.context() as beside:
        beside.setattr("rules.repair.luck.broken_lines", lambda *_: [(edit.path, edit.lines[0] - 1)])
        assert _leaves_own_line_wrong(runner, (), inputs.known) is False
        half = patch(runner, "= 90 *", "= 95 *").edits
        assert _leaves_own_line_wrong(runner, half, inputs.known)
    monkeypatch.setattr(repairing, "objection", lambda *_: "가지치기를 하지 않는다.")
    assert not repairing.Repair(runner, inputs).examine(mend)


def test_no_further_guess_is_believed_once_only_a_score_has_refuted_one(subject_of, monkeypatch):
    source = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    runner = Runner(subject_of("A1", {"apriori.py": source}, budget=0))
    repair = repairing.Repair(runner, gather(runner))
    monkeypatch.setattr("rules.repair.luck.broken_lines", lambda *_: [])
    with monkeypatch.context() as scored:
        fall = Comparison("course", "worse", False, after=SimpleNamespace(quality="weak"))
        scored.setattr(repair, "_on_required", lambda *_: [fall])
        assert not repair.examine(patch(runner, "= 90 *", "= 100 *"))
    assert not repair.examine(patch(runner, "= 90 *", "= 100 *"))
    assert repair.examine(patch(runner, "= 90 *", "= 100 *", IDIOM))


def test_a_copied_mistake_is_mended_in_every_copy(given):
    test = "    return int(sys.argv[1]) / 100 * 100 >= 29\n\n\n"
    source = f"import sys\n\n\ndef first():\n{test}def second():\n{test}print(second() and first() or second())\n"
    patched = diagnose(given(source, {28: False, 29: True, 30: True})).patch["main.py"]
    assert patched.count(b"round(") == 2
