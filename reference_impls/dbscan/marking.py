"""What the marks of DBSCAN rest on: the overlap with the true clusters, unseen points and samples of the plane."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from reference_impls.common.lines import write_rows
from reference_impls.common.marking import other_ending, sample_id
from reference_impls.common.task import Case, Files, Probe, Verdict
from reference_impls.dbscan.data import scatter, tiny
from reference_impls.dbscan.files import problem_of, read_clusters
from reference_impls.dbscan.scores import jaccard

_SAMPLE_SHARES = (1 / 8, 1 / 4, 1 / 2)  # of the points
_POINTS_PER_MIN_POINT = 25  # in each unseen cluster


class DbscanMarking:
    """Meets `Sampleable`, `Paced`, `Divisible` and `Renewable`."""

    time_follows_size = True
    usual_cpu = 10.0
    batch_size = 16

    def samples(self, case: Case) -> Sequence[Case]:
        """Keep the leftmost points, so that the density stays, and ask for no more clusters than they hold."""
        from_left = np.argsort(problem_of(case).points.xy[:, 0], kind="stable").tolist()
        samples = []
        for number, share in enumerate(_SAMPLE_SHARES, 1):
            sample = _of_rows(case, sample_id(case, number), sorted(from_left[: int(share * len(from_left)) + 1]))
            problem = problem_of(sample)
            if wanted := min(problem.wanted, *(problem.structure(more).count for more in (0, 1, 2))):
                samples.append(replace(sample, args=(case.args[0], str(wanted), *case.args[2:])))
        return samples

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        """Compare with the reference's clusters, since the course's ideal files are not the output of DBSCAN."""
        problem = problem_of(case)
        expected = [frozenset(rows.tolist()) for rows in problem.clusters()]
        written = [file.rows for file in read_clusters(problem.points, outputs) if file.rows]
        return min(jaccard(expected, written), jaccard(written, expected))

    def unseen(self, like: Case, seed: int) -> Case:
        problem = problem_of(like)
        return scatter("unseen", like.args, _POINTS_PER_MIN_POINT * problem.wanted * problem.min_points, seed)

    def relabelled(self, case: Case, seed: int) -> Case:
        rows = list(range(len(problem_of(case).points.ids)))
        Random(seed).shuffle(rows)
        return _of_rows(case, f"{case.id}-relabelled", rows)

    def changes_of_form(self) -> list[Probe]:
        """Return the probes that change the tiny input in ways that mean nothing."""
        return [other_ending(tiny())]


def _of_rows(case: Case, name: str, rows: Sequence[int]) -> Case:
    """Return a case of these points, whose ids are their new row numbers."""
    places = problem_of(case).points.xy[list(rows)].tolist()
    text = write_rows((index, f"{x:.6f}", f"{y:.6f}") for index, (x, y) in enumerate(places))
    return replace(case, id=name, inputs={**case.inputs, case.args[0]: text}, answers={})
