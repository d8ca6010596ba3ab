"""Choosing among an assignment's candidate programs."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.discovery.candidates import Candidate
from auditor.discovery.confirmation import Confirmed, Confirmer, merit
from auditor.lab.call import Call
from auditor.runtimes.languages import language_of
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.lab import NotChecked

_MOST_CANDIDATES = 3
_CORRECTION = "다른 파일이 제출 프로그램이라면 `--entry` 옵션이나 조정 파일로 지정한다."


@dataclass(frozen=True)
class Choice:
    """An assignment's entry, and either its runs or the reason why there are none."""

    entry: str
    outcome: Confirmed | NotChecked


def choose(
    confirmer: Confirmer, candidates: Sequence[Candidate], cases: Sequence[Case], call: Call | None
) -> Choice | None:
    """The likeliest candidate, unless it gets nowhere and another one works.

    One that cannot be checked here keeps its place: grading an abandoned try in its stead would be unfair.
    """
    best = _attempt(confirmer, candidates[0], cases, call) if candidates[0].likely else None
    if best and (isinstance(best.outcome, NotChecked) or _gets_somewhere(best.outcome)):
        return best
    for candidate in candidates[bool(best) : _MOST_CANDIDATES]:
        if candidate.likely or confirmer.solves_tiny(candidate.path):
            other = _attempt(confirmer, candidate, cases, call)
            if isinstance(other.outcome, Confirmed) and any(merit(trial) > 2 for trial in other.outcome.required):
                return other
    return best


def _attempt(confirmer: Confirmer, candidate: Candidate, cases: Sequence[Case], call: Call | None) -> Choice:
    try:
        if not language_of(candidate.path):
            raise NotChecked(f"제출물({quote(candidate.path)})이 자동으로 실행할 수 있는 형식이 아니다.", _CORRECTION)
        confirmed = confirmer.on_required(confirmer.on_tiny(candidate.path, call), cases)
        _require_control(candidate, confirmed)
    except NotChecked as reason:
        return Choice(candidate.path, reason)
    return Choice(candidate.path, confirmed)


def _require_control(candidate: Candidate, confirmed: Confirmed) -> None:
    """A program whose settings are fixed in its source cannot be called wrong for answering another question."""
    reachable = candidate.takes_arguments or confirmed.program.call.stdin or not confirmed.program.task.parameters
    if not reachable and any(trial.run.ok and trial.verdict.quality != "right" for trial in confirmed.required):
        raise NotChecked(
            "프로그램이 명령행 인자를 읽지 않아, 채점 케이스의 입력과 설정을 전달할 수 없다.",
            f"조교가 소스에 고정된 값을 확인하고 점수를 정한다. {_CORRECTION}",
        )


def _gets_somewhere(confirmed: Confirmed) -> bool:
    return any(trial.produced or trial.run.ending == "timed-out" for trial in confirmed.required)
