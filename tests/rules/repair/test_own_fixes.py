from dataclasses import replace

from rules.observation import Observation
from rules.repair.fix_effects import attach_patches
from rules.repair.own_fixes import try_own_fixes
from tests.support.options import after
from tests.support.programs import APRIORI, planted

READ = "    counts = frequent_itemsets(transactions, min_support)\n"
HARMLESS = planted(APRIORI, READ, "    names = list(sys.argv)\n    sorted(names)\n    print(len(names))\n" + READ)


def charging(subject_of, source, rule="discarded-result", **fields):
    subject = subject_of("A1", {"apriori.py": source}, budget=0)
    (found,) = subject.found(rule)
    return replace(subject, findings={found.id: replace(found, **{"severity": "major", "basis": "read", **fields})})


def test_a_fix_that_changes_nothing_clears_its_finding_without_any_budget(subject_of):
    seen, found = try_own_fixes(charging(subject_of, HARMLESS))
    assert (seen.kind, seen.case, seen.verdict) == ("effect", found.id, "passed")
    assert (found.severity, found.fix.status) == ("note", "no-effect")


def test_advice_that_breaks_the_program_is_never_given(subject_of):
    sliced = "    kept = [1, 2, 0]\n    sorted(kept)\n    min_support //= kept[0]\n"
    subject = charging(subject_of, planted(APRIORI, READ, sliced + READ))
    seen, found = try_own_fixes(subject)
    assert (seen.verdict, found.severity, found.fix.status, found.fix.diff) == ("passed", "note", "harmful", "")
    assert "ZeroDivisionError" in found.fix.effect and found.evidence
    assert found.remedy != next(subject.found("discarded-result")).remedy
    assert list(attach_patches(subject.project, [found])) == []


def test_no_run_can_tell_of_a_line_that_never_ran(subject_of):
    unused = "def spare(names):\n    names = list(names)\n    sorted(names)\n    return names\n\n\n"
    assert list(try_own_fixes(charging(subject_of, unused + APRIORI))) == []


def test_a_suspicion_is_not_tried(subject_of):
    assert list(try_own_fixes(charging(subject_of, HARMLESS, basis="suspected"))) == []


def test_a_fix_names_the_failed_observations_that_it_cures(subject_of):
    source = planted(APRIORI, "support = 100 * counts", "support = 0\n                    suport = 100 * counts")
    subject = charging(subject_of, source, "lost-assignment")
    failed = [Observation(assignment="A1", kind="course", case=t.case.id, verdict="failed") for t in subject.required]
    (seen,) = try_own_fixes(replace(subject, observations={each.id: each for each in failed}))
    assert seen.verdict == "failed" and {each.id for each in failed} <= set(seen.cures)


def test_a_fix_that_changes_only_the_text_raises_no_price_and_may_be_a_flaw_of_format(subject_of):
    loop = "        for itemset in sorted(counts, key=sorted):\n"
    unsorted = "        order = list(counts)[::-1]\n        sorted(order, key=sorted)\n        for itemset in order:\n"
    assert list(try_own_fixes(charging(subject_of, planted(APRIORI, loop, unsorted)))) == []
    spaced = planted(
        APRIORI, '    return "{" + ",".join(', '    comma = ", "\n    comma.strip()\n    return "{" + comma.join('
    )
    (seen,) = try_own_fixes(after(charging(subject_of, spaced), "output-format"))
    assert (seen.verdict, seen.cures) == ("failed", ("A1/form/output-format",))
