"""The program's method is identified, and held to what a method of that kind must do."""

from collections.abc import Iterator

from reference_impls.common.abilities import Shortcoming
from reference_impls.common.task import Case
from rules.experiments.identification import identification, is_confirmed, is_spoken_of
from rules.finding import Finding, Method, Place
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="method-fault",
    name="방법이 해야 할 일을 못 하는 구현",
    why="과목 데이터의 점수에는 드러나지 않지만, 방법마다 답이 갈리는 입력에서는 구현한 방법의 결함이 보인다.",
    remedy="보고서 옆에 저장한 입력에서 중간값을 출력해 보고, 손으로 계산한 값과 갈리는 곳을 찾는다.",
    theme="correctness",
    minutes=20,
    stage=Stage.ALGORITHM,
    kind="method",
    symptom="failing",
)

_MOST_OWN_LINES = 4  # beyond these, the lines that only the failing input runs point at nothing in particular


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Method]:
    identity = subject.derived(identification)
    if identity is None:
        return
    shortcomings = [shortcoming for shortcoming in identity.shortcomings if _applies(subject, shortcoming)]
    # Where a shortcoming is excused, as for a forest, the phrase would describe the program wrongly too.
    if not any(shortcoming.unless and shortcoming not in shortcomings for shortcoming in identity.shortcomings):
        yield Method(identity.phrase)
    for shortcoming in shortcomings:
        if is_confirmed(subject, shortcoming):
            yield _finding(subject, shortcoming)


def _applies(subject: Subject, shortcoming: Shortcoming) -> bool:
    if shortcoming.unless and is_spoken_of(subject, shortcoming.unless):
        return False
    return not shortcoming.only_if or is_spoken_of(subject, shortcoming.only_if)


def _finding(subject: Subject, shortcoming: Shortcoming) -> Finding:
    probe = shortcoming.probe
    run = subject.lab.run(Experiment(probe.case), subject.small_limit)
    return subject.finding(
        RULE.id,
        _own_line(subject, probe.case, shortcoming.control),
        key=probe.case.id,
        title=probe.title,
        severity="major" if probe.asked else "minor",
        scope="required" if probe.asked else "extra",
        detail=probe.story,
        remedy=shortcoming.remedy,
        evidence=(run.evidence("방법을 가리려고 만든 입력"),),
    )


def _own_line(subject: Subject, case: Case, control: Case | None) -> Place | None:
    """Return the last of the few lines that the failing input runs and its control does not."""
    if control is None or subject.language != "python":
        return None
    traced = (Experiment(each, instruments=("coverage",)) for each in (case, control))
    here, usual = (subject.lab.run_small(experiment, subject.small_limit).covered for experiment in traced)
    own = sorted(here - usual)
    return Place(*own[-1], "이 입력에서만 실행되는 줄이다") if 0 < len(own) <= _MOST_OWN_LINES else None
