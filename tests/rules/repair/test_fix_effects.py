from dataclasses import replace

from rules.finding import Link, Skip, Withdrawal
from rules.repair.fix_effects import attach_patches, verify_fixes
from tests.support.options import MISSPELT, after
from tests.support.programs import APRIORI, planted

READ = "    counts = frequent_itemsets(transactions, min_support)\n"
HARMLESS = planted(APRIORI, READ, "    names = list(sys.argv)\n    sorted(names)\n    print(len(names))\n" + READ)


def outcome(subject, rule):
    """What verification says of the finding of one rule, and everything that it yields."""
    results = list(verify_fixes(subject))
    return next(result for result in results if getattr(result, "rule", None) == rule), results


def suspecting(subject, rule):
    (found,) = subject.found(rule)
    return replace(subject, findings={**subject.findings, found.id: replace(found, basis="suspected")})


def test_the_patch_brings_a_dead_option_back(subject_of):
    typo, _ = outcome(after(subject_of("A2", {"dt.py": MISSPELT}), "dead-option"), "lost-assignment")
    assert (typo.fix.status, typo.basis, typo.proposed) == ("verified", "proven", False)
    assert "--trees 5" in typo.fix.effect
    assert "+        learner = Committee" in typo.fix.diff


def test_a_patch_that_breaks_the_option_is_not_verified(subject_of):
    source = planted(MISSPELT, "self.size = size", "self.size = None")
    typo, _ = outcome(after(subject_of("A2", {"dt.py": source}), "dead-option"), "lost-assignment")
    assert (typo.fix.status, typo.basis) == ("harmful", "read")
    assert "TypeError" in typo.fix.effect


def test_a_cure_promotes_a_suspicion_and_explains_the_wrong_result(subject_of):
    source = planted(APRIORI, "support = 100 * counts", "support = 0\n                    suport = 100 * counts")
    subject = suspecting(after(subject_of("A1", {"apriori.py": source}), "wrong-result"), "lost-assignment")
    typo, results = outcome(subject, "lost-assignment")
    assert (typo.fix.status, typo.basis, typo.proposed) == ("verified", "proven", True)
    assert Link(next(subject.found("wrong-result")).id, typo.id, "cured") in results


def test_no_measurable_effect_is_said_and_withdraws_only_a_suspicion(subject_of):
    subject = subject_of("A1", {"apriori.py": HARMLESS})
    found, _ = outcome(subject, "discarded-result")
    assert (found.fix.status, found.basis) == ("no-effect", "read")
    (result,) = verify_fixes(suspecting(subject, "discarded-result"))
    assert result == Withdrawal(found.id, "`support5` 케이스에서는 고친 뒤에도 판정과 점수가 같다(규칙 수 912).")


def test_sorting_is_verified_under_two_hash_seeds(subject_of):
    source = planted(planted(APRIORI, "int(item) for", "item for"), "in sorted(itemset)) +", "in itemset) +")
    assert outcome(subject_of("A1", {"apriori.py": source}), "set-order")[0].fix.status == "verified"


def test_appending_is_verified_over_the_last_runs_output(subject_of):
    subject = subject_of("A1", {"apriori.py": planted(APRIORI, '"w"', '"a"')})
    assert outcome(subject, "append-output")[0].fix.status == "verified"


def test_without_a_budget_a_fix_is_shown_as_not_run(subject_of):
    subject = subject_of("A1", {"apriori.py": HARMLESS}, budget=0)
    assert [type(result) for result in verify_fixes(subject)] == [Skip]
    (patched,) = attach_patches(subject.project, subject.found("discarded-result"))
    assert patched.fix.status == "not-run"
