"""Which similarity a function computes, told by looking its numbers up among those of all pairs of users or items.

Any similarity is allowed, so one that is not recognised is never called wrong.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from reference_impls.common.abilities import Call, Formula, FormulaError
from reference_impls.common.values import Values, telling_calls
from reference_impls.recommender.algorithm import Floats
from reference_impls.recommender.data import tiny
from reference_impls.recommender.files import ratings_of

COSINE, PEARSON = "코사인 유사도", "피어슨 상관계수"
_ENOUGH, _MOST = 12, 0.9
_NUMERATOR = "numerator of product-of-sums"
_ROOTS = "분모는 두 제곱합의 제곱근을 서로 곱한 값이다."
# By id: the quantity meant, what is computed, and the remedy.
_MISTAKES = {
    "product-of-sums": (
        PEARSON,
        "분자로 편차끼리 곱한 것의 합이 아니라, 편차의 합끼리 곱한 값을 쓴다.",
        "함께 평가한 아이템마다 두 편차를 곱하고, 그 곱을 더해 분자로 쓴다.",
    ),
    "one-sided-norm": (
        COSINE,
        "한쪽의 노름은 모든 평점에서, 다른 쪽의 노름은 함께 평가한 것에서만 구해 두 인자를 맞바꾸면 값이 달라진다.",
        "두 노름을 모두 각자의 전체 평점에서 구하거나, 모두 함께 평가한 것에서만 구한다.",
    ),
    "cosine-without-root": (COSINE, "분모의 제곱합에 제곱근을 씌우지 않는다.", _ROOTS),
    "pearson-without-root": (PEARSON, "분모의 제곱합에 제곱근을 씌우지 않는다.", _ROOTS),
    "cosine-added-norms": (COSINE, "분모에서 두 노름을 곱하지 않고 더한다.", _ROOTS),
    "pearson-added-norms": (PEARSON, "분모에서 두 노름을 곱하지 않고 더한다.", _ROOTS),
}


def recognise(name: str, calls: Sequence[Call]) -> Formula | None:
    """Say which similarity the calls computed on the tiny input, and which known mistake they show."""
    telling, tables = telling_calls(calls), _tables()
    if len(telling) < _ENOUGH:
        return None
    for key in (COSINE, PEARSON, *_MISTAKES):
        matching = [call for call in telling if call.value in tables[key]]
        if len(matching) < _MOST * len(telling):
            continue
        if key not in _MISTAKES:
            return Formula(key)
        quantity, mistake, remedy = _MISTAKES[key]
        observed = f"{mistake} 돌려준 서로 다른 값 {len(telling):,}개 중 {len(matching):,}개가 그렇게 계산한 값과 같다."
        parts = (part for part in matching[0].variables if key == "product-of-sums" and _is_numerator(part, matching))
        return Formula(quantity, FormulaError(matching[0], observed, remedy, next(parts, ""), key != "one-sided-norm"))
    return None


def _is_numerator(name: str, calls: Sequence[Call]) -> bool:
    return all(name in call.variables and call.variables[name] in _tables()[_NUMERATOR] for call in calls)


@cache
def _tables() -> dict[str, Values]:
    train, _ = ratings_of(tiny())
    by_user = np.zeros((train.users.max(), train.items.max()))
    by_user[train.users - 1, train.items - 1] = train.values
    found: dict[str, list[float]] = defaultdict(list)
    with np.errstate(divide="ignore", invalid="ignore"):
        for matrix in (by_user, by_user.T):
            for key, values in _similarities(matrix):
                found[key] += values.ravel().tolist()
    return {key: Values(values) for key, values in found.items()}


def _similarities(ratings: Floats) -> Iterator[tuple[str, Floats]]:
    """Yield each formula's value for every pair of rows. A missing rating is 0."""
    rated = (ratings > 0).astype(float)
    centred = (ratings - ratings.sum(axis=1, keepdims=True) / rated.sum(axis=1, keepdims=True)) * rated
    adjusted = (ratings - ratings.sum(axis=0) / rated.sum(axis=0)) * rated
    for quantity, name, values in ((COSINE, "cosine", ratings), (PEARSON, "pearson", centred), (PEARSON, "", adjusted)):
        products = values @ values.T
        shared = values**2 @ rated.T  # a row's squares over what both rated
        whole = np.broadcast_to((values**2).sum(axis=1, keepdims=True), shared.shape)
        for squares in (shared, whole):
            yield quantity, products / np.sqrt(squares * squares.T)
            if name:
                yield f"{name}-without-root", products / (squares * squares.T)
                yield f"{name}-added-norms", products / (np.sqrt(squares) + np.sqrt(squares.T))
        if quantity == COSINE:
            yield "one-sided-norm", products / np.sqrt(whole * shared.T)
    sums, squares = centred @ rated.T, centred**2 @ rated.T
    yield _NUMERATOR, sums * sums.T
    yield "product-of-sums", sums * sums.T / np.sqrt(squares * squares.T)
    # The textbook's form, with both means taken over what both rated.
    count, sums = rated @ rated.T, ratings @ rated.T
    spread = ratings**2 @ rated.T - sums**2 / count
    yield PEARSON, (ratings @ ratings.T - sums * sums.T / count) / np.sqrt(spread * spread.T)
