"""A fault as the few runs that show it, and the words in which findings tell of such runs.

Those runs can be made again, to look for the fault in an old commit or under a patch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from reference_impls.common.task import Case, Files, Flaw
from reference_impls.common.text import quote
from rules.finding import Evidence, Finding, Place, Table
from rules.lab import Run
from rules.rule import all_rules, rules_where
from rules.subject import Subject, Trial

_PATIENCE = 10


@dataclass(frozen=True)
class Sighting:
    """`present` is None where the runs cannot tell. `text` is a Korean sentence on what they gave."""

    present: bool | None
    text: str
    runs: tuple[Run, ...]


@dataclass(frozen=True)
class Symptom:
    """`runs` show the fault in the audited tree, and `read` says whether such runs do."""

    subject: Subject
    runs: tuple[Run, ...]
    read: Callable[[Subject, Sequence[Trial]], Sighting]

    @property
    def now(self) -> Sighting:
        return self.read(self.subject, [self.subject.judged(run) for run in self.runs])

    @property
    def cost(self) -> float:
        return sum(run.cpu for run in self.runs)

    @property
    def setting(self) -> str:
        """Names the input and the options in Korean."""
        experiment = self.runs[:2][-1].experiment
        options = f", {quote(' '.join(experiment.options))} 옵션" if experiment.options else ""
        return f"{input_name(self.subject, experiment.case, '입력')}{options}"

    def look(self, *, commit: str | None = None, patch: Files | None = None) -> Sighting:
        """The same runs on other code, paid from the budget."""
        trials = []
        for run in self.runs:
            experiment = replace(run.experiment, commit=commit, patch=patch or {})
            again = self.subject.lab.spend(experiment, run.cpu, patience(self.subject, run))
            # Older code may follow another of the accepted conventions, but the same output gets the same verdict.
            is_other = commit and again.outputs != run.outputs
            verdict = self.subject.task.judge(again.experiment.case, again.outputs) if is_other else None
            trials.append(Trial(again, verdict) if verdict else self.subject.judged(again))
            if not trials[-1].produced or (len(trials) > 1 and self.read(self.subject, trials).present is False):
                break
        return self.read(self.subject, trials)


def input_name(subject: Subject, case: Case, noun: str = "케이스") -> str:
    """Name an input as its reader knows it. Only the course's cases have ids that mean something to a student."""
    if case.id in subject.cases:
        return f"{quote(case.id)} {noun}"
    if whole := next((slow.case for slow in subject.slow if any(t.case.id == case.id for t in slow.samples)), None):
        return f"{quote(whole.id)} 케이스를 줄인 입력"
    return small_input_name(case)


def small_input_name(case: Case) -> str:
    """Name a generated input. A page cannot show whether a file ends with a line break, so the name says it."""
    return "파일 끝의 줄바꿈 유무를 과제 파일과 반대로 한 작은 입력" if case.other_ending else "작은 입력"


def failures(subject: Subject) -> Iterator[Finding]:
    """Yield the findings so far whose evidence is one run that went badly."""
    return subject.found(*rules_where(lambda rule: rule.symptom == "failing"))


def explains(cause: Finding, effect: Finding) -> bool:
    """Whether two findings are one fault, seen at the same line by reading and by running."""
    return (
        effect.rule in all_rules()[cause.rule].explains
        and cause.line is not None
        and (cause.assignment, cause.path, cause.line) == (effect.assignment, effect.path, effect.line)
        and cause.cell == effect.cell
    )


def symptom_of(subject: Subject, finding: Finding) -> Symptom | None:
    """The cheapest runs among a finding's evidence that show it, if its rule is one that can be re-run."""
    recalled = (subject.lab.recall(evidence.run) for evidence in finding.evidence)
    runs = [run for run in recalled if run and run.experiment.commit is None and not run.experiment.patch]
    runs = [run for run in runs if run.experiment.era == "period"]
    pairs = [pair for pair in combinations(runs, 2) if pair[0].experiment.case == pair[1].experiment.case]
    kind = all_rules()[finding.rule].symptom
    if kind == "failing":
        candidates = [Symptom(subject, (run,), failing) for run in runs]
    elif kind == "unchanged":
        plain = tuple(run for run in runs if not run.experiment.instruments)
        candidates = [Symptom(subject, plain, unchanged)] if len(plain) > 1 else []
    elif kind == "varying":
        candidates = [Symptom(subject, pair, varying) for pair in pairs]
    else:
        return None
    showing = (symptom for symptom in candidates if symptom.now.present)
    return min(showing, key=lambda symptom: symptom.cost, default=None)


