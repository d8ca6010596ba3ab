"""Predictions belong to the test set whose pairs of user and item they are for."""

from reference_impls.common.provenance import MOST, Implied
from reference_impls.common.task import Case
from reference_impls.recommender.files import read_predictions


def implied_arguments(case: Case, output: bytes) -> Implied | None:
    read = read_predictions(case, output)
    known = sum(line is not None for line in read.lines)
    return {} if known and known >= MOST * (known + len(read.surplus) + len(read.unread)) else None
