"""What example arguments have in common, any of which may be a precondition that nobody wrote down.

A *run* is a list of plain values that belong together: the items of a list, the keys of a dictionary, a column. Its
*path* says where it lies, and is the same for all the rows of a table. All of this works on encoded values.
"""

import graphlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from typing import Any

import numpy as np

from reference_impls.functions.values import CONTAINERS, MAPPINGS, tag_of

Path = tuple[Any, ...]
Slot = tuple[list[Any], int]  # a list, and the position in it that holds a plain value
Trait = tuple[Any, ...]
KEYS, ITEMS, LABELS = "<keys>", "<items>", "<labels>"
_DATES = ("datetime", "date", "timedelta")


def is_plain(data: Any) -> bool:
    return not isinstance(data, list | dict) or tag_of(data) in _DATES


def items_of(data: Any) -> list[Any] | None:
    """Return the very list that holds the items of a list, a tuple or a set."""
    if isinstance(data, list):
        return data
    return data["v"] if tag_of(data) in CONTAINERS else None


def is_record(data: Any) -> bool:
    """Tell whether each position has a meaning of its own, as in `("kim", 3)` or `{"name": "kim", "age": 3}`."""
    if tag_of(data) in MAPPINGS:
        return len({tag_of(value).replace("int", "float") for _, value in data["v"]}) > 1
    return tag_of(data) == "tuple" and len(data["v"]) <= 4


def runs(arguments: list[Any]) -> Iterator[tuple[Path, list[Slot]]]:
    """Yield every run. A plain value that stands alone is a run of one."""
    for number in range(len(arguments)):
        yield from _runs((arguments, number), (number,))


def _runs(slot: Slot, path: Path) -> Iterator[tuple[Path, list[Slot]]]:
    data = slot[0][slot[1]]
    tag, items = tag_of(data), items_of(data)
    if is_plain(data):
        yield path, [slot]
    elif tag in ("array", "series", "column", "index"):
        yield from _children([(data["v"], n) for n in range(len(data["v"]))], (*path, ITEMS))
    elif tag == "frame":
        yield from _children([(data["columns"]["v"], n) for n in range(len(data["v"]))], (*path, KEYS))
        for number, name in enumerate(data["columns"]["v"]):
            yield from _runs((data["v"], number), (*path, str(name)))
    elif is_record(data):
        for number, item in enumerate(data["v"]):
            yield from _runs((data["v"], number), (*path, number)) if items else _runs((item, 1), (*path, str(item[0])))
    elif items is not None:
        yield from _children([(items, n) for n in range(len(items))], (*path, ITEMS))
    elif tag in MAPPINGS:
        yield from _children([(pair, 0) for pair in data["v"]], (*path, KEYS))
        yield from _children([(pair, 1) for pair in data["v"]], (*path, ITEMS))
    if tag in ("series", "frame"):
        yield from _children([(data["index"]["v"], n) for n in range(len(data["index"]["v"]))], (*path, LABELS))


def _children(slots: list[Slot], path: Path) -> Iterator[tuple[Path, list[Slot]]]:
    if all(is_plain(holder[at]) for holder, at in slots):
        yield path, slots
    else:
        for slot in slots:
            yield from _runs(slot, path)


def values_in(slots: Sequence[Slot]) -> list[Any]:
    """Return the values of a run in a form that can be hashed and sorted."""
    return [tuple(value["v"]) if isinstance(value, dict) else value for value in (h[at] for h, at in slots)]


