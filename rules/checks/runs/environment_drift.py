"""The second level of reproducibility: the program gives its result in today's environment too.

Where it does not, one library at a time is upgraded to find the one that changed it.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from reference_impls.common.text import quote
from rules.documents.dependencies import spelling
from rules.experiments.repetition import compare_runs, repetition
from rules.experiments.symptom import input_name, score_change
from rules.finding import Assessment, Finding, Table, Withdrawal
from rules.lab import BudgetSpent, Era, Experiment, NotChecked, Run, Upgrade
from rules.numerics.difference import Difference
from rules.numerics.intervals import CONFIRMING_LEVEL, CONFIRMING_RUNS, REFUTING_LEVEL, Interval, Sample
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial
from rules.variation import reseeded

RULE = Rule(
    id="environment-drift",
    name="환경에 따라 달라지는 동작",
    why="코드는 작성 당시의 환경으로 채점하므로 감점하지 않는다. "
    "다만 지금 새로 설치해 실행하는 사람은 같은 결과를 얻지 못한다.",
    remedy="결과를 낸 Python과 라이브러리의 버전을 `requirements.txt` 파일과 보고서에 정확히 적거나, "
    "최신 버전에 맞게 고친다.",
    theme="portability",
    stage=Stage.VARIATION,
)


Outcome = Literal["fails", "differs", "unclear", "within-spread", "same"]  # worst first
_FIXED = "코드, 입력, 인자, 시드"
_MOST_NAMED = 4


@dataclass(frozen=True)
class Comparison:
    """One case, then and now. `interval` is the spread of scores over seeds, for a program that varies by itself."""

    then: Trial
    now: Trial
    difference: Difference
    outcome: Outcome
    interval: Interval | None = None


@dataclass(frozen=True)
class Blame:
    """With a `run`, upgrading this library alone to `version` brought the change. Without, the error points at it."""

    library: str
    version: str = ""
    run: Run | None = None


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Assessment]:
    if subject.language != "python":
        yield _unchecked("없음", "컴파일러는 이 컴퓨터에 있는 한 가지만 써서, 비교할 다른 환경이 없다.")
        return
    try:
        then, now = subject.lab.environment("period"), subject.lab.environment("current")
        found = _comparisons(subject) if then != now else []
    except NotChecked as error:
        yield _unchecked("없음", f"최신 환경에서 실행하지 못했다. {error.reason}")
        return
    if then == now:
        yield _unchecked("없음", "채점한 환경이 이 컴퓨터의 최신 환경과 같아, 비교할 다른 환경이 없다.")
        return
    changed = _changed(subject, then, now)
    varied = ", ".join(f"{_named(name)} {then[name]} → {now.get(name, '없음')}" for name in changed)
    if not found:
        yield _unchecked(varied, "최신 환경에서 다시 실행할 예산이 모자랐다.")
    elif found[0].outcome in ("fails", "differs"):
        culprit = _blame(subject, found[0])
        detail = " ".join(filter(None, (_account(subject, found[0]), _cause(culprit, then))))
        yield Assessment("reproduces", False, _FIXED, varied, detail)
        rows = tuple((_named(name), then[name], now.get(name, "없음")) for name in changed)
        yield _finding(subject, found[0], culprit, detail, Table(("항목", "채점한 환경", "최신 환경"), rows))
    else:
        detail = " ".join(_account(subject, comparison) for comparison in found)
        if found[0].then is subject.tiny:
            why = "예산이 모자라" if subject.working else "채점한 환경에서도 결과가 없어"
            yield _unchecked(varied, f"{detail} 필수 케이스는 {why} 다시 실행하지 못했다.")
        else:
            yield Assessment("reproduces", None if found[0].outcome == "unclear" else True, _FIXED, varied, detail)


@RULE.observes
def withdraw_set_order(subject: Subject) -> Iterator[Withdrawal]:
    """Python 2 draws no hash seed, so a set of strings has the same order in every run. That bears on the mark."""
    if subject.language == "python" and subject.lab.environment("period").get("python", "").startswith("2."):
        for finding in subject.found("set-order"):
            if finding.path in subject.sources and not finding.key.endswith("addresses"):
                yield Withdrawal(finding.id, "Python 2에서는 문자열 집합의 순서가 실행마다 같다.")


def _unchecked(varied: str, why: str) -> Assessment:
    return Assessment("reproduces", None, _FIXED, varied, why)


def _changed(subject: Subject, then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The interpreter, then the libraries that the student would know of."""
    text = " ".join(module.text for module in subject.project.closure(subject.entry)).lower()
    changed = [name for name in then if then[name] != now.get(name)]
    known = [name for name in changed if name in ("python", "numpy", "cython") or name.rpartition("-")[2] in text]
    return (known or changed)[:_MOST_NAMED]


