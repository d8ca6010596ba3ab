"""Points in; out, one file of ids for each cluster."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from reference_impls.common.errors import InputError
from reference_impls.common.lines import Line, bad_line, base_name, number, output_lines, read_lines, write_rows
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote
from reference_impls.dbscan.algorithm import Floats, Ints, Structure, largest, neighbours, structure

_ID = re.compile(r"\s*(-?[0-9]{1,18})(\.0*)?\s*")
_NAMED = re.compile(r"cluster[\W_]*?(-?\d{1,9})(\.\w+)*$", re.I)
_NUMBERED = re.compile(r"(-?\d{1,9})(\.txt)?$")


@dataclass(frozen=True)
class Points:
    ids: Sequence[int]
    xy: Floats

    @cached_property
    def rows(self) -> Mapping[int, int]:
        return {point: row for row, point in enumerate(self.ids)}


@dataclass(frozen=True)
class Problem:
    points: Points
    wanted: int
    eps: float
    min_points: int
    _structures: dict[tuple[int, bool], Structure] = field(default_factory=dict)

    def structure(self, more: int = 0, strict: bool = False) -> Structure:
        """With `more` neighbours needed for a core point; if `strict`, a point exactly `eps` away is no neighbour."""
        key = more, strict and len(self._closer) < len(self._pairs)
        if key not in self._structures:
            pairs = self._closer if strict else self._pairs
            self._structures[key] = structure(len(self.points.ids), pairs, self.min_points + more)
        return self._structures[key]

    def clusters(self) -> list[Ints]:
        return largest(self.structure().labels(), self.wanted)

    @cached_property
    def _pairs(self) -> Ints:
        return neighbours(self.points.xy, self.eps)

    @cached_property
    def _closer(self) -> Ints:
        gaps = self.points.xy[self._pairs[:, 0]] - self.points.xy[self._pairs[:, 1]]
        closer: Ints = self._pairs[np.hypot(*gaps.T) < self.eps]
        return closer


@lru_cache(maxsize=8)
def read_points(data: bytes, name: str) -> Points:
    found: dict[int, list[float | None]] = {}
    for line in read_lines(data, name):
        first, *rest = line.text.split()
        point, place = _ID.fullmatch(first), [number(cell) for cell in rest]
        if not point or len(place) != 2 or None in place:
            raise bad_line(name, line, "한 줄은 정수 id, x 좌표, y 좌표여야 한다.")
        if int(point[1]) in found:
            raise bad_line(name, line, "같은 id가 앞에 이미 나왔다.")
        found[int(point[1])] = place
    if not found:
        raise InputError(f"{quote(name)} 파일에 점이 하나도 없다.")
    return Points(list(found), np.array(list(found.values()), dtype=float))


def problem_of(case: Case) -> Problem:
    return _problem(case.inputs[case.args[0]], *case.args)


@lru_cache(maxsize=4)
def _problem(data: bytes, name: str, wanted: str, eps: str, min_points: str) -> Problem:
    radius = number(eps)
    if radius is None or radius <= 0:
        raise InputError(f"Eps는 0보다 큰 수여야 한다: {quote(eps)}")
    return Problem(read_points(data, name), _positive(wanted, "클러스터 수"), radius, _positive(min_points, "MinPts"))


def _positive(text: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) < 1:
        raise InputError(f"{what} 값은 1 이상의 정수여야 한다: {quote(text)}")
    return int(text)


def cluster_name(input_name: str, index: int) -> str:
    return f"{input_name.rpartition('.')[0] or input_name}_cluster_{index}.txt"


def write_clusters(input_name: str, clusters: Iterable[Iterable[int]]) -> dict[str, bytes]:
    return {cluster_name(input_name, i): write_rows((point,) for point in ids) for i, ids in enumerate(clusters)}


def find_clusters(input_name: str, written: Files) -> dict[str, str]:
    """Files named for a cluster, else numbered files of ids. A negative number marks a file of noise."""
    for pattern in (_NAMED, _NUMBERED):
        found: dict[str, str] = {}
        for path in sorted(written, key=lambda path: (len(path), path)):
            match = pattern.search(base_name(path))
            if not match or match[1].startswith("-") or base_name(path) == input_name:
                continue
            if (pattern is _NAMED and path.endswith(".txt")) or _is_ids(written[path]):
                found.setdefault(cluster_name(input_name, int(match[1])), path)
        if found:
            return found
    return {}


def _is_ids(data: bytes) -> bool:
    return bool(_ID.fullmatch(data[:100].decode(errors="replace").partition("\n")[0]))


@dataclass(frozen=True)
class WrittenCluster:
    name: str
    rows: frozenset[int]
    unknown: Sequence[Line]  # ids that the input does not have
    unread: Sequence[Line]
    repeated: Sequence[Line]
    loose: Sequence[Line]  # an id with something after it


def read_cluster(points: Points, name: str, data: bytes) -> WrittenCluster:
    rows: set[int] = set()
    unknown, unread, repeated, loose = [], [], [], []
    for line in output_lines(data):
        first = line.text.split()[0]
        value = int(match[1]) if (match := _ID.fullmatch(first)) else number(first)
        if value is None or value != int(value):
            unread.append(line)
        elif (row := points.rows.get(int(value))) is None:
            unknown.append(line)
        else:
            if row in rows:
                repeated.append(line)
            if line.text.strip() != str(int(value)):
                loose.append(line)
            rows.add(row)
    return WrittenCluster(name, frozenset(rows), unknown, unread, repeated, loose)


def read_clusters(points: Points, files: Files) -> list[WrittenCluster]:
    return [read_cluster(points, name, files[name]) for name in sorted(files, key=lambda name: (len(name), name))]
