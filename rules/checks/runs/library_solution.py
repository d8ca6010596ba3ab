"""A library does the assignment. That holds the grade, or is charged where the course forbids the library."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.abilities import Delegable
from reference_impls.common.text import quote
from rules.diagnosis.delegation import Delegation, delegation
from rules.diagnosis.reference_use import reference_use
from rules.finding import Finding, Method, Skip
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="library-solution",
    name="라이브러리가 대신 푼 과제",
    why="과제는 알고리즘을 직접 구현하는 것이다. 라이브러리의 결과를 옮겨 쓴 프로그램의 점수는 그 라이브러리의 점수다.",
    remedy="알고리즘은 직접 구현하고, 라이브러리는 결과를 비교하거나 그림을 그리는 데에만 쓴다.",
    theme="copying",
    minutes=120,
    stage=Stage.CASES,
    kind="origin",
)
_CHANGED = "작은 입력에서 이 호출이 돌려주는 값만 바꾸자 프로그램의 결과가 달라졌다."


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding | Method | Skip]:
    if ours := reference_use(subject):
        yield _finding_on_references(subject, ours)
        return
    if subject.language != "python":
        if subject.forbidden:
            reason = "라이브러리 호출은 Python 프로그램에서만 관찰할 수 있다."
            yield Skip("금지한 라이브러리의 사용", reason, "조교가 코드를 읽어 확인한다.")
        return
    known = subject.task.libraries if isinstance(subject.task, Delegable) else ()
    for names, is_forbidden in ((subject.forbidden, True), (known, False)):
        found = delegation(subject, names) if subject.tiny.produced else None
        if found and found.effect != "same":
            yield _finding(subject, found, is_forbidden)
            if found.effect == "changed":
                yield Method(f"{quote(found.calls[0].name)} 라이브러리에 과제를 맡기는 구현")
            return


def _finding_on_references(subject: Subject, found: Delegation) -> Finding:
    name = quote(found.calls[0].name)
    if found.effect == "changed":
        title = f"결과를 직접 구현한 코드가 아니라 auditor의 참조 구현({name})에서 얻는다"
        detail = _CHANGED
    else:
        title = f"auditor의 참조 구현을 쓸 수 있는 코드({name})를 실행 중에 부른다"
        detail = "참조 구현은 채점 환경에 설치하지 않는다. 결과가 거기에 달려 있는지는 가리지 못했다."
    return _worded(subject, found, title, detail, is_charged=False)


def _finding(subject: Subject, found: Delegation, is_forbidden: bool) -> Finding:
    name = quote(found.calls[0].name)
    if found.effect == "changed":
        title = f"결과를 직접 구현한 코드가 아니라 {name} 호출에서 얻는다"
        detail = _CHANGED
    else:
        title = f"과제를 대신 풀 수 있는 {name} 코드를 실행 중에 호출한다"
        detail = "호출은 관찰했지만, 결과가 그 값에서 나오는지 비교에만 쓰이는지는 가리지 못했다."
    if is_forbidden:
        detail += " 과목에서 쓰지 못하게 한 라이브러리다."
    return _worded(subject, found, title, detail, is_charged=is_forbidden and found.effect == "changed")


def _worded(subject: Subject, found: Delegation, title: str, detail: str, is_charged: bool) -> Finding:
    first, *others = found.places
    if not is_charged:
        detail += " 조교가 판단할 때까지 성적을 보류한다."
    labels = ("호출을 관찰한 실행", "호출의 결과를 바꾼 실행")
    return subject.finding(
        RULE.id,
        first,
        title=title,
        severity="critical",
        scope="result",
        note="여기서 라이브러리를 부른다",
        detail=detail,
        related=tuple(replace(place, note="여기서도 부른다") for place in others[:3]),
        evidence=tuple(run.evidence(label) for run, label in zip(found.runs, labels, strict=False)),
        holds=not is_charged,
        voids=True,
    )
