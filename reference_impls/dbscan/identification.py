"""Which of DBSCAN's accepted conventions a program follows."""

from reference_impls.common.abilities import Identity, Specimen
from reference_impls.dbscan import data
from reference_impls.dbscan.comparison import judge

# By the start of a convention's name: the neighbours that a core point needs.
_COUNTING = {
    "minpts+0": "자신을 포함해 MinPts개 이상",
    "minpts+1": "자신을 빼고 MinPts개 이상",
    "minpts+2": "자신을 빼고 MinPts개 초과",
}


def identify(program: Specimen) -> Identity | None:
    """Return how the program counts a core point's neighbours, or that it attaches noise to clusters."""
    verdicts = (judge(required, outputs, None) for required, outputs in program.results)
    if any(name.endswith("adopts") for verdict in verdicts for name in verdict.conventions):
        return Identity("잡음을 가까운 클러스터에 붙이는 DBSCAN")
    case = data.borderline_cores()
    conventions = judge(case, program.run(case) or {}, None).conventions
    counting = [words for start, words in _COUNTING.items() if f"{start} <=eps" in conventions]
    return Identity(f"이웃이 {counting[0]}인 점을 핵심점으로 삼는 DBSCAN", (case,)) if len(counting) == 1 else None
