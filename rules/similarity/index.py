"""All files of one language, with each feature weighted by how few submissions hold it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rules.similarity.features import Numbers, Profile

# Code is common, and counts for nothing, when more than half of the submissions hold it, within these bounds.
# The upper one also bounds the work for one file, whatever the size of the class.
FEWEST_HOLDERS, MOST_HOLDERS = 3, 100
# A file is measured as if it held at least this much, about ten lines of rare code, so that scraps cannot score high.
LEAST_WEIGHT = 80.0
# How far a score follows the smaller file, so that padding or splitting a file hides little.
_SMALLER_SHARE = 0.75

Floats = NDArray[np.float64]


class Index:
    """`owners` gives each file's submission as a number, in order. Those from `class_size` up belong to the archive."""

    def __init__(
        self, files: Sequence[Profile], owners: Sequence[int], class_size: int, starter: Sequence[Profile]
    ) -> None:
        self.files = files
        self.owners = np.array(owners)
        self._features, columns = np.unique(np.concatenate([file.features for file in files]), return_inverse=True)
        rows = np.repeat(np.arange(len(files)), [len(file.features) for file in files])
        holdings = csr_array((np.ones(len(rows), bool), (self.owners[rows], columns)))
        self._weights = _rarity(holdings)
        self._weights[_rarity(holdings[:class_size]) == 0] = 0
        for file in starter:
            self._weights[np.isin(self._features, file.features)] = 0
        self._weighted = csr_array((self._weights[columns], (rows, columns)))
        self._weighted.eliminate_zeros()
        # Of the same type as the weights, or each product would convert the whole of it.
        self._holders = csr_array(self._weighted.sign().T)
        self.totals: Floats = self._weighted.sum(axis=1)

    def compare(self, owner: int) -> tuple[Numbers, Numbers, Floats]:
        """Return pairs of one submission's file and another's that share rare code, and their scores from 0 to 1."""
        start, end = np.searchsorted(self.owners, [owner, owner + 1])
        shared = (self._weighted[start:end] @ self._holders).tocoo()
        foreign = self.owners[shared.col] != owner
        own, others = shared.row[foreign] + start, shared.col[foreign]
        smaller = np.minimum(self.totals[own], self.totals[others])
        larger = np.maximum(self.totals[own], self.totals[others])
        size = np.maximum(smaller**_SMALLER_SHARE * larger ** (1 - _SMALLER_SHARE), LEAST_WEIGHT)
        return own, others, shared.data[foreign] / size

    def shared(self, first: Profile, second: Profile) -> dict[int, float]:
        """Return the weight of each feature that counts and that both files hold."""
        features = np.intersect1d(first.features, second.features, assume_unique=True)
        weights = self._weights[np.searchsorted(self._features, features)]
        return dict(zip(features[weights > 0].tolist(), weights[weights > 0].tolist(), strict=True))

    def is_common(self, row: int) -> bool:
        """Whether a sizeable file holds almost nothing but starter code and code that much of the class shares."""
        count = len(self.files[row].features)
        return bool(count >= 2 * LEAST_WEIGHT and self.totals[row] < 0.05 * count)


def _rarity(holdings: csr_array) -> Floats:
    """Weigh each feature: 1 where at most two submissions hold it, falling to 0 where it is common."""
    submissions = np.count_nonzero(np.diff(holdings.indptr))
    most = min(max(submissions / 2, FEWEST_HOLDERS), MOST_HOLDERS)
    holders = np.maximum(holdings.sum(axis=0), 2)
    return np.where(holders <= most, np.log(most / (holders - 1)) / np.log(most), 0)