def patience(subject: Subject, run: Run) -> float:
    """The CPU seconds after which a variant of a run is given up. One that crashed early says little of its length."""
    return _PATIENCE * (max(run.cpu, subject.tiny.run.cpu) + (1 if run.ok else 3))


def failing(subject: Subject, trials: Sequence[Trial]) -> Sighting:
    """One run that crashes, or whose result is not right."""
    (trial,) = trials
    present = None if trial.run.ending == "timed-out" else not trial.is_right
    return Sighting(present, outcome(subject, trial), (trial.run,))


def unchanged(subject: Subject, trials: Sequence[Trial]) -> Sighting:
    """A run with the defaults, then one for each value of an option, which all write the same."""
    if not trials[-1].produced:
        return _untold(subject, trials)
    default, *others = trials
    other = next((other for other in others if other.run.outputs != default.run.outputs), None)
    if other is None:
        return Sighting(True, "기본 실행과 결과가 바이트까지 같다.", (default.run, others[0].run))
    which = "" if other is others[0] else f"값을 바꾼 {quote(' '.join(other.run.experiment.options))} "
    change = score_change(subject, default, other)
    return Sighting(False, f"{which}옵션이 결과를 바꾼다({change}).", (default.run, other.run))


def varying(subject: Subject, trials: Sequence[Trial]) -> Sighting:
    """Two runs under different conditions, which write something different."""
    if not trials[-1].produced:
        return _untold(subject, trials)
    first, second = (trial.run for trial in trials)
    differs = first.outputs != second.outputs
    text = "실행마다 결과가 달라진다." if differs else "다시 실행해도 결과가 바이트까지 같다."
    return Sighting(differs, text, (first, second))


def _untold(subject: Subject, trials: Sequence[Trial]) -> Sighting:
    return Sighting(None, outcome(subject, trials[-1]), tuple(trial.run for trial in trials))


def score(subject: Subject, trial: Trial) -> str:
    """The task's headline number, with its name."""
    return f"{subject.task.metric_label} {number(trial.verdict.metrics.get(subject.task.metric))}"


def score_change(subject: Subject, before: Trial, after: Trial) -> str:
    return f"{score(subject, before)} → {number(after.verdict.metrics.get(subject.task.metric))}"


def number(value: float | None) -> str:
    return "없음" if value is None else f"{value:,.0f}" if float(value).is_integer() else f"{value:.4f}"


def outcome(subject: Subject, trial: Trial) -> str:
    """How a run went, in one sentence."""
    if trial.produced and trial.verdict.errors:
        return f"결과가 틀린다({trial.verdict.errors[0].text.removesuffix('.')})."
    if trial.produced:
        quality = {"right": "결과가 맞다", "weak": "성능이 낮다", "collapsed": "베이스라인을 넘지 못한다"}
        return f"{quality.get(trial.verdict.quality, '결과가 틀린다')}({score(subject, trial)})."
    if trial.run.ending == "timed-out":
        return "제한 시간 안에 끝나지 않는다."
    failure = trial.run.failure
    return f"{quote(failure.kind)} 오류로 끝난다." if failure else "결과를 내지 못한다."


def case_summaries(trials: Iterable[Trial]) -> str:
    """The task's verdict on each case, after the case's name."""
    return " ".join(f"{quote(trial.case.id)} 케이스: {trial.verdict.summary}" for trial in trials)


def case_evidence(trials: Iterable[Trial]) -> tuple[Evidence, ...]:
    return tuple(trial.run.evidence(f"{trial.case.id} 케이스") for trial in trials)


def flaw_tables(flaws: Iterable[tuple[str, Flaw]], heading: str = "케이스") -> tuple[Table, ...]:
    """One table of flaws, each after the name of its input, or none if there is no flaw."""
    rows = tuple(
        (name, flaw.text, ", ".join(each if "`" in each else quote(each) for each in flaw.examples[:2]))
        for name, flaw in flaws
    )
    return (Table((heading, "차이", "예"), rows),) if rows else ()


def at_error(finding: Finding, run: Run) -> Finding:
    """Move a finding to the line at which a run failed, where that is known, and point to the calls that led there."""
    if not run.failure or not (place := run.failure.place):
        return finding
    callers = dict.fromkeys((frame.path, frame.line) for frame in run.failure.frames[-3:-1] if frame != place)
    related = tuple(Place(path, line, "여기서 호출한다") for path, line in callers)
    note = f"여기서 {quote(run.failure.kind)} 오류가 난다"
    return replace(finding, id="", path=place.path, line=place.line, note=note, related=related)
