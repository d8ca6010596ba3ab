from dataclasses import replace

import pytest

from rules.diagnosis.diagnose import diagnose
from rules.diagnosis.resolver import resolve, with_causes
from rules.diagnosis.unexplained import _at_the_recursion
from rules.experiments.symptom import at_error
from rules.finding import Finding, Link, Skip
from rules.repair import examples, repairing
from rules.repair.candidates import Candidates
from rules.repair.diffs import apply_diff, git_diff
from rules.repair.runner import Example, Runner
from tests.support.options import after
from tests.support.programs import APRIORI, DBSCAN, TREE, planted

THRESHOLD = "count * 100 >= min_support * len(transactions)"


@pytest.fixture(autouse=True)
def few_fresh_inputs(monkeypatch):
    monkeypatch.setattr(examples, "FRESH_INPUTS", 12)


def diagnosed(subject):
    """The diagnosis, and the failures and causes as they stand after it."""
    subject = after(subject, "run-failure", "wrong-result", "edge-crash", "edge-wrong")
    diagnosis = diagnose(subject)
    found = {**subject.findings, **{r.id: r for r in diagnosis.results if isinstance(r, Finding)}}
    faults = resolve(list(found.values()), [r for r in diagnosis.results if isinstance(r, Link)])
    rules = ("located-fault", "wrong-step", "run-failure", "wrong-result", "edge-crash", "edge-wrong")
    return diagnosis, [finding for finding in with_causes(found.values(), faults) if finding.rule in rules]


def line_of(source, finding):
    return source.splitlines()[finding.line - 1].strip()


def test_nothing_is_run_for_a_right_program(subject_of):
    subject = after(subject_of("A1", {"apriori.py": APRIORI}, budget=0), "edge-crash", "edge-wrong")
    subject.lab.run = subject.lab.run_small = lambda *_: pytest.fail("a run was made")
    assert not diagnose(subject).results


def test_one_slip_behind_many_symptoms_is_one_cause_with_a_small_input_and_a_patch(subject_of):
    source = planted(DBSCAN, "for line in source if", "for line in list(source)[1:] if")
    diagnosis, findings = diagnosed(subject_of("A3", {"clustering.py": source}, budget=0))
    (cause,) = diagnosis.causes
    assert "list(source)[1:]" in line_of(source, cause)
    symptoms = [finding for finding in findings if finding is not cause]
    assert len(symptoms) > 1 and {finding.cause for finding in symptoms} == {cause.id}
    assert cause.fix.status == "verified" and "새 입력 12개" in cause.fix.effect
    assert apply_diff({"clustering.py": source.encode()}, cause.fix.diff)[0] == diagnosis.patch
    shown = cause.counterexample
    assert len(shown.inputs[0][1].splitlines()) <= 12 and shown.expected != shown.actual


def test_a_fault_that_a_crash_had_masked_is_found_too(subject_of):
    source = planted(APRIORI, THRESHOLD, "count >= int(min_support * len(transactions) / 100)")
    source = planted(source, "float(sys.argv[1])", "sys.argv[1]")
    diagnosis, findings = diagnosed(subject_of("A1", {"apriori.py": source}, budget=0))
    lines = sorted(line_of(source, cause).split(" ")[0] for cause in diagnosis.causes)
    assert lines == ["if", "min_support"]
    assert all(finding.cause for finding in findings if finding.rule != "located-fault")


def test_a_missing_base_case_gets_a_majority_leaf(subject_of):
    source = planted(TREE, " or not attributes", "")
    (cause,) = diagnosed(subject_of("A2", {"dt.py": source}, budget=0))[0].causes
    assert "가장 많은 값" in cause.reason or "멈추는 조건" in cause.reason
    assert cause.counterexample.error.startswith("ValueError")


def test_a_stop_test_that_the_patch_widens_is_the_place_of_an_endless_recursion(subject_of):
    body = TREE[TREE.index("    if len(counts) == 1 or") : TREE.index("def classify")]
    branches = """\
    if len(counts) == 1:
        best, children = None, {}
    else:
        best = max(attributes, key=lambda each: (len(split(rows, each)) > 1, information_gain(rows, each)))
        children = {value: grow(part, attributes) for value, part in split(rows, best).items()}
    return majority, best, children


"""
    source = planted(planted(TREE, body, branches), "def main():", "sys.setrecursionlimit(80)\ndef main():")
    (cause,) = diagnosed(subject_of("A2", {"dt.py": source}, budget=0))[0].causes
    assert line_of(source, cause) == "if len(counts) == 1:"
    assert ["best = max(" in line_of(source, place) for place in cause.related] == [True]


