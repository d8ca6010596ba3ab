"""Lloyd's algorithm as the handout gives it, with a switch for each mistake that students often make."""

import numpy as np

_MOST_ROUNDS = 1000
_MARGIN = 1e-6


def cluster(points: np.ndarray, k: int, mistake: str = "") -> list[int]:
    """Return each point's cluster. The first k points are the first centres."""
    return _run(points, k, mistake)[0]


def is_unambiguous(points: np.ndarray, k: int) -> bool:
    """Say whether every right program must agree: no point is ever tied between centres, and no cluster empties."""
    return len(points) >= k and _run(points, k, "")[1]


def _run(points: np.ndarray, k: int, mistake: str) -> tuple[list[int], bool]:
    if mistake == "truncated-input":
        points = np.trunc(points)
    centres, labels, unambiguous = points[:k].copy(), np.full(len(points), -1), True
    for _ in range(1 if mistake == "one-round" else _MOST_ROUNDS):
        distances = _distances(points, centres, mistake)
        assigned = distances.argmin(axis=1)
        gaps = np.diff(np.sort(distances, axis=1)[:, :2])
        if (gaps < _MARGIN).any() or len(set(assigned)) < k:
            unambiguous = False
        if (assigned == labels).all():
            break
        labels = assigned
        for label in set(labels):
            mean = points[labels == label].mean(axis=0)
            centres[label] = np.floor(mean) if mistake == "floored-mean" else mean
    return labels.tolist(), unambiguous


def _distances(points: np.ndarray, centres: np.ndarray, mistake: str) -> np.ndarray:
    gaps = np.abs(points[:, None, :] - centres[None, :, :])
    if mistake == "manhattan":
        return gaps.sum(axis=2)
    if mistake == "x-only":
        return gaps[:, :, 0]
    return np.sqrt((gaps**2).sum(axis=2))