def parts(data: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Yield a value and every container inside it."""
    yield path, data
    children = [pair[1] for pair in data["v"]] if tag_of(data) in MAPPINGS else items_of(data) or ()
    for number, child in enumerate(children):
        if not is_plain(child):
            yield from parts(child, (*path, number if is_record(data) else ITEMS))


def shape_of(data: Any) -> list[int]:
    """Return the lengths along which a value can be cut. A record has none, and neither have a table's columns."""
    tag = tag_of(data)
    if tag == "array":
        return list(data["shape"])
    if tag in ("series", "frame"):
        return [len(data["index"]["v"])]
    if is_plain(data) or is_record(data) or not (tag in MAPPINGS or items_of(data) is not None):
        return []
    return [len(data if tag == "list" else data["v"])]


def traits(arguments: list[Any]) -> set[Trait]:
    """Return all that is true of one call's arguments."""
    by_path: dict[Path, list[list[Any]]] = defaultdict(list)
    for path, slots in runs(arguments):
        by_path[path].append(values_in(slots))
    found: set[Trait] = {
        (path, name) for path, group in by_path.items() for name in set.intersection(*map(_of_run, group))
    }
    sizes: dict[Path, set[int]] = defaultdict(set)
    for path, data in (part for number, value in enumerate(arguments) for part in parts(value, (number,))):
        found |= {(path, name) for name in (*_of_matrix(data), *_of_graph(data))}
        if not tag_of(data).endswith("set"):
            for axis, size in enumerate(shape_of(data)):
                sizes[(*path, axis)].add(size)
    lengths = {path: min(seen) for path, seen in sizes.items() if len(seen) == 1}
    found |= {(path, "one length") for path in lengths}
    found |= {(a, "as long as", b) for (a, m), (b, n) in permutations(lengths.items(), 2) if m == n}
    contents = {path: {value for run in group for value in run} for path, group in by_path.items()}
    return found | set(_relations(contents, lengths))


def _of_run(values: list[Any]) -> set[str]:
    numbers = [value for value in values if isinstance(value, int | float)]
    checks = {
        "distinct": len(set(values)) == len(values),
        "varied": len(set(values)) > 1,
        "no zero": 0 not in numbers,
        "complete": all(value is not None and value == value for value in values),
        "not all missing": not values or any(value is not None and value == value for value in values),
        "sums to one": not values or math.isclose(math.fsum(n for n in numbers if math.isfinite(n)), 1),
        "counts from zero": set(values) == set(range(len(set(values)))),
    }
    with suppress(TypeError):
        checks["ascending"] = all(a <= b for a, b in pairwise(values))
        checks["descending"] = all(a >= b for a, b in pairwise(values))
    return {name for name, holds in checks.items() if holds}


def _of_matrix(data: Any) -> Iterator[str]:
    is_array = tag_of(data) == "array" and len(data["shape"]) == 2
    rows = isinstance(data, list) and all(isinstance(row, list) and len(row) == len(data[0]) for row in data)
    flat = data["v"] if is_array else [value for row in data for value in row] if rows else []
    if not flat or not all(isinstance(value, int | float) for value in flat):
        return
    matrix = np.array(flat, dtype=float).reshape(data["shape"][0] if is_array else len(data), -1)
    for name, lines in (("rows", matrix), ("columns", matrix.T)):
        checks = {
            "sum to one": np.allclose(lines.sum(axis=1), 1),
            "vary": (np.ptp(lines, axis=1) > 0).all(),
            "are distinct": len(np.unique(lines, axis=0)) == len(lines),
            "ascend": (np.diff(lines) >= 0).all(),
            "start with one": (lines[:, 0] == 1).all(),
        }
        yield from (f"{name} {check}" for check, holds in checks.items() if holds)
    if np.isfinite(matrix).all() and np.linalg.matrix_rank(matrix) == min(matrix.shape):
        yield "full rank"
    if matrix.shape[0] == matrix.shape[1]:
        is_symmetric = np.isfinite(matrix).all() and np.allclose(matrix, matrix.T)
        checks = {
            "symmetric": is_symmetric,
            "positive definite": is_symmetric and np.linalg.eigvalsh(matrix).min() > 0,
            "zero diagonal": not matrix.diagonal().any(),
            "triangular": not np.triu(matrix, 1).any() or not np.tril(matrix, -1).any(),
        }
        yield from (check for check, holds in checks.items() if holds)


def _of_graph(data: Any) -> Iterator[str]:
    pairs = [(key, items_of(value)) for key, value in data["v"]] if tag_of(data) in MAPPINGS else []
    if not pairs or any(
        items is None or any(isinstance(x, list | dict) for x in (key, *items)) for key, items in pairs
    ):
        return
    links = {key: set(items or ()) for key, items in pairs}
    if all(key not in targets for key, targets in links.items()):
        yield "no loops"
    if all(key in links.get(target, ()) for key, targets in links.items() for target in targets):
        yield "undirected"
    with suppress(graphlib.CycleError):
        graphlib.TopologicalSorter(links).prepare()
        yield "acyclic"


def _relations(contents: dict[Path, set[Any]], lengths: dict[Path, int]) -> Iterator[Trait]:
    """Yield how runs stand to each other and to the lengths: as members, as bounds, and as positions."""
    for (a, ours), (b, theirs) in permutations(contents.items(), 2):
        if ours <= theirs and not any(isinstance(value, float) for value in ours):
            yield a, "among", b
        if len(a) == len(b) == 1 and all(isinstance(value, int | float) for value in ours | theirs):
            yield from ((a, name, b) for name in _orders(max(ours), min(theirs)))
    for path, values in contents.items():
        if values and all(type(value) is int for value in values):
            yield from ((path, name, other) for other, size in lengths.items() for name in _orders(max(values), size))


def _orders(first: float, second: float) -> list[str]:
    return ["below", "at most"] if first < second else ["equal to", "at most"] if first == second else []
