"""Predictions that leave the rating scale."""

from reference_impls.common.abilities import Excess
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from reference_impls.recommender.algorithm import HIGHEST, LOWEST, rmse
from reference_impls.recommender.files import ratings_of, read_predictions

_SLACK = 1e-4  # a weighted mean of fives may come out a hair above 5


def excess(case: Case, output: bytes) -> Excess | None:
    """Count the predictions outside the scale, and measure what clipping them would gain."""
    read = read_predictions(case, output).values
    numbered = abs(read) >= 0  # false where a row has no number
    values, truth = read[numbered], ratings_of(case)[1].values[numbered]
    low, high = int((values < LOWEST - _SLACK).sum()), int((values > HIGHEST + _SLACK).sum())
    if not low + high:
        return None
    sides = [f"{side} 예측이 {count:,}개" for side, count in (("1보다 작은", low), ("5보다 큰", high)) if count]
    return Excess(
        f"예측 {len(values):,}개 중 {low + high:,}개가 평점 범위(1~5)를 벗어난다",
        f"{quote(case.id)} 케이스에서 {', '.join(sides)}다"
        f"(최소 {values.min():.2f}, 최대 {values.max():.2f}). 범위 안으로 자르면 RMSE가 "
        f"{rmse(values, truth):.4f}에서 {rmse(values.clip(LOWEST, HIGHEST), truth):.4f}까지 내려간다.",
    )
