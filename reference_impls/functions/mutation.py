"""More arguments from a few examples, and smaller ones from one that fails. All of this works on encoded values.

The invariant: whatever is returned has the types of an example, keeps its numbers within the examples' range, and has
every trait that all the examples of its form share.
"""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from reference_impls.common.reduction import without_chunks
from reference_impls.functions.traits import (
    KEYS,
    LABELS,
    Path,
    Slot,
    Trait,
    is_plain,
    items_of,
    parts,
    runs,
    shape_of,
    traits,
    values_in,
)
from reference_impls.functions.values import MAPPINGS, tag_of

Arguments = list[Any]
_STEPS = 6  # changes that are tried on one example
_LONG = 12  # items, to which a longer example is cut
_LEAST = 2  # items that are kept, unless an example has fewer


class Mutator:
    """`fixed` are strings that the solution itself spells, such as options and column names."""

    def __init__(self, examples: Sequence[Arguments], fixed: Collection[str] = ()) -> None:
        self._fixed = fixed
        self._seen: dict[Path, list[Any]] = defaultdict(list)
        self._kept: dict[str, set[Trait]] = {}
        for arguments in examples:
            own = traits(arguments)
            self._kept[_form(arguments)] = self._kept.get(_form(arguments), own) & own
            for path, slots in runs(arguments):
                self._seen[(_form(arguments), *path)] += [holder[at] for holder, at in slots]

    def mutated(self, example: Arguments, random: Random) -> Arguments:
        """Return the example after a few changes. One that would lose a trait is left out."""
        arguments = example
        long = [size for size in _sizes(example) if size > _LONG for _ in range(_STEPS)]
        for size in long:
            if size in _sizes(arguments):
                kept = sorted(random.sample(range(size), random.randint(_LONG // 3, _LONG)))
                arguments = self._if_valid(_taken(arguments, size, kept)) or arguments
        for _ in range(_STEPS):
            change = random.choice((self._redrawn, self._redrawn, self._redrawn, self._resized, self._relinked))
            arguments = self._if_valid(change(_copy(arguments), random)) or arguments
        return arguments

    def smaller(self, arguments: Arguments) -> Iterator[Arguments]:
        """Yield arguments that are one step simpler, the most reduced first."""
        return filter(None, map(self._if_valid, _reductions(arguments)))

    def _if_valid(self, arguments: Arguments) -> Arguments | None:
        """Return the arguments, with each distribution scaled to a sum of one again, if they have every trait."""
        kept = self._kept.get(_form(arguments))
        if kept is None:
            return None
        for path, slots in runs(arguments):
            values = [holder[at] for holder, at in slots]
            if (path, "sums to one") in kept and all(isinstance(value, float) for value in values) and sum(values) > 0:
                for holder, at in slots:
                    holder[at] /= sum(values)
        return arguments if kept <= traits(arguments) else None

    def _redrawn(self, arguments: Arguments, random: Random) -> Arguments:
        """Draw new values for one run, or for all the runs of one path."""
        found = [(path, slots) for path, slots in runs(arguments) if slots and path[-1] not in (KEYS, LABELS)]
        if not found:
            return arguments
        path, share, form = random.choice(found)[0], random.choice((0.3, 1, 1)), _form(arguments)
        kept, seen = self._kept[form], self._seen[(form, *path)]
        among = [
            [holder[at] for other, slots in runs(arguments) if other == trait[2] for holder, at in slots]
            for trait in sorted((trait for trait in kept if trait[:2] == (path, "among")), key=repr)
        ]
        for slots in (slots for other, slots in found if other == path and seen):
            for holder, at in slots:
                if random.random() < share:
                    is_free = not (among and among[0]) or (len(path) > 1 and not isinstance(holder[at], str))
                    holder[at] = (
                        self._drawn(holder[at], seen, len(path) == 1, random) if is_free else random.choice(among[0])
                    )
            _restore(slots, {trait[1] for trait in kept if trait[0] == path})
        return arguments

    def _drawn(self, old: Any, seen: list[Any], is_alone: bool, random: Random) -> Any:
        like = random.choice(seen)
        if isinstance(like, str):
            return self._text(like, seen, random) if is_alone else like
        if type(like) not in (int, float) or not math.isfinite(like):
            return like if type(like) is type(old) or like is None else old
        numbers = [value for value in seen if type(value) in (int, float) and math.isfinite(value)]
        low, high = min(numbers), max(numbers)
        if not is_alone and len(set(numbers)) <= 2:  # labels, such as 0 and 1
            return type(old)(like) if type(old) in (int, float) else like
        if is_alone and low > 0:
            low = 1 if isinstance(like, int) else low / 2
        if isinstance(old, int) or (isinstance(like, int) and not isinstance(old, float)):
            return random.randint(math.ceil(low), max(math.floor(high), math.ceil(low)))
        is_whole = not is_alone and all(value == int(value) for value in numbers)
        digits = 0 if is_whole else 2 - math.floor(math.log10(max(abs(low), abs(high)) or 1))
        return float(min(max(round(random.uniform(low, high), digits), low), high))

    def _text(self, text: str, seen: list[Any], random: Random) -> str:
        """Rearrange the words of a sentence, or the letters of a word that the solution does not know."""
        if text in self._fixed or not text:
            return text
        gap = " " if " " in text else ""
        pieces = text.split(gap) if gap else list(text)
        others = [piece for one in seen if isinstance(one, str) for piece in (one.split(gap) if gap else one)]
        start = random.randrange(len(pieces))
        pieces[start : start + random.randint(0, 2)] = random.choices(others, k=random.randint(0, 2))
        return gap.join(pieces) or text

    def _resized(self, arguments: Arguments, random: Random) -> Arguments:
        """Drop, repeat or reorder items, in step along every axis of one length."""
        sizes = [size for size in _sizes(arguments) if 1 < size <= _LONG]
        if not sizes:
            return arguments
        size = random.choice(sizes)
        order = random.sample(range(size), random.randint(_LEAST, size))
        order = random.choice((order, sorted(order), sorted([*range(size), *order[:2]])))
        arguments = _taken(arguments, size, order)
        return self._redrawn(arguments, random) if len(order) > size and _form(arguments) in self._kept else arguments

    def _relinked(self, arguments: Arguments, random: Random) -> Arguments:
        """Add or remove one member of a set, or of a list that a dictionary holds."""
        groups = list(_groups(arguments))
        if groups:
            members, others = random.choice(groups)
            member = random.choice([*members, *others] or [None])
            if member in members:
                members.remove(member)
            elif member is not None:
                members.append(member)
        return arguments


def twins(arguments: Arguments) -> dict[str, Arguments]:
    """Return arguments that often mean the same. If the answer changes under one, it hangs on a tie or on rounding."""
    nudged, precise = _copy(arguments), _copy(arguments)
    floats = (slot for _, slots in runs(nudged) for slot in slots if isinstance(slot[0][slot[1]], float))
    noise = Random(0)
    for holder, at in list(floats):
        holder[at] *= 1 + noise.uniform(-1e-11, 1e-11)
    for _, data in _parts(precise):
        if tag_of(data) == "array" and data["dtype"] == "float64":
            data["dtype"] = np.dtype(np.longdouble).name
    rows = next((shape[0] for shape in map(shape_of, arguments) if shape), 0)
    return {"nudged": nudged, "precise": precise, "reversed": _taken(arguments, rows, list(range(rows))[::-1])}


def _copy(arguments: Arguments) -> Arguments:
    return list(json.loads(json.dumps(arguments)))


def _parts(arguments: Arguments) -> list[tuple[Path, Any]]:
    return [part for number, value in enumerate(arguments) for part in parts(value, (number,))]


def _form(arguments: Arguments) -> str:
    """Examples of one form can be compared with each other."""
    return repr([(tag_of(value), len(shape_of(value))) for value in arguments])


def _sizes(arguments: Arguments) -> list[int]:
    return sorted({size for _, data in _parts(arguments) for size in shape_of(data)}, reverse=True)


def _groups(arguments: Arguments) -> Iterator[tuple[list[Any], list[Any]]]:
    """Yield the members of each set, and of each collection in a dictionary, with the values that could join them."""
    for _, data in _parts(arguments):
        if tag_of(data) in MAPPINGS:
            groups = [items for _, value in data["v"] if (items := items_of(value)) is not None]
            others, keys = [member for group in groups for member in group], [key for key, _ in data["v"]]
            if all(map(is_plain, others)) and len(groups) == len(keys):
                yield from ((group, keys if all(member in keys for member in others) else others) for group in groups)
    yield from ((data["v"], []) for data in arguments if tag_of(data).endswith("set") and len(data["v"]) > _LEAST)


def _restore(slots: list[Slot], kept: set[str]) -> None:
    """Give a run that was drawn anew the order that the examples have."""
    values = [holder[at] for holder, at in slots]
    if {"ascending", "descending"} & kept and len({type(value) for value in values}) == 1 and None not in values:
        ranks = values_in([(values, n) for n in range(len(values))])
        values = [values[n] for n in sorted(range(len(values)), key=ranks.__getitem__, reverse="ascending" not in kept)]
    for (holder, at), value in zip(slots, values, strict=True):
        holder[at] = value


def _reductions(arguments: Arguments) -> Iterator[Arguments]:
    for size in _sizes(arguments):
        yield from (_taken(arguments, size, kept) for kept in without_chunks(range(size)) if len(kept) >= _LEAST)
    for number, (members, _) in enumerate(_groups(arguments)):
        for member in members:
            other = _copy(arguments)
            list(_groups(other))[number][0].remove(member)
            yield other
    for digits in (0, 1):
        other = _copy(arguments)
        for holder, at in (slot for path, slots in runs(other) if len(path) > 1 for slot in slots):
            holder[at] = round(holder[at], digits) if isinstance(holder[at], float) else holder[at]
        if other != arguments:
            yield other


def _taken(arguments: Arguments, size: int, order: list[int]) -> Arguments:
    """Return the arguments with these positions taken along every axis of this length."""
    arguments = _copy(arguments)
    for path, data in reversed(_parts(arguments)):
        tag = tag_of(data)
        if size not in shape_of(data) or (tag.endswith("set") and len(path) > 1):
            continue
        if tag == "array":
            places = np.arange(len(data["v"])).reshape(data["shape"])
            places = places[np.ix_(*(order if length == size else range(length) for length in data["shape"]))]
            data["v"], data["shape"] = [data["v"][place] for place in places.ravel()], list(places.shape)
        elif tag in ("series", "frame"):
            _take_rows(data, order)
        elif tag in MAPPINGS:
            _take_keys(data, order)
        elif (items := items_of(data)) is not None:
            items[:] = _copy([items[n] for n in (dict.fromkeys(order) if tag.endswith("set") else order)])
    return arguments


def _take_rows(table: Any, order: list[int]) -> None:
    """An index that counts from zero goes on doing so."""
    labels = table["index"]["v"]
    is_counting = labels == list(range(len(labels)))
    table["index"]["v"] = list(range(len(order))) if is_counting else [labels[n] for n in order]
    for column in table["v"] if table["t"] == "frame" else [table]:
        column["v"] = [column["v"][n] for n in order]


def _take_keys(mapping: Any, order: list[int]) -> None:
    """A key that goes is also taken out of the values, as a node is taken out of a graph."""
    gone = [pair[0] for number, pair in enumerate(mapping["v"]) if number not in order]
    mapping["v"] = [mapping["v"][n] for n in dict.fromkeys(order)]
    for _, value in mapping["v"]:
        if items := items_of(value):
            items[:] = [item for item in items if item not in gone]