def test_guards_are_not_stacked_round_a_value_that_was_never_stored(subject_of):
    source = planted(TREE, "parts = {}", "parts, sizes = {}, {}")
    source = planted(
        source,
        "        parts.setdefault",
        "        sizes[row[0]] += 1\n        sizes[row[1]] += 1\n        parts.setdefault",
    )
    runner = Runner(subject_of("A2", {"dt.py": source}, budget=0))
    target = Example(runner.subject.tiny.case, "probe")
    candidates = Candidates(runner, [target], [])
    first = next(edit for _, edit in candidates.ranked(target, ()) if edit.kind.guard)
    further = [edit for _, edit in candidates.ranked(target, (first,))]
    assert further and not any(edit.kind.guard for edit in further)


def test_a_guard_that_ends_a_crash_but_spoils_the_format_gives_way_to_the_real_fix(subject_of):
    source = planted(
        TREE,
        "        for row in test:\n",
        "        names = []\n"
        "        for name in header[:-1]:\n"
        "            names.extend(name)\n"
        "        for row in test:\n"
        "            record = dict(zip(header, row))\n"
        "            cells = [record[name] for name in names]\n",
    )
    source = planted(source, "join(row + [", "join(cells[: len(row)] + [")
    (cause,) = diagnosed(subject_of("A2", {"dt.py": source}, budget=0))[0].causes
    assert line_of(source, cause) == "names.extend(name)"


