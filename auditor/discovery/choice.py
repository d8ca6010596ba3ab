"""Choosing among an assignment's candidate programs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.discovery.absence import require_content
from auditor.discovery.adaptation import missing_path
from auditor.discovery.candidates import Candidate
from auditor.discovery.confirmation import Confirmed, Confirmer
from auditor.discovery.search import BEST, merit, require_faithful
from auditor.lab.call import Call
from auditor.runtimes.languages import is_notebook, runtime_of
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.finding import Skip
from rules.lab import NotChecked

_MOST_CANDIDATES = 3
_TOO_CLOSE = 0.5  # a difference in score that says nothing about which file was meant
_DOUBT = "어느 파일이 제출 프로그램인지"
_CORRECTION = "다른 파일이 제출 프로그램이라면 채점 데스크나 `--entry` 옵션으로 지정한다."
_NAMING = "제출 프로그램을 채점 데스크나 `--entry` 옵션으로 지정하면 그 파일을 채점한다."


@dataclass(frozen=True)
class Choice:
    """An assignment's entry, and either its runs or the reason why there are none."""

    entry: str
    outcome: Confirmed | NotChecked
    doubt: Skip | None = None  # for the TA, where another file gives another result


def choose(
    confirmer: Confirmer, candidates: Sequence[Candidate], cases: Sequence[Case], call: Call | None
) -> Choice | None:
    """The likeliest candidate, unless it gets nowhere and another one works.

    One that cannot be checked here keeps its place: grading an abandoned try in its stead would be unfair.
    """
    best = _attempt(confirmer, candidates[0], cases, call) if candidates[0].likely else None
    if best:
        if isinstance(best.outcome, NotChecked) or _is_right(best):
            return best
        if any(trial.run.ending == "timed-out" for trial in best.outcome.required):
            return best
        if any(trial.produced for trial in best.outcome.required):
            return _against_rivals(confirmer, best, candidates, cases, call)
    for candidate in candidates[1 if best else 0 : _MOST_CANDIDATES]:
        if candidate.likely or confirmer.solves_tiny(candidate.path):
            other = _attempt(confirmer, candidate, cases, call)
            if isinstance(other.outcome, Confirmed) and any(merit(t) == BEST for t in other.outcome.required):
                if best and candidates[0].named and _is_beside(candidate, candidates[0]):
                    return _keeping(best, other)
                return other
    return best


def _against_rivals(
    confirmer: Confirmer, wrong: Choice, candidates: Sequence[Candidate], cases: Sequence[Case], call: Call | None
) -> Choice:
    """Settle between a first file that is wrong and another that is right. Either way the TA is told.

    The right one is graded where reading could not tell them apart, and the wrong one where the right one is plainly a
    side file. Otherwise a mark would rest on a guess, so it is held.
    """
    first, kept = candidates[0], wrong
    for candidate in candidates[1:_MOST_CANDIDATES]:
        if not confirmer.solves_tiny(candidate.path):
            continue
        rival = _attempt(confirmer, candidate, cases, call)
        if not _is_right(rival):
            continue
        if _is_beside(candidate, first):
            kept = _keeping(wrong, rival)
        elif candidate.likely and first.score - candidate.score < _TOO_CLOSE and (candidate.named or not first.named):
            reason = f"{_results(wrong, rival)} 이름으로는 가릴 수 없어 맞는 쪽을 채점했다."
            return replace(rival, doubt=Skip(_DOUBT, reason, _CORRECTION))
        else:
            reason = f"{_results(wrong, rival)} 어느 쪽이 제출 프로그램인지 확실하지 않아 채점하지 않았다."
            return Choice(wrong.entry, NotChecked(reason, _NAMING))
    return kept


def _is_beside(candidate: Candidate, first: Candidate) -> bool:
    return candidate.aside and not first.aside


def _keeping(wrong: Choice, rival: Choice) -> Choice:
    reason = f"{_results(wrong, rival)} 이름과 내용으로 보아 앞의 파일을 제출 프로그램으로 채점했다."
    return replace(wrong, doubt=Skip(_DOUBT, reason, _CORRECTION))


def _results(wrong: Choice, rival: Choice) -> str:
    return f"{quote(wrong.entry)} 파일의 결과는 틀리고 {quote(rival.entry)} 파일의 결과는 맞는다."


def _attempt(confirmer: Confirmer, candidate: Candidate, cases: Sequence[Case], call: Call | None) -> Choice:
    try:
        if not runtime_of(candidate.path):
            raise NotChecked(f"제출물({quote(candidate.path)})이 자동으로 실행할 수 있는 형식이 아니다.", _CORRECTION)
        require_content(confirmer.workshop.project, candidate.path)
        confirmed = confirmer.on_required(confirmer.on_tiny(candidate.path, call), cases)
        _require_notebook_result(candidate, confirmed)
        _require_control(candidate, confirmed)
        _require_identity(candidate, confirmed)
        require_faithful(confirmer.workshop, confirmed.program, confirmed.required)
    except NotChecked as reason:
        return Choice(candidate.path, reason)
    return Choice(candidate.path, confirmed)


def _require_notebook_result(candidate: Candidate, confirmed: Confirmed) -> None:
    """A notebook may be written to be run by hand, cell by cell, with its settings edited in place."""
    if not is_notebook(candidate.path) or confirmed.program.assignment.functions:
        return
    trials = (confirmed.tiny, *confirmed.required)
    fixed = not candidate.takes_arguments and confirmed.program.task.parameters
    if any(not t.produced for t in confirmed.required) or (fixed and any(merit(t) < BEST for t in trials)):
        raise NotChecked(
            f"{quote(candidate.path)} 노트북을 처음부터 실행했지만, 채점 케이스에 맞는 결과를 얻지 못했다.",
            f"조교가 노트북을 직접 실행해 보고 점수를 정한다. {_CORRECTION}",
        )


def _require_control(candidate: Candidate, confirmed: Confirmed) -> None:
    """A program whose settings are fixed in its source cannot be called wrong for answering another question."""
    reachable = candidate.takes_arguments or confirmed.program.call.stdin or not confirmed.program.task.parameters
    off = any(t.verdict.quality != "right" if t.run.ok else missing_path(t) for t in confirmed.required)
    if off and not reachable:
        raise NotChecked(
            "프로그램이 명령행 인자를 읽지 않아, 채점 케이스의 입력과 설정을 전달할 수 없다.",
            f"조교가 소스에 고정된 값을 확인하고 점수를 정한다. {_CORRECTION}",
        )


def _require_identity(candidate: Candidate, confirmed: Confirmed) -> None:
    """A file that only resembles the assignment, and writes none of its output, may be something else entirely."""
    if not candidate.recognised and not any(trial.produced for trial in (confirmed.tiny, *confirmed.required)):
        raise NotChecked(
            f"{quote(candidate.path)} 파일은 이 과제의 결과를 내지 않고, 이름과 내용으로도 이 과제의 프로그램인지 "
            "가릴 수 없다.",
            _NAMING,
        )


def _is_right(choice: Choice) -> bool:
    return isinstance(choice.outcome, Confirmed) and all(merit(trial) == BEST for trial in choice.outcome.required)
