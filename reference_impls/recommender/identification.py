"""Whether a recommender learns tastes, told from ratings in which no mean says anything."""

from functools import cache

import numpy as np

from reference_impls.common.abilities import Identity, Shortcoming, Specimen, Trait
from reference_impls.common.task import Case, Files, Probe
from reference_impls.recommender.algorithm import biased_mean, global_mean, rmse
from reference_impls.recommender.data import case_of
from reference_impls.recommender.files import ratings_of, read_predictions
from reference_impls.recommender.formulas import COSINE, PEARSON

_USERS, _ITEMS, _TRAINING, _TEST = 90, 56, 2000, 150
_LEARNT, _BLIND = 0.7, 0.97  # of the error of the global mean
_PERSONALISED = r"similar|pearson|cosine|neighbou?r|latent|factori[sz]|svd|collaborative|유사도|협업"


@cache
def planted_tastes() -> Case:
    """Return two groups of users, each of which likes the half of the items that the other dislikes."""
    rng = np.random.default_rng(0)
    user, item = np.divmod(rng.choice(_USERS * _ITEMS, _TRAINING + _TEST, replace=False), _ITEMS)
    likes = rng.permutation(_USERS)[user] % 2 == rng.permutation(_ITEMS)[item] % 2
    values = np.where(likes, 4, 1) + rng.integers(0, 2, len(user))
    rows = list(zip((user + 1).tolist(), (item + 1).tolist(), values.tolist(), strict=True))
    return case_of("planted-tastes", rows[:_TRAINING], rows[_TRAINING:])


def identify(program: Specimen) -> Identity | None:
    """Return the similarity that the program uses, if any was recognised, and how far it follows tastes."""
    case = planted_tastes()
    error = _error(case, program.run(case) or {})
    if error is None:
        return None
    train, test = ratings_of(case)
    plain = rmse(global_mean(train, test), test.values)
    similarity = next((name for name in (PEARSON, COSINE) if name in program.quantities), None)
    # Centred cosine is Pearson's formula, so only the claim of Pearson's can be contradicted.
    traits = (Trait(COSINE, "cosine|코사인", True), Trait(PEARSON, "pearson|피어슨", False))
    if similarity:
        phrase = f"{similarity}로 이웃을 찾는 협업 필터링"
    elif error < _LEARNT * plain:
        phrase = "사용자의 취향을 학습하는 모델"
    else:
        phrase = ""  # a sound model may need more data than this to learn
    shortcomings = []
    if error > _BLIND * plain and program.results and all(_loses_to_means(*result) for result in program.results):
        phrase = phrase or "사용자의 취향을 가리지 못하는 모델"
        probe = Probe(
            case,
            "취향이 정반대인 사용자들을 가리지 못한다",
            False,
            f"두 무리가 서로 반대쪽 아이템에 4~5점을, 나머지에 1~2점을 준 데이터에서 RMSE가 {error:.2f}이다. "
            f"전체 평균으로만 답해도 {plain:.2f}이고, 취향을 배우면 0.5 가까이 내려간다. "
            "필수 케이스에서도 사용자·아이템 평균을 넘어서지 못했다.",
        )
        remedy = "유사도나 잠재 요인이 예측에 실제로 반영되는지, 학습이 너무 일찍 끝나지는 않는지 확인한다."
        shortcomings.append(Shortcoming(probe, remedy, only_if=_PERSONALISED))
    return Identity(phrase, (case,), traits if similarity == COSINE else (), tuple(shortcomings)) if phrase else None


def _error(case: Case, outputs: Files) -> float | None:
    values = read_predictions(case, outputs).values
    return None if np.isnan(values).any() else rmse(values, ratings_of(case)[1].values)


def _loses_to_means(case: Case, outputs: Files) -> bool:
    train, test = ratings_of(case)
    error = _error(case, outputs)
    return error is not None and error > rmse(biased_mean(train, test), test.values)
