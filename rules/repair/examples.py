"""The inputs of a diagnosis: those that the search may see, and fresh ones that are kept for the verifier."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from reference_impls.common.abilities import Generative
from reference_impls.common.task import Case, Task
from rules.experiments.probing import FRACTIONAL_EPS, GENERATED, batch, probing
from rules.experiments.symptom import failures
from rules.finding import Finding
from rules.lab import Experiment
from rules.repair.candidates import proven_lines
from rules.repair.runner import CPU_FOR, Example, Runner
from rules.subject import Subject, Trial

FRESH_INPUTS = 100
_FRESH_SEEDS = range(1000, 1400)
_LEAST_GENERATED, _USUAL_GENERATED, _MOST_GENERATED = 4, 24, 100
_CLEAN_WORK, _FAULTY_WORK = 60, 250  # for generated inputs, before and after anything has failed
_MOST_HANGS = 2
SLOWEST_COURSE_CASE = 10.0  # CPU seconds
_HELD_BACK_EVERY, _LEAST_TO_HOLD_BACK = 4, 8


@dataclass
class Examples:
    """`known` must all pass under a patch. `extras` need only keep passing if they did."""

    known: list[Example] = field(default_factory=list)
    extras: list[Example] = field(default_factory=list)
    held_back: list[Example] = field(default_factory=list)  # given cases, for a task that can generate none
    shown_by: dict[str, list[Trial]] = field(default_factory=dict)  # the failing trials of each finding

    def fresh(self, task: Task) -> Iterator[Example]:
        """Yield inputs that differ from all known ones and from each other. A generator may have only a few."""
        if not isinstance(task, Generative):
            return (example for example in self.held_back if example not in self.known)
        return islice(self._drawn(task), FRESH_INPUTS)

    def _drawn(self, task: Generative) -> Iterator[Example]:
        seen = {_content(example.case) for example in (*self.known, *self.extras)}
        for case in map(task.small_case, _FRESH_SEEDS):
            if _content(case) not in seen:
                seen.add(_content(case))
                yield Example(case, "generated")

    def find(self, case: Case) -> Example | None:
        return next((example for example in (*self.known, *self.extras, *self.held_back) if example.case == case), None)


def gather(runner: Runner) -> Examples:
    """Collect the inputs that have been run so far, and test the program against the reference on generated ones."""
    subject, examples = runner.subject, Examples()
    if subject.marking.several_answers:  # a patch that leads to the kit's answer may only change a valid choice
        return examples
    examples.shown_by = {finding.id: trials for finding in failures(subject) if (trials := _shown(subject, finding))}
    if isinstance(subject.task, Generative):
        tiny = Example(subject.tiny.case, "probe")
        examples.known.append(tiny)
        if runner.always_hangs:  # every further input would use up its whole limit
            return examples
    else:
        _take_given(subject, examples)
        tiny = min(examples.known, key=lambda example: example.case.size, default=Example(subject.tiny.case, "course"))
    for probed in subject.derived(probing):
        if probed.probe.case.id != FRACTIONAL_EPS and not examples.find(probed.probe.case):
            group = examples.known if probed.probe.asked else examples.extras
            group.append(Example(probed.probe.case, "probe" if probed.probe.asked else "extra"))
    course = [trial.case for trial in subject.required]
    largest = max((example.case.size for example in examples.known), default=0)
    for trial in (trial for trials in examples.shown_by.values() for trial in trials):
        if trial.case not in course and trial.case.size <= largest and not examples.find(trial.case):
            examples.known.append(Example(trial.case, "probe", strict=True))
    can_generate = subject.tiny.run.ending not in ("timed-out", "build-failed")
    if not examples.shown_by and not (can_generate and _is_in_doubt(subject)):
        return examples
    runner.trial(tiny)
    if not runner.is_slow:
        runner.trail(tiny)
    if can_generate and isinstance(subject.task, Generative):
        _generate(runner, subject.task, examples)
        _stand_in_for_private_inputs(runner, examples)
    return examples


def _is_in_doubt(subject: Subject) -> bool:
    """For a program with no public failure: say whether the first pass gave a reason to try further inputs.

    Without one nothing is run, so a right program costs nothing.
    """
    if not isinstance(subject.task, Generative):
        return False
    outcomes = {probed.outcome for probed in subject.derived(batch)}
    return outcomes != {"passed"} or bool(subject.supplied_patch or proven_lines(subject))


def _stand_in_for_private_inputs(runner: Runner, examples: Examples) -> None:
    """A failure on privately seeded inputs cites no run, so public inputs that fail as it did show it instead."""
    failing = runner.failing(example for example in examples.known if example.origin == "generated")
    for finding in runner.subject.found("edge-wrong", "edge-crash"):
        alike = [trial for trial in map(runner.trial, failing) if trial.run.ok == (finding.rule == "edge-wrong")]
        if finding.key == GENERATED and not finding.evidence and alike:
            examples.shown_by[finding.id] = alike


def _content(case: Case) -> object:
    return case.args, tuple(case.inputs.values())


def _shown(subject: Subject, finding: Finding) -> list[Trial]:
    """Return the failing runs that a finding cites, of the program as it was handed in and with its defaults."""
    runs = (subject.lab.recall(evidence.run) for evidence in finding.evidence)
    trials = (subject.judged(run) for run in runs if run and run.experiment == Experiment(run.experiment.case))
    failing = [trial for trial in trials if not trial.is_right]
    # What rests on the budget must not steer the search, which is the same at any budget.
    return [] if finding.proposed else [trial for trial in failing if trial.case.id != FRACTIONAL_EPS]


def _take_given(subject: Subject, examples: Examples) -> None:
    """Keep every fourth case from the search, if there are enough and that leaves it a failure to work on."""
    quick = [trial for trial in subject.required if trial.run.cpu <= SLOWEST_COURSE_CASE or not trial.run.ok]
    hanging = [trial for trial in quick if trial.run.ending == "timed-out"]
    quick = [trial for trial in quick if trial not in hanging[_MOST_HANGS:]]
    given = [Example(trial.case, "course", strict=True) for trial in quick]
    held = given[_HELD_BACK_EVERY - 1 :: _HELD_BACK_EVERY] if len(given) >= _LEAST_TO_HOLD_BACK else []
    wrong = [example for example, trial in zip(given, quick, strict=True) if not trial.is_right]
    if all(example in held for example in wrong):
        held = [example for example in held if example not in wrong]
    examples.known += [example for example in given if example not in held]
    # A patch ends quickly on the other cases that hang, or it is no repair.
    examples.held_back = held + [Example(trial.case, "course", strict=True) for trial in hanging[_MOST_HANGS:]]


def _generate(runner: Runner, task: Generative, examples: Examples) -> None:
    """A slow program gets fewer inputs. One that fails only on a large case gets more, and then that case itself."""
    started = runner.work
    runner.allow(CPU_FOR["gathering"])
    shown = (trial for trials in examples.shown_by.values() for trial in trials)
    wrong = [trial for trial in shown if not examples.find(trial.case) and trial.run.ending != "timed-out"]
    failed = hangs = 0
    for seed in range(_MOST_GENERATED):
        allowed = _FAULTY_WORK if failed or wrong else _CLEAN_WORK
        is_enough = seed >= _USUAL_GENERATED and (failed or not wrong)
        if hangs >= _MOST_HANGS or not runner.has_time:
            break
        if seed >= _LEAST_GENERATED and (is_enough or runner.work - started > allowed):
            break
        example = Example(task.small_case(seed), "generated")
        examples.known.append(example)
        failed += not runner.passes(example)
        hangs += runner.trial(example).run.ending == "timed-out"
    if wrong and not failed and not runner.is_slow and not runner.failing(examples.known):
        cheapest = min(wrong, key=lambda trial: trial.case.size)
        if cheapest.run.cpu <= SLOWEST_COURSE_CASE:
            examples.known.append(Example(cheapest.case, "course", strict=True))
            runner.trail(examples.known[-1])
