"""Times the references beside mlxtend, scikit-learn and Surprise, on course-sized data and on ten times that.

    python benchmarks/references.py [--rounds 5]

Each side starts from the parsed data in the form that it prefers, and the two take turns. Results are compared too.
Times are CPU times. The SVD's ratio depends on the processor: ours spends its time in ten element-wise NumPy
passes over each batch and hardly any in BLAS, while Surprise makes one compiled pass for each rating.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from fractions import Fraction

import numpy as np
import pandas as pd
import surprise
from mlxtend.frequent_patterns import apriori, association_rules
from sklearn.cluster import DBSCAN

from reference_impls.apriori.algorithm import mine
from reference_impls.apriori.data import baskets
from reference_impls.dbscan.algorithm import dbscan
from reference_impls.dbscan.data import scatter
from reference_impls.dbscan.files import problem_of
from reference_impls.recommender.algorithm import Ratings, Settings, predict, rmse
from reference_impls.recommender.data import ratings

Contest = tuple[str, Callable[[], object], Callable[[], object]]


def rules(scale: int) -> Contest:
    transactions = baskets(500 * scale, 0)
    table = pd.DataFrame([[item in basket for item in range(20)] for basket in transactions])

    def ours() -> int:
        return len(list(mine(transactions, Fraction(5)).rules()))

    def theirs() -> int:
        return len(association_rules(apriori(table, min_support=0.05), min_threshold=0))

    return f"Apriori, {len(transactions):,} baskets: rules", ours, theirs


def clusters(scale: int) -> Contest:
    points = problem_of(scatter("points", ("input1.txt", "8", "15", "22"), 8000 * scale, 0)).points.xy
    return (
        f"DBSCAN, {len(points):,} points: clustered",
        lambda: np.count_nonzero(dbscan(points, 15, 22) >= 0),
        lambda: np.count_nonzero(DBSCAN(eps=15, min_samples=22).fit_predict(points) >= 0),
    )


def predictions(scale: int) -> Contest:
    known, asked = ratings(943 * scale, 1682, 100_000 * scale, 0)
    train, test = (
        Ratings(users, items, values.astype(float)) for users, items, values in (np.array(known).T, np.array(asked).T)
    )
    trainset = surprise.Dataset.load_from_df(pd.DataFrame(known), surprise.Reader()).build_full_trainset()

    def theirs() -> str:
        estimates = [prediction.est for prediction in surprise.SVD(random_state=0).fit(trainset).test(asked)]
        return f"{rmse(np.array(estimates), test.values):.4f}"

    label = f"SVD, {len(known) + len(asked):,} ratings: RMSE"
    return label, lambda: f"{rmse(predict(train, test, Settings()), test.values):.4f}", theirs


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    print("| task: result | ours | peer | our ms | peer's ms | peer's time over ours |\n|---|---|---|---|---|---|")
    for contest in (rules, clusters, predictions):
        for scale in (1, 10):
            label, ours, theirs = contest(scale)
            results = f"{ours()} | {theirs()}"  # also warms both up
            turns = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
            our_time, their_time = map(statistics.median, zip(*turns, strict=True))
            times = f"{our_time * 1000:,.1f} | {their_time * 1000:,.1f} | {their_time / our_time:.2f}"
            print(f"| {label} | {results} | {times} |", flush=True)


if __name__ == "__main__":
    main()