def _named(name: str) -> str:
    return {"python": "Python", "numpy": "NumPy", "cython": "Cython"}.get(name, name)


def _account(subject: Subject, comparison: Comparison) -> str:
    case = input_name(subject, comparison.then.case)
    run, interval = comparison.now.run, comparison.interval
    if comparison.outcome == "fails":
        said = f": {quote(run.error_text)}" if run.failure else ""
        ends = "빌드에 실패한다" if run.ending == "build-failed" else "결과를 내지 못한다"
        return f"채점한 환경에서는 {case}의 결과가 나오지만, 최신 환경에서는 {ends}{said}."
    if comparison.outcome == "same":
        same = "에서도 바이트까지 같다" if not comparison.difference else "에서 순서나 표기, 마지막 자리만 다르다"
        return f"{case}의 출력은 최신 환경{same}."
    if not run.ok:
        return f"최신 환경에서 {case} 실행이 제한 시간 안에 끝나지 않았다."
    moved = f"최신 환경에서는 {case}의 결과가 달라진다({score_change(subject, comparison.then, comparison.now)})."
    if interval is None:
        own = " 프로그램 자체의 변동 때문인지는 예산 안에서 가리지 못했다."
        return moved + (own if comparison.outcome == "unclear" else "")
    side = {"within-spread": "안이다", "differs": "밖이다"}.get(comparison.outcome, "밖이지만 우연일 수 있다")
    return f"{moved} 시드만 바꿀 때의 95% 예측구간({interval.low:.4g}–{interval.high:.4g}) {side}."


def _cause(culprit: Blame | None, then: Mapping[str, str]) -> str:
    if culprit is None:
        return "어느 라이브러리 때문인지는 가리지 못했다."
    name = _named(culprit.library)
    if culprit.run:
        return (
            f"원인은 {name} 버전이다. 채점한 환경에서 {name} 버전만 올려도"
            f"({then[culprit.library]} → {culprit.version}, 이 버전이 요구하는 패키지 포함) 똑같이 된다."
        )
    return "원인은 Python 버전이다." if culprit.library == "python" else f"오류는 {name} 쪽의 변경을 가리킨다."


def _finding(subject: Subject, drift: Comparison, culprit: Blame | None, detail: str, table: Table) -> Finding:
    run, fails = drift.now.run, drift.outcome == "fails"
    place = run.failure_place
    effect = "빌드되지 않는다" if run.ending == "build-failed" else "실행되지 않는다" if fails else "결과가 달라진다"
    evidence = [drift.then.run.evidence("채점한 환경"), run.evidence("최신 환경")]
    if culprit and culprit.run:
        evidence.append(culprit.run.evidence(f"{_named(culprit.library)} 버전만 올린 환경"))
    return subject.finding(
        RULE.id,
        place,
        title=f"최신 {_named(culprit.library) if culprit else '환경'}에서는 {effect}",
        severity="note",
        note="최신 환경에서는 여기서 멈춘다" if place and place.line else "",
        detail=detail,
        tables=(table,),
        evidence=tuple(evidence),
    )


_SHARE = 0.25  # of the budget that is left
_MOST_UPGRADES = 3
_LIBRARY_FRAME = re.compile(r'File "[^"]*/site-packages/(\w+)')


def _comparisons(subject: Subject) -> list[Comparison]:
    """Worst first: the required cases that the budget pays for, or else the tiny input, which is free."""
    floor, found = subject.lab.remaining * (1 - _SHARE), []
    tiny = _compare(subject, subject.tiny, floor) if subject.tiny.produced else None
    for trial in sorted(subject.working, key=lambda trial: trial.run.cpu):
        try:
            if trial.run.cpu <= subject.lab.remaining - floor:
                found.append(_compare(subject, trial, floor))
        except BudgetSpent:
            break
        if found and found[-1].outcome == "fails":
            break
    return sorted(found or filter(None, [tiny]), key=lambda comparison: get_args(Outcome).index(comparison.outcome))


