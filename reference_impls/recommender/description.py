"""What the unanswered rows of an output have in common, what its predictions depend on, and which leave the scale."""

from collections.abc import Iterator

import numpy as np

from reference_impls.common.abilities import Excess
from reference_impls.common.description import Boundary, position_traits, shared_traits
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.recommender.algorithm import HIGHEST, LOWEST, Floats, Ints, Ratings, rmse
from reference_impls.recommender.files import ratings_of, read_predictions

_ENOUGH_ROWS = 20
_FAR = 0.5  # rating points between the mean prediction and the mean rating
_SLACK = 1e-4  # a weighted mean of fives may come out a hair above 5


def describe(case: Case, outputs: Files) -> list[str]:
    """Return Korean sentences about the rows without a usable number, and about the predictions as a whole."""
    (train, test), values = ratings_of(case), read_predictions(case, outputs).values
    users, items = set(train.users.tolist()), set(train.items.tolist())

    def traits(row: int) -> Iterator[str]:
        yield from position_traits(row, len(values), "테스트 파일")
        yield f"{test.users[row]}번 사용자의 행이다"
        yield f"{test.items[row]}번 아이템의 행이다"
        if test.users[row] not in users:
            yield Boundary("학습 데이터에 없는 사용자의 행이다")
        if test.items[row] not in items:
            yield Boundary("학습 데이터에 없는 아이템의 행이다")

    rows, blank = range(len(values)), np.isnan(values)
    answered = Ratings(test.users[~blank], test.items[~blank], test.values[~blank])
    return [
        *shared_traits("예측이 없는 행", np.flatnonzero(blank).tolist(), rows, traits),
        *shared_traits("0점 안팎으로 예측한 행", np.flatnonzero(abs(values) < LOWEST / 2).tolist(), rows, traits),
        *_as_a_whole(train, answered, values[~blank]),
    ]


def _as_a_whole(train: Ratings, test: Ratings, values: Floats) -> Iterator[str]:
    if len(values) < _ENOUGH_ROWS:
        return
    if values.min() == values.max():
        yield f"예측 {len(values):,}개가 모두 같은 값({values[0]:g})이다."
        return
    if np.array_equal(values, test.values):
        yield f"예측 {len(values):,}개가 모두 테스트 파일에 적힌 평점과 같다."
        return
    if _is_settled_by(test.users, values):
        yield "한 사용자의 예측은 아이템이 달라도 모두 같다."
    elif _is_settled_by(test.items, values):
        yield "한 아이템의 예측은 사용자가 달라도 모두 같다."
    if np.array_equal(values, values.round()):
        yield "예측이 모두 정수다."
    if abs(values.mean() - train.values.mean()) > _FAR:
        yield f"학습 평점의 평균은 {train.values.mean():.2f}인데 예측의 평균은 {values.mean():.2f}이다."
    if outside := int(((values < LOWEST - _FAR) | (values > HIGHEST + _FAR)).sum()):
        yield f"예측 {len(values):,}개 중 {outside:,}개가 평점 범위를 {_FAR}점 넘게 벗어난다."


def _is_settled_by(ids: Ints, values: Floats) -> bool:
    """Tell whether rows with one id always have one value, where enough ids repeat for that to mean something."""
    distinct = len(set(ids.tolist()))
    pairs = set(zip(ids.tolist(), values.tolist(), strict=True))
    return len(ids) - distinct >= _ENOUGH_ROWS / 2 and len(pairs) == distinct


def excess(case: Case, outputs: Files) -> Excess | None:
    """Count the predictions outside the scale, and measure what clipping them would gain."""
    read = read_predictions(case, outputs).values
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
