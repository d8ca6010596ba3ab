"""Predicted ratings leave the scale of 1 to 5."""

from collections.abc import Iterator

from reference_impls.text import quote
from rules.finding import Finding
from rules.model.files import accesses
from rules.rule import Rule, Stage
from rules.subject import Subject

_SLACK = 1e-4  # a weighted mean of fives may come out a hair above 5


def examine(subject: Subject) -> Iterator[Finding]:
    if subject.task.name != "recommender":
        return
    from reference_impls.recommender.algorithm import HIGHEST, LOWEST, rmse
    from reference_impls.recommender.files import output_name, ratings_of, read_predictions

    for trial in subject.working:
        read = read_predictions(trial.case, trial.run.outputs[output_name(trial.case)]).values
        numbered = abs(read) >= 0  # false where a row has no number
        values, truth = read[numbered], ratings_of(trial.case)[1].values[numbered]
        low, high = int((values < LOWEST - _SLACK).sum()), int((values > HIGHEST + _SLACK).sum())
        if not low + high:
            continue
        modules = subject.project.closure(subject.entry) if subject.language == "python" else ()
        writes = [access for module in modules for access in accesses(subject.project, module) if access.mode in "wa"]
        place = writes[0].module.place(writes[0].call) if len(writes) == 1 else None
        yield Finding(
            rule=RULE.id,
            title=f"예측 {len(values):,}개 중 {low + high:,}개가 평점 범위(1~5)를 벗어난다",
            severity="minor",
            basis="proven",
            assignment=subject.assignment,
            path=place.path if place else subject.entry,
            line=place.line if place else None,
            note="여기서 예측을 파일에 쓴다",
            detail=f"{quote(trial.case.id)} 케이스에서 1보다 작은 예측이 {low:,}개, 5보다 큰 예측이 {high:,}개다"
            f"(최소 {values.min():.2f}, 최대 {values.max():.2f}). 범위 안으로 자르면 RMSE가 "
            f"{rmse(values, truth):.4f}에서 {rmse(values.clip(LOWEST, HIGHEST), truth):.4f}까지 내려간다.",
            evidence=(trial.run.evidence(f"{trial.case.id} 케이스"),),
        )
        return


RULE = Rule(
    id="out-of-range",
    name="범위를 벗어난 예측",
    why="평점은 1에서 5 사이이므로 그 밖의 예측은 맞을 수가 없고 오차만 키운다.",
    remedy="쓰기 전에 `min(5, max(1, 예측))`으로 자른다.",
    theme="results",
    minutes=2,
    examine=examine,
    stage=Stage.PROBES,
)