def _blame(subject: Subject, drift: Comparison) -> Blame | None:
    """Upgrade one library at a time in the old environment, starting with those that the error points at."""
    then, now = subject.lab.environment("period"), subject.lab.environment("current")
    libraries = {name: package for name, package in _libraries(subject, then) if then[package] != now.get(package)}
    named = [libraries[name] for name in _named_by(subject, drift.now.run) if name in libraries]
    failure = drift.now.run.failure
    if not libraries or (failure and failure.kind in ("SyntaxError", "TabError")):
        return Blame(subject.language)
    culprits = []
    for library in list(dict.fromkeys([*named, *libraries.values()]))[:_MOST_UPGRADES]:
        try:
            upgraded = subject.lab.environment(Upgrade(library))
            moved = {name for name in then if upgraded.get(name) != then[name]}
            if library not in moved or subject.language in moved:
                continue
            if _alike(subject, run := _run(subject, drift.then, Upgrade(library)), drift):
                culprits.append((len(moved), Blame(library, upgraded[library], run)))
        except NotChecked:
            continue
    # An upgrade may drag others along, so the one that changed least has the best claim.
    return min(culprits, key=lambda pair: pair[0])[1] if culprits else next(map(Blame, named), None)


def _compare(subject: Subject, then: Trial, floor: float) -> Comparison:
    now = subject.judged(_run(subject, then, "current"))
    difference = compare_runs(subject, then.run, now.run)
    if not now.produced:
        return Comparison(then, now, difference, "unclear" if now.run.ending == "timed-out" else "fails")
    if difference < Difference.DIFFERENT:
        return Comparison(then, now, difference, "same")
    own = subject.derived(repetition)
    if own and own.difference < Difference.DIFFERENT and any(study.case == then.case for study in own.studies):
        return Comparison(then, now, difference, "differs")
    # One seed gives other draws and another hash order on another Python, which is no drift.
    sample, score = _sample(subject, then, floor), now.verdict.metrics.get(subject.task.metric)
    if sample is None or score is None:
        return Comparison(then, now, difference, "unclear")
    interval = sample.interval(CONFIRMING_LEVEL)
    if interval.holds(score):
        return Comparison(then, now, difference, "within-spread", interval)
    beyond = sample.spread and not sample.interval(REFUTING_LEVEL).holds(score)
    return Comparison(then, now, difference, "differs" if beyond else "unclear", interval)


def _sample(subject: Subject, trial: Trial, floor: float) -> Sample | None:
    if trial is subject.tiny or trial.run.cpu * (CONFIRMING_RUNS - 1) > subject.lab.remaining - floor:
        return None
    experiments = (Experiment(trial.case, conditions=reseeded(number)) for number in range(1, CONFIRMING_RUNS))
    trials = [trial, *(subject.judged(subject.lab.spend(experiment)) for experiment in experiments)]
    scores = [each.verdict.metrics.get(subject.task.metric) for each in trials]
    return None if None in scores else Sample.of([score for score in scores if score is not None])


def _run(subject: Subject, trial: Trial, era: Era) -> Run:
    experiment = Experiment(trial.case, era=era)
    return subject.lab.run(experiment) if trial is subject.tiny else subject.lab.spend(experiment, trial.run.cpu)


def _alike(subject: Subject, run: Run, drift: Comparison) -> bool:
    """Whether a run departs from the old behaviour in the way that today's does."""
    today = drift.now.run
    if drift.outcome == "fails":
        return run.ending == today.ending and not run.ok and run.failure_place == today.failure_place
    return run.ok and compare_runs(subject, run, today) < Difference.DIFFERENT


def _libraries(subject: Subject, installed: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each library that the program imports, with the name of its package."""
    for name in sorted({*subject.project.external_imports(subject.entry), "Cython"}):
        yield from ((name, package) for package in installed if re.fullmatch(spelling(name), package))


def _named_by(subject: Subject, run: Run) -> list[str]:
    """The modules that the message names, then those in the traceback, then those used on the failing line."""
    if run.failure is None:
        return []
    names = re.findall(r"\w+", run.failure.message) + _LIBRARY_FRAME.findall(run.stderr)
    place = run.failure.place
    module = place and subject.project.module(place.path)
    if place and module and place.line and place.line <= len(module.lines):
        words = set(re.findall(r"\w+", module.lines[place.line - 1]))
        aliases = (alias for node in module.nodes(ast.Import) for alias in node.names)
        names += [alias.name.partition(".")[0] for alias in aliases if (alias.asname or alias.name) in words]
    return names