def test_a_reduced_input_still_crashes_as_the_probe_in_the_title_does(subject_of, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    check = "    if header[-1] == 'verdict':\n        raise KeyError('long' if len(test) > 10 else 'short')\n"
    source = planted(TREE, "    tree = grow(", f"{check}    tree = grow(")
    (crash,) = diagnosed(subject_of("A2", {"dt.py": source}, budget=0))[1]
    assert crash.counterexample.error == "KeyError: 'long'" and not crash.counterexample.source


def test_without_a_search_a_variant_names_the_mistake_and_nothing_else_is_assumed(subject_of, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    strict = planted(APRIORI, THRESHOLD, THRESHOLD.replace(">=", ">"))
    subject = subject_of("A1", {"apriori.py": strict}, budget=0)
    diagnosis, findings = diagnosed(subject)
    mistakes = {variant.mistake: variant.remedy for variant in subject.task.variants()}
    assert not diagnosis.patch and sum(finding.cause is None for finding in findings) == 1
    assert all(finding.remedy.endswith(mistakes[finding.reason]) for finding in findings)
    assert all("count * 100 >" in line_of(strict, finding) for finding in findings)
    odd = planted(APRIORI, "confidence = 100 *", "confidence = 90 *")
    _, findings = diagnosed(subject_of("A1", {"apriori.py": odd}, budget=0))
    assert findings and all("원인은 찾지 못했다" in f.detail and not f.remedy and not f.reason for f in findings)
    assert all(finding.line is None for finding in findings)


def test_the_tas_patch_is_verified_before_it_is_believed(subject_of, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    source = planted(APRIORI, "100 * counts[itemset] / counts[left]", "50.0")
    subject = subject_of("A1", {"apriori.py": source}, budget=0)

    def supplying(text):
        diff = git_diff({"apriori.py": source.encode()}, {"apriori.py": text.encode()})
        return diagnosed(replace(subject, supplied_patch=diff))

    diagnosis, findings = supplying(APRIORI)
    (cause,) = diagnosis.causes
    assert line_of(source, cause) == "confidence = 50.0"
    assert {finding.cause for finding in findings} == {None, cause.id}
    # Dividing by a little more is right to two places on many inputs, and not on all.
    diagnosis, _ = supplying(planted(APRIORI, "/ counts[left]", "/ (counts[left] + 0.0001)"))
    assert not diagnosis.patch and diagnosis.results[0].fix.status == "partial"
    assert "여전히 통과하지 못한다" in diagnosis.results[0].fix.effect
    diagnosis, _ = supplying(planted(source, "50.0", "60.0"))
    assert not diagnosis.patch and isinstance(diagnosis.results[0], Skip)


def test_without_a_generator_some_cases_are_held_back_and_the_patch_says_so(subject_of, tmp_path):
    lines = ['name = "합"', "[[assignments]]", 'id = "HW1"', 'title = "합"', 'names = ["total"]']
    for number in range(8):
        (tmp_path / f"{number}.txt").write_text(f"{sum(range(number + 1))}\n")
        lines += ["[[assignments.cases]]", f'id = "n{number}"', f'args = ["{number}"]', f'answers."-" = "{number}.txt"']
    (tmp_path / "course.toml").write_text("\n".join(lines))
    source = "import sys\nlast = int(sys.argv[1])\nprint(sum(range(last)))\n"
    diagnosis, _ = diagnosed(subject_of("HW1", {"total.py": source}, budget=0, course=tmp_path / "course.toml"))
    (cause,) = diagnosis.causes
    assert b"range(last + 1)" in diagnosis.patch["total.py"]
    assert "남겨 둔 2개" in cause.fix.effect


def test_a_dear_case_that_was_right_is_not_run_again_and_is_not_said_to_pass(subject_of):
    source = planted(TREE, " or not attributes", "")
    subject = subject_of("A2", {"dt.py": source}, budget=0)
    right = subject_of("A2", {"dt.py": TREE}, budget=0).required
    dear = tuple(replace(trial, run=replace(trial.run, cpu=5)) for trial in right)
    patched, run = [], subject.lab.run
    subject.lab.run = lambda each, limit=None: patched.append(each.patch and each.case.id) or run(each, limit)
    (cause,) = diagnosed(replace(subject, required=dear))[0].causes
    assert [trial.case.id in patched for trial in dear] == [True, False]
    assert cause.fix.status == "verified" and "필수 케이스" not in cause.fix.effect


@pytest.mark.parametrize("setting", ["", "sys.setrecursionlimit(60)\n"])
def test_an_overflow_names_a_limit_that_the_program_sets_and_no_chance_callers(subject_of, setting):
    deep = "def leaf():\n    return 0\n\ndef down(n):\n    leaf()\n    return down(n + 1)\n\ndown(0)\n"
    source = f"import sys\n{setting}{deep}"
    runner = Runner(subject_of("A3", {"clustering.py": source}, budget=0))
    crash = runner.subject.finding("edge-crash", title="오류", severity="major", detail="")
    placed = _at_the_recursion(runner, at_error(crash, runner.subject.tiny.run), runner.subject.tiny)
    assert line_of(source, placed) == "return down(n + 1)" and not placed.related
    assert ("`clustering.py:2`" in placed.remedy) == bool(setting) and "반복문" in placed.remedy


def two_faults(subject_of, tmp_path):
    """The course's case fails only by the second line, and most generated inputs fail by the third."""
    right = "n = int(input().split()[0])\nprint(n >= 7)\nprint(n / 2 if n < 5 else 0)\n"
    (tmp_path / "right.py").write_text(right)
    (tmp_path / "make.py").write_text("import sys\nprint(int(sys.argv[1]) % 9, sys.argv[1])\n")
    (tmp_path / "in.txt").write_text("07\n")
    lines = ['name = "수"', "[[assignments]]", 'id = "HW1"', 'title = "수"', 'names = ["half"]']
    lines += ['reference = ["python3", "-S", "right.py"]', 'generator = ["python3", "-S", "make.py"]']
    lines += ["[[assignments.cases]]", 'id = "c1"', 'inputs."-" = "in.txt"']
    (tmp_path / "course.toml").write_text("\n".join(lines))
    source = planted(planted(right, ">=", ">"), "n / 2", "n // 2")
    diagnosis, findings = diagnosed(subject_of("HW1", {"half.py": source}, budget=0, course=tmp_path / "course.toml"))
    return diagnosis, next(finding for finding in findings if finding.rule == "wrong-result")


def test_a_failure_goes_to_the_edit_without_which_its_own_case_still_fails(subject_of, tmp_path):
    diagnosis, wrong = two_faults(subject_of, tmp_path)
    lines = {cause.id: cause.line for cause in diagnosis.causes}
    assert sorted(lines.values()) == [2, 3] and lines[wrong.cause] == 2
    assert all(cause.title == cause.reason.removesuffix(".") for cause in diagnosis.causes)


def test_without_a_cause_a_short_case_is_not_replaced_by_an_input_of_another_fault(subject_of, tmp_path, monkeypatch):
    monkeypatch.setattr(repairing, "_HEAVIEST", 0)
    assert two_faults(subject_of, tmp_path)[1].counterexample.inputs == (("-", "07\n"),)
