"""The second level of reproducibility: the program gives its result in today's environment too."""

from collections.abc import Iterator, Mapping

from reference_impls.common.text import quote
from rules.experiments.drift import Blame, Comparison, blame, comparisons
from rules.experiments.symptom import input_name
from rules.finding import Assessment, Finding, Place, Table, Withdrawal
from rules.lab import NotChecked
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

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


_FIXED = "코드, 입력, 인자, 시드"
_MOST_NAMED = 4


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Assessment]:
    if subject.language != "python":
        yield _unchecked("없음", "컴파일러는 이 컴퓨터에 있는 한 가지만 써서, 비교할 다른 환경이 없다.")
        return
    try:
        then, now = subject.lab.environment("period"), subject.lab.environment("current")
        found = comparisons(subject) if then != now else []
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
        culprit = blame(subject, found[0])
        detail = " ".join(filter(None, (_account(subject, found[0]), _cause(culprit, then))))
        yield Assessment("reproduces", False, _FIXED, varied, detail)
        rows = tuple((_named(name), then[name], now.get(name, "없음")) for name in changed)
        yield _finding(subject, found[0], culprit, detail, Table(("항목", "채점한 환경", "최신 환경"), rows))
    else:
        detail = " ".join(_account(subject, comparison) for comparison in found)
        if found[0].then is subject.tiny:
            yield _unchecked(varied, f"{detail} 필수 케이스는 예산이 모자라 다시 실행하지 못했다.")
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
        said = f": {quote(f'{run.failure.kind}: {run.failure.message}')}" if run.failure else ""
        ends = "빌드에 실패한다" if run.ending == "build-failed" else "결과를 내지 못한다"
        return f"채점한 환경에서는 {case}의 결과가 나오지만, 최신 환경에서는 {ends}{said}."
    if comparison.outcome == "same":
        same = "에서도 바이트까지 같다" if not comparison.difference else "에서 순서나 표기, 마지막 자리만 다르다"
        return f"{case}의 출력은 최신 환경{same}."
    if not run.ok:
        return f"최신 환경에서 {case} 실행이 제한 시간 안에 끝나지 않았다."
    scores = f"{subject.task.metric_label} {_score(subject, comparison.then)} → {_score(subject, comparison.now)}"
    moved = f"최신 환경에서는 {case}의 결과가 달라진다({scores})."
    if interval is None:
        own = " 프로그램 자체의 변동 때문인지는 예산 안에서 가리지 못했다."
        return moved + (own if comparison.outcome == "unclear" else "")
    side = {"within-spread": "안이다", "differs": "밖이다"}.get(comparison.outcome, "밖이지만 우연일 수 있다")
    return f"{moved} 시드만 바꿀 때의 95% 예측구간({interval.low:.4g}–{interval.high:.4g}) {side}."


def _score(subject: Subject, trial: Trial) -> str:
    score = trial.verdict.metrics.get(subject.task.metric)
    return "없음" if score is None else f"{round(score, 4):,g}"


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
    place = (run.failure and run.failure.place) or Place(subject.entry)
    effect = "빌드되지 않는다" if run.ending == "build-failed" else "실행되지 않는다" if fails else "결과가 달라진다"
    evidence = [drift.then.run.evidence("채점한 환경"), run.evidence("최신 환경")]
    if culprit and culprit.run:
        evidence.append(culprit.run.evidence(f"{_named(culprit.library)} 버전만 올린 환경"))
    return subject.finding(
        RULE.id,
        place,
        title=f"최신 {_named(culprit.library) if culprit else '환경'}에서는 {effect}",
        severity="note",
        note="최신 환경에서는 여기서 멈춘다" if place.line else "",
        detail=detail,
        tables=(table,),
        evidence=tuple(evidence),
    )
