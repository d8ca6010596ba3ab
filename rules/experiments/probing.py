"""The task's edge cases, run once for all the rules that report on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reference_impls.common.task import Case, Probe
from rules.finding import Finding, ProbeResult
from rules.lab import Experiment
from rules.subject import Subject, Trial

Outcome = Literal["passed", "wrong", "crashed", "not-checked"]
FRACTIONAL_EPS = "fractional-eps"  # this probe has a rule of its own
_PATIENCE, _GRACE = 4, 6.0  # a probe may take so many times the tiny input's time, and so many seconds more
_WARM_LIMIT = 1.0
PLAIN_INPUT = "plain-input"  # the topic of the control, where that fails too


@dataclass(frozen=True)
class Probed:
    probe: Probe
    outcome: Outcome
    trial: Trial
    fixed_name: str = ""  # the file that got the result, though this input asks for another name

    @property
    def result(self) -> ProbeResult:
        return ProbeResult(self.probe.case.id, self.probe.title, "wrong" if self.fixed_name else self.outcome)

    @property
    def topic(self) -> str:
        return self.probe.topic or self.probe.case.id


def probing(subject: Subject) -> list[Probed]:
    """For `subject.derived`. The tiny input is the control: a probe that fails just as it does shows nothing."""
    probes = subject.task.probes()
    if not probes:
        return []
    control = outcome_of(subject, subject.tiny)
    found = (
        [] if control == "passed" or not subject.working else [Probed(_plain(subject.tiny.case), control, subject.tiny)]
    )
    if not subject.tiny.produced:
        return [*found, *(Probed(probe, "not-checked", subject.tiny) for probe in probes)]
    for probe in probes:
        trial = _tried(subject, probe.case)
        outcome = outcome_of(subject, trial)
        masked = outcome == control == "wrong" and set(symptom(trial)) <= set(symptom(subject.tiny))
        fixed_name = _fixed_name(subject, trial) if outcome == "passed" else ""
        found.append(Probed(probe, "not-checked" if masked else outcome, trial, fixed_name))
    return found


def _fixed_name(subject: Subject, trial: Trial) -> str:
    """Return a file that is named as for the tiny input, though the handout names it otherwise for this one."""
    usual, these = (subject.task.collect(each.case, each.run.written) for each in (subject.tiny, trial))
    is_fixed = usual.keys().isdisjoint(these) and set(these.values()) <= set(usual.values())
    return min(these.values(), default="") if is_fixed else ""


def _tried(subject: Subject, case: Case) -> Trial:
    """A pass in the warm interpreter is enough. A failure is run cold, since a finding will cite it."""
    limit = _GRACE + _PATIENCE * subject.tiny.run.cpu
    if subject.language == "python":
        warm = subject.judged(subject.lab.run_small(Experiment(case), _WARM_LIMIT + subject.tiny.run.cpu))
        if outcome_of(subject, warm) == "passed":
            return warm
    return subject.judged(subject.lab.run(Experiment(case), limit))


def _plain(case: Case) -> Probe:
    story = "형식은 과목 데이터와 같고 크기만 작다. 특별한 경계 조건은 없다."
    return Probe(case, "평범한 작은 입력", False, story, topic=PLAIN_INPUT)


def outcome_of(subject: Subject, trial: Trial) -> Outcome:
    """Say how a run on a small input went. A weak result passes, as so little data cannot show that a model is poor."""
    run, quality = trial.run, trial.verdict.quality
    if run.ending == "timed-out" and trial is subject.tiny:
        return "not-checked"
    if not run.ok:
        nothing_to_write = quality == "right" and not any(subject.task.solve(trial.case).values())
        chose_to_stop = run.ending == "crashed" and subject.language == "python" and "Traceback" not in run.stderr
        return "passed" if nothing_to_write and chose_to_stop else "crashed"
    if quality in ("wrong", "missing"):
        return "wrong"
    return "wrong" if quality == "collapsed" and subject.tiny.verdict.quality == "right" else "passed"


def symptom(trial: Trial) -> tuple[object, ...]:
    """What tells one failure from another."""
    failure = trial.run.failure
    if failure and not trial.run.ok and "maximum recursion depth" in failure.message:
        return trial.run.ending, failure.kind, None  # the line at which the stack ran out is a matter of chance
    if not trial.run.ok:
        return trial.run.ending, failure and failure.kind, failure and failure.place
    return tuple(flaw.kind for flaw in trial.verdict.errors) or (trial.verdict.quality,)


def failures(subject: Subject, outcome: Outcome) -> list[list[Probed]]:
    """The probes that ended so, by cause: one topic, or one error at one line. What the handout covers comes first."""
    groups: list[list[Probed]] = []
    for probed in sorted(subject.derived(probing), key=lambda probed: not probed.probe.asked):
        if probed.outcome == outcome and probed.probe.case.id != FRACTIONAL_EPS:
            group = next((group for group in groups if any(_one_cause(probed, other) for other in group)), None)
            if group is None:
                groups.append(group := [])
            group.append(probed)
    return groups


def _one_cause(first: Probed, second: Probed) -> bool:
    failure = first.trial.run.failure
    telling = first.outcome == "wrong" or bool(failure and failure.place)
    return first.topic == second.topic or (telling and symptom(first.trial) == symptom(second.trial))


def edge_finding(subject: Subject, rule: str, group: Sequence[Probed], ending: str, account: str) -> Finding:
    """Return what edge-crash and edge-wrong share. It says what was observed, and leaves the cause to the diagnosis."""
    probe, trial = group[0].probe, group[0].trial
    sentences = [probe.story, account]
    evidence = [probed.trial.run.evidence(probed.probe.title) for probed in group]
    if len(group) > 1:
        sentences.append(f"다음 입력에서도 실패한다: {', '.join(probed.probe.title for probed in group[1:])}.")
    if not probe.asked and trial is not subject.tiny:
        sentences.append("과제 명세가 다루지 않는 입력이다.")
    return Finding(
        rule=rule,
        key=group[0].topic,
        title=f"{probe.title}에서 {ending}",
        severity="major" if probe.asked else "minor",
        basis="proven",
        scope="required" if probe.asked else "extra",
        assignment=subject.assignment,
        path=subject.entry,
        detail=" ".join(sentences),
        evidence=tuple(evidence),
    )
