"""A reported score has nothing beside it to show whether it is good."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.documents.claims import wording
from rules.documents.claims.claim import Claim
from rules.documents.claims.measures import NUMBER, Number
from rules.documents.library import library
from rules.experiments.claims import display
from rules.experiments.claims.collection import claims_of
from rules.finding import Finding, Table
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="missing-baseline",
    name="베이스라인 없는 보고 수치",
    why="단순한 방법의 점수가 옆에 없으면, 그 수치가 좋은 것인지 모델이 아무것도 배우지 못한 것인지 알 수 없다.",
    remedy="가장 흔한 클래스나 전체 평균처럼 학습 없이 얻는 점수를 함께 적는다.",
    theme="results",
    stage=Stage.CLAIMS,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    documents = library(subject.project)
    claims = [claim for claim in subject.derived(claims_of) if claim.places[0].cell is None]
    # A count of rules, or agreement with an answer key, is read without a baseline.
    if not any(claim.call for claim in claims) or not claims[0].measure.needs_baseline:
        return
    text = "\n".join(document.text for document in documents.about(subject.entry)).lower()
    if wording.BASELINE.search(text) or not documents.complete(subject.entry):
        return
    tied = [(claim, claim.call.case) for claim in claims if claim.call]
    claim, case = max(tied, key=lambda pair: (_is_required(subject, pair[1]), pair[1].size))
    baselines = {name: claim.score(metrics) for name, metrics in subject.task.baselines(case).items()}
    scores = {name: score for name, score in baselines.items() if score is not None}
    if not scores or _compares(text, claims, scores):
        return
    finding = subject.finding(
        RULE.id,
        title=f"{claim.measure.label} 값을 견줄 베이스라인이 문서에 없다",
        severity="minor",
        basis="read",
        scope="extra",
        detail="문서는 이 프로그램의 점수만 적는다.",
        remedy=f"점수 옆에 {', '.join(scores)} 같은 단순한 방법의 점수를 함께 적는다.",
        **display.located([claim]),
    )
    same_data = [other for other, its in tied if its == case and other.unit == claim.unit]
    yield finding if case.id in subject.generated else _with_scores(finding, case, same_data, scores)


def _with_scores(finding: Finding, case: Case, claims: list[Claim], baselines: Mapping[str, float]) -> Finding:
    first = claims[0]
    out_of = f"/{first.total}" if first.unit == "count" else ""
    rows = [
        (name, first.show(score, first.unit == "plain").removesuffix(".0") + out_of)
        for name, score in baselines.items()
    ]
    listed = ", ".join(map(" ".join, rows))
    detail = f"{finding.detail} {quote(case.id)} 데이터에서 단순한 방법이 내는 점수는 {listed}이다."
    if level := [claim for claim in claims if any(map(claim.reported.matches, baselines.values()))]:
        detail += f" 문서의 값 가운데 하나({quote(level[0].text)})는 베이스라인과 똑같다."
    for claim in claims:
        options = f" ({quote(' '.join(claim.call.options))})" if claim.call and claim.call.options else ""
        rows.append((f"문서의 값{options}", claim.show(claim.reported.value) + out_of))
    table = Table(("방법", first.measure.label), tuple(rows), f"{quote(case.id)} 데이터")
    return replace(finding, detail=detail, tables=(table,))


def _is_required(subject: Subject, case: Case) -> bool:
    return any(trial.case.id == case.id for trial in subject.required)


def _compares(text: str, claims: list[Claim], baselines: Mapping[str, float]) -> bool:
    """Whether another method's score is given: by its name, or by a baseline's value that is not the program's own."""
    if any(claim.rival for claim in claims):
        return True
    own = {claim.reported.value for claim in claims if claim.call}
    numbers = [number for number in map(Number.of, NUMBER.finditer(text)) if number.decimals > 1]
    return any(n.reported(1).matches(score) for n in numbers if n.value not in own for score in baselines.values())
