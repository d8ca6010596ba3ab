import pytest

from rules.rule import all_rules
from tests.support.options import COMMITTEE, MISSPELT, with_option
from tests.support.programs import TREE, planted

STOP = "    if len(counts) == 1 or not attributes:\n"
BEST = "    rest = [attribute"
MODE = '"--mode", choices=["full", "quick"], default="full"'


def examined(rule, subject_of, source, **files):
    subject = subject_of("A2", {"dt.py": source, **files})
    return subject, list(all_rules()[rule].examine(subject))


def test_a_misspelt_name_kills_a_documented_option(subject_of):
    subject, (found,) = examined("dead-option", subject_of, MISSPELT, **{"README.md": "Run `dt.py --trees 9` to vote."})
    assert (found.key, found.severity, found.proposed) == ("--trees", "major", True)
    assert subject.findings[found.cause].rule == "lost-assignment"
    assert "Committee.fit" in found.detail
    assert "README.md" in [place.path for place in found.related]


def test_a_limit_that_does_not_bind_is_not_dead(subject_of):
    source = with_option(
        '"--most", type=int, default=0', STOP, STOP.replace(":", " or len(attributes) > 90 + args.most:")
    )
    assert examined("dead-option", subject_of, source)[1] == []


def test_a_choice_without_a_branch_is_dead(subject_of):
    declaration = '"--mode", choices=["full", "loud", "quick"], default="full"'
    source = with_option(
        declaration,
        "    learner = Single()\n",
        '    learner = Single()\n    if args.mode == "loud":\n        print("start")\n',
    )
    (found,) = examined("dead-option", subject_of, source)[1]
    assert "--mode quick" in found.title


def test_a_choice_that_collapses_to_the_majority(subject_of):
    source = with_option(MODE, STOP, STOP.replace(":", ' or args.mode == "quick":'))
    (found,) = examined("baseline-collapse", subject_of, source)[1]
    assert (found.key, found.scope, found.proposed) == ("--mode quick", "extra", True)


def test_a_dear_case_is_not_run_under_an_option_that_changes_nothing(subject_of, monkeypatch):
    monkeypatch.setattr("rules.checks.runs.baseline_collapse._CHEAP_SHARE", 0)
    subject, tried = subject_of("A2", {"dt.py": with_option(MODE, STOP, STOP)}), []
    spend = subject.lab.spend
    monkeypatch.setattr(subject.lab, "spend", lambda wanted, *rest: tried.append(wanted.case) or spend(wanted, *rest))
    assert not list(all_rules()["baseline-collapse"].examine(subject))
    assert tried and all(case == subject.tiny.case for case in tried)


def test_a_program_that_always_answers_the_majority(subject_of):
    (found,) = all_rules()["baseline-collapse"].observe(
        subject_of("A2", {"dt.py": planted(TREE, STOP, "    if attributes:\n")})
    )
    assert (found.key, found.scope, found.proposed) == ("default", "result", False)


@pytest.mark.parametrize(
    ("action", "crashes"), [("len(None)", 1), ("raise NotImplementedError", 0), ("import gpu9", 0)]
)
def test_only_an_unintended_crash_counts(subject_of, action, crashes):
    source = with_option(MODE, BEST, f'    if args.mode == "quick":\n        {action}\n{BEST}')
    found = examined("option-crash", subject_of, source)[1]
    assert [source.splitlines()[finding.line - 1].strip() for finding in found] == [action] * crashes


@pytest.mark.parametrize(
    ("measure", "count"), [("entropy(rows) - information_gain(rows, best)", 1), ("information_gain(rows, best)", 0)]
)
def test_a_minimum_gain_must_act_on_gain(subject_of, measure, count):
    stop = f"    if {measure} < args.min_gain:\n        attributes = [best]\n{BEST}"
    source = with_option('"--min-gain", type=float, default=0.0', BEST, stop)
    found = examined("threshold-meaning", subject_of, source)[1]
    assert ["args.min_gain" in source.splitlines()[finding.line - 1] for finding in found] == [True] * count


def test_a_minimum_gain_may_be_a_constant(subject_of):
    stop = f"    if entropy(rows) - information_gain(rows, best) < MIN_GAIN:\n        attributes = [best]\n{BEST}"
    (found,) = examined("threshold-meaning", subject_of, "MIN_GAIN = 0.01\n" + planted(TREE, BEST, stop))[1]
    assert found.key == "MIN_GAIN"


def test_working_options_are_left_alone(subject_of):
    subject = subject_of("A2", {"dt.py": COMMITTEE})
    rules = ("baseline-collapse", "dead-option", "option-crash", "threshold-meaning")
    assert [found for rule in rules for found in all_rules()[rule].examine(subject)] == []
