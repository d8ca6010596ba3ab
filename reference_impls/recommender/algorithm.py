"""Biased matrix factorisation by stochastic gradient descent, and the means that it has to beat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.intp]
Floats = NDArray[np.float64]
LOWEST, HIGHEST = 1.0, 5.0


@dataclass(frozen=True)
class Ratings:
    users: Ints
    items: Ints
    values: Floats  # NaN in a test file without ratings


@dataclass(frozen=True)
class Settings:
    factors: int = 100
    epochs: int = 20
    rate: float = 0.005
    penalty: float = 0.02
    seed: int = 0


def predict(train: Ratings, test: Ratings, settings: Settings) -> Floats:
    """An unseen user or item has no bias and no factors, so the rest of the model answers."""
    rng = np.random.default_rng(settings.seed)
    users, test_users, user_count = _indices(train.users, test.users)
    items, test_items, item_count = _indices(train.items, test.items)
    order = np.lexsort((train.values, items, users))[rng.permutation(len(users))]
    start = [rng.normal(0, 0.1, (count + 1, settings.factors)) for count in (user_count, item_count)]
    start[0][-1] = start[1][-1] = 0
    p, q = descend(Ratings(users[order], items[order], train.values[order]), start[0], start[1], settings)
    estimates: Floats = train.values.mean() + np.einsum("ij,ij->i", p[test_users], q[test_items])
    return estimates.clip(LOWEST, HIGHEST)


def descend(ratings: Ratings, user_factors: Floats, item_factors: Floats, settings: Settings) -> tuple[Floats, Floats]:
    """One step for each rating in the order given, with both sides updated from their old values.

    Returns rows of (factors, bias, 1) for users and (factors, 1, bias) for items, so one dot product holds the biases.
    """
    p = np.hstack([user_factors, np.tile([0.0, 1.0], (len(user_factors), 1))])
    q = np.hstack([item_factors, np.tile([1.0, 0.0], (len(item_factors), 1))])
    residuals, keep = ratings.values - ratings.values.mean(), 1 - settings.rate * settings.penalty
    batches = [(ratings.users[rows], ratings.items[rows], residuals[rows]) for rows in _independent(ratings)]
    for _ in range(settings.epochs):
        for users, items, targets in batches:
            old_p, old_q = p.take(users, axis=0), q.take(items, axis=0)
            step = (settings.rate * (targets - np.vecdot(old_p, old_q)))[:, None]
            new_p, new_q = step * old_q, step * old_p
            old_p *= keep
            old_q *= keep
            new_p += old_p
            new_q += old_q
            new_p[:, -1] = new_q[:, -2] = 1
            p[users], q[items] = new_p, new_q
    return p, q


def _independent(ratings: Ratings) -> list[Ints]:
    """Batches in which no user or item repeats, and that keep each one's steps in order: the result is sequential."""
    user_depth, item_depth = [0] * (int(ratings.users.max()) + 1), [0] * (int(ratings.items.max()) + 1)
    depths = []
    for user, item in zip(ratings.users.tolist(), ratings.items.tolist(), strict=True):
        depth = user_depth[user] = item_depth[item] = max(user_depth[user], item_depth[item]) + 1
        depths.append(depth)
    return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[1:-1])


def _indices(known: Ints, asked: Ints) -> tuple[Ints, Ints, int]:
    """Ids as row numbers. All unseen ids share the row after the last."""
    ids, rows = np.unique(known, return_inverse=True)
    return rows, np.where(np.isin(asked, ids), np.searchsorted(ids, asked), len(ids)), len(ids)


def global_mean(train: Ratings, test: Ratings) -> Floats:
    return np.full(len(test.users), train.values.mean())


def biased_mean(train: Ratings, test: Ratings) -> Floats:
    """The global mean, moved by how far the user's mean and the item's mean lie from it."""
    estimates, residuals = global_mean(train, test), train.values - train.values.mean()
    for known, asked in ((train.users, test.users), (train.items, test.items)):
        rows, asked_rows, _ = _indices(known, asked)
        estimates += np.append(np.bincount(rows, residuals) / np.bincount(rows), 0)[asked_rows]
    return estimates


def rmse(estimates: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.mean((estimates - truth) ** 2)))
