"""What a recommender falls to when its model is lost, and an input that tells these apart.

Any model is allowed, so no variant can be "the reference with a slip": each is an answer that needs no model.
"""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np

from reference_impls.common.abilities import Variant
from reference_impls.common.task import Case, Files
from reference_impls.recommender.algorithm import Floats, Ints, Ratings, global_mean
from reference_impls.recommender.data import case_of
from reference_impls.recommender.files import output_name, ratings_of, write_predictions

_USE_THE_MODEL = "계산한 모델의 값이 예측에 실제로 들어가는지, 기본값으로 답하는 조건에 늘 걸리지는 않는지 확인한다."
_SIDE = 54


def _solve(estimate: Callable[[Ratings, Ratings], Floats], case: Case) -> Files:
    train, test = ratings_of(case)
    return {output_name(case): write_predictions(test, estimate(train, test))}


def _means(known: Ints, values: Floats, asked: Ints) -> Floats:
    means = {one: values[known == one].mean() for one in set(known.tolist())}
    return np.array([means.get(one, values.mean()) for one in asked.tolist()])


VARIANTS = (
    Variant(
        "test-ratings",
        "테스트 파일에 적힌 평점을 예측으로 그대로 쓴다.",
        "테스트 파일에서는 사용자와 아이템 번호만 읽는다.",
        partial(_solve, lambda train, test: test.values),
    ),
    Variant("one-value", "모든 행에 같은 값을 답한다.", _USE_THE_MODEL, partial(_solve, global_mean)),
    Variant(
        "user-mean",
        "아이템과 상관없이 그 사용자의 평균 평점만 답한다.",
        _USE_THE_MODEL,
        partial(_solve, lambda train, test: _means(train.users, train.values, test.users)),
    ),
)


def separating_cases() -> list[Case]:
    """Return ratings whose means are all whole numbers, so that a program's rounding cannot hide a match.

    Users and items have tastes as well, so that a sound model does not answer with a mean.
    """
    rng = Random(0)
    pairs = [(user, item) for user in range(_SIDE) for item in range(_SIDE)]
    train = [
        (user + 1, item + 1, 2 + user % 3 + (1 if (user // 3 + item) % 2 else -1))
        for user, item in pairs
        if (user // 6 + item // 6) % 3 == 0
    ]
    unrated = [(user, item) for user, item in pairs if (user // 6 + item // 6) % 3]
    test = [(user + 1, item + 1, rng.randint(1, 5)) for user, item in rng.sample(unrated, 60)]
    return [case_of("apart-means", train, test)]
