"""How much of a built-in reference implementation a submission's file holds.

The references are public, so any number of students may hold one. Their code therefore counts in full however common
it is in the class, and only starter code is left out.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rules.similarity.features import Hashes, Profile
from rules.similarity.index import LEAST_WEIGHT
from rules.similarity.ranking import Match, Norm

# Any program shares the language's idioms with a reference. In a long, annotated file they reach a third of it.
LINE = 0.4
NORM = Norm("python", 0, None, LINE)


def reference_matches(files: Sequence[Profile], reference: Profile, starter: Sequence[Profile]) -> list[Match]:
    """Return the files that hold much of the reference, best first. A file's own size hides nothing."""
    return sorted((m for m in scored(files, reference, starter) if m.stands_out), key=lambda match: -match.score)


def scored(files: Sequence[Profile], reference: Profile, starter: Sequence[Profile]) -> Iterator[Match]:
    """Yield each file in the reference's language, with the share of the reference that it holds."""
    counted = _counted(reference, starter)
    for file in files:
        if file.source.language == reference.source.language:
            held = len(np.intersect1d(counted, file.features, assume_unique=True))
            yield Match(file, reference, held / max(len(counted), LEAST_WEIGHT), NORM)


def shared_with_reference(match: Match, starter: Sequence[Profile]) -> dict[int, float]:
    """Return the features that a file has in common with a reference. All weigh the same."""
    return dict.fromkeys(np.intersect1d(_counted(match.second, starter), match.first.features).tolist(), 1.0)


def _counted(reference: Profile, starter: Sequence[Profile]) -> Hashes:
    features = reference.features
    for file in starter:
        features = np.setdiff1d(features, file.features, assume_unique=True)
    return features
