"""A required case cannot finish within the course's limit, so the program was judged on a smaller input."""

from collections.abc import Iterator

from reference_impls.common.abilities import Scalable
from reference_impls.common.text import quote
from rules.experiments.hot_lines import hot_lines, scans_at
from rules.finding import Finding, Place, Table
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.subject import Slow, Subject, Trial

RULE = Rule(
    id="too-slow",
    name="제한 시간을 넘는 실행",
    why="과제 데이터에서 제한 시간 안에 끝나지 않는 프로그램은 결과를 확인하기도, 설정을 바꿔 실험하기도 어렵다.",
    remedy="가장 오래 걸리는 줄에서 되풀이하는 계산을 반복문 밖으로 빼거나, 배열 연산이나 색인으로 바꾼다.",
    theme="speed",
    minutes=40,
    stage=Stage.CASES,
)

_PROFILED_SECONDS = 1.0  # beyond the time of the tiny input: enough work for the start-up not to be the hottest line


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    judged = [slow for slow in subject.slow if slow.stand_in.produced]
    if not judged:
        return
    slow = judged[0]
    hot = _hot_places(subject, slow)
    place, scans = next(iter(hot), Place(subject.entry)), scans_at(subject, hot)
    cases = ", ".join(quote(one.case.id) for one in judged)
    yield Finding(
        rule=RULE.id,
        title=f"{cases} 케이스를 제한 시간(CPU {slow.limit:g}초) 안에 끝내지 못한다",
        severity="major",
        basis="proven",
        assignment=subject.assignment,
        path=place.path,
        line=place.line,
        note=place.note,
        detail=" ".join(_account(slow)),
        remedy=subject.task.speed_remedy if isinstance(subject.task, Scalable) else "",
        related=tuple(hot[1:]),
        tables=(_times(slow),),
        evidence=(slow.stand_in.run.evidence("채점한 작은 입력"),),
        cause=scans[0].id if scans else None,
    )


def _hot_places(subject: Subject, slow: Slow) -> list[Place]:
    """Profile the smallest sample on which the program's own work outweighs its start-up."""
    if subject.language != "python":
        return []
    busy = (trial for trial in slow.samples if trial.run.cpu >= subject.tiny.run.cpu + _PROFILED_SECONDS)
    case = next(busy, slow.stand_in).case
    return hot_lines(subject.lab.run(Experiment(case, instruments=("profile",)), 2 * slow.limit))


def _account(slow: Slow) -> Iterator[str]:
    if slow.attempt:
        yield f"{quote(slow.case.id)} 케이스는 CPU {slow.limit:g}초가 지나도 끝나지 않아 중단했다."
    if slow.estimate is not None:
        yield f"입력을 줄여 잰 시간으로 어림하면 전체에는 적게 잡아도 {_rough(slow.estimate):,}초쯤 걸린다."
    if not slow.attempt:
        yield "끝날 수 없는 실행이어서 전체 입력은 실행하지 않았다."
    yield f"결과는 더 작은 입력({quote(slow.stand_in.case.id)})에서 판정했다."


def _times(slow: Slow) -> Table:
    def row(trial: Trial) -> tuple[str, str, str]:
        return quote(trial.case.id), f"{_size(trial) / whole:.1%}", f"{trial.run.cpu:,.1f}초"

    whole = max(sum(map(len, slow.case.inputs.values())), 1)
    full = f"{slow.limit:g}초 초과" if slow.estimate is None else f"약 {_rough(slow.estimate):,}초(어림)"
    rows = (*map(row, slow.samples or (slow.stand_in,)), (quote(slow.case.id), "100%", full))
    return Table(("입력", "크기", "CPU 시간"), rows)


def _size(trial: Trial) -> int:
    return sum(map(len, trial.case.inputs.values()))


def _rough(seconds: float) -> int:
    """Round to two significant digits."""
    return round(float(f"{seconds:.2g}"))
