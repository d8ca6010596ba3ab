"""How often a reported score is accused: when it is honest, and when it is some standard deviations off.

The program's score is normally distributed. An honest claim is one of its runs, printed to four decimals.
"""

import argparse
import random
from collections import Counter

from rules.numerics.intervals import Reported, judge_varying

MEAN, SPREAD, DECIMALS = 0.953, 0.002, 4


def simulate(offset: float | None, trials: int, seed: int) -> tuple[Counter[str], float]:
    """The outcomes, and the mean number of runs that a verdict took. An offset of None is an honest claim."""
    rng = random.Random(seed)
    outcomes: Counter[str] = Counter()
    runs = 0
    for _ in range(trials):
        value = rng.gauss(MEAN, SPREAD) if offset is None else MEAN - offset * SPREAD
        scores = iter(lambda: rng.gauss(MEAN, SPREAD), None)
        judgement = judge_varying(Reported(round(value, DECIMALS), 10**-DECIMALS), scores)
        outcomes[judgement.outcome] += 1
        runs += len(judgement.scores)
    return outcomes, runs / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    columns = ("reproduced", "consistent", "not-reproduced")
    print(f"{'claim':<10}", *(f"{column:>15}" for column in columns), f"{'runs':>6}")
    for offset in (None, 3, 4, 5, 6):
        outcomes, runs = simulate(offset, args.trials, args.seed)
        shares = (f"{outcomes[column] / args.trials:>15.3%}" for column in columns)
        print(f"{'honest' if offset is None else f'{offset} sd off':<10}", *shares, f"{runs:>6.1f}")


if __name__ == "__main__":
    main()
