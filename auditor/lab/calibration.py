"""How fast this machine is just now, so that a program's time means the same on any machine and under any load."""

import time
from statistics import median

_STANDARD_SECONDS = 0.0070  # that one round takes on the machine of docs/figures.md
_LEAST_ROUNDS, _MOST_ROUNDS = 3, 41


def pace(seconds: float = 0) -> float:
    """Return how many times slower than the standard this machine is. A run of more `seconds` gets more rounds."""
    rounds = min(max(round(seconds), _LEAST_ROUNDS), _MOST_ROUNDS)
    return median(_round() for _ in range(rounds)) / _STANDARD_SECONDS


def _round() -> float:
    """Time the kind of work that students' programs do: arithmetic, calls and look-ups in a loop."""
    started, counts = time.thread_time(), dict[int, float]()
    for number in range(60_000):
        counts[number % 997] = counts.get(number % 991, 0.0) + abs(number * 0.5 - 3)
    return time.thread_time() - started
