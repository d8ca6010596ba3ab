"""What every recommender keeps, since any model is allowed: a prediction is made of finite numbers."""

import math
import re
from collections.abc import Iterator

from reference_impls.common.history import UNKNOWN, Breach, History, Step, atoms, origin
from reference_impls.common.task import Case, Files

_NOT_FINITE = re.compile(rb"\b(nan|inf)\b", re.I)


def breaches(case: Case, outputs: Files, history: History) -> Iterator[Breach]:
    """A table may mark missing ratings with NaN, so only a lone number that came from finite ones is followed."""
    if not any(map(_NOT_FINITE.search, outputs.values())) or not history.is_complete:
        return
    last = next((step for step in reversed(history.steps) if any(map(_is_not_finite, step.writes.values()))), None)
    made = origin(last, _is_not_finite) if last else None
    if isinstance(made, Step) and not any(atom is UNKNOWN or _is_not_finite(atom) for atom in atoms((*made.inputs,))):
        yield Breach(
            "finite",
            made,
            "예측에 쓰는 값이 여기서 수가 아니게 된다.",
            "유한한 값만 읽었는데 결과는 NaN이거나 무한대이고, 결과 파일에도 그런 예측이 있다.",
            "분모가 0이거나 평균을 낼 평점이 하나도 없으면, 전체 평균 같은 기본값으로 답한다.",
        )


def _is_not_finite(value: object) -> bool:
    return isinstance(value, float) and not math.isfinite(value)
