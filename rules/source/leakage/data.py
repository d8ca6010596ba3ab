"""What is known about a value: which rows it holds, and what was learnt from rows on the way to it."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Literal, NamedTuple

from rules.source.calls import Class
from rules.source.module import Module

Site = tuple[Module, ast.AST]
# `some` is a subset about which nothing is known.
Side = Literal["train", "valid", "test", "some"]
Learner = Literal[
    "encoder",  # learns only which categories exist
    "filler",  # learns what to put in for missing values
    "scaler",  # learns statistics by which every value is changed
    "threshold",  # learns a statistic that values are only compared with
    "projection",  # learns new columns, or which to keep, without the labels
    "ranking",  # scores the columns by the labels; once it is cut short it is a selector
    "selector",  # keeps or makes columns by the labels
    "grouping",  # averages one column within groups of rows
    "resampler",
]


class Rows(NamedTuple):
    """The rows of one `source`, narrowed by each of the `parts` in turn. A part is a split and one side of it."""

    source: Site
    name: str = ""
    from_test_set: bool = False
    parts: tuple[tuple[Site | None, Side], ...] = ()

    @property
    def is_test(self) -> bool:
        """Rows that are split off a test set for another purpose are no longer the test set."""
        return self.parts[-1][1] == "test" if self.parts else self.from_test_set

    def part(self, split: Site | None, side: Side) -> Rows:
        return self._replace(parts=(*self.parts, (split, side))[:8])

    def covers(self, other: Rows) -> bool:
        return self[:3] == other[:3] and other.parts[: len(self.parts)] == self.parts


class Lesson(NamedTuple):
    """Something that was learnt from `rows`. In a table it has shaped only `column`, if that is known.

    `about` is the column that was averaged or ranked by, where it remains to be seen whether that holds the labels.
    It is empty while that column is not known.
    """

    site: Site
    learner: Learner
    rows: frozenset[Rows]
    column: str | None = None
    about: str | None = None


class Instance:
    """An object, which every name for it shares: a model, a transformer, or an instance of the project's class."""

    def __init__(self, learner: Learner | None = None, cls: Class | None = None) -> None:
        self.learner, self.cls = learner, cls
        self.only_rescales = False
        self.fields: dict[str, Data] = {}
        self.lesson: Lesson | None = None
        self.trained: tuple[Site, frozenset[Rows]] | None = None
        self.stopped_by: tuple[Site, Rows] | None = None

    def ranking(self, learner: Learner) -> Data:
        """What it has learnt about the worth of each column, if it has seen labels."""
        if self.lesson and self.lesson.learner == "selector":
            return Data(lessons=frozenset([self.lesson._replace(learner=learner)]))
        return Data(lessons=frozenset([Lesson(self.trained[0], learner, self.trained[1])])) if self.trained else NOTHING


class Data(NamedTuple):
    """A value. `measures` is the test rows of which it is a score, and `text` the known part of a string."""

    rows: frozenset[Rows] = frozenset()
    lessons: frozenset[Lesson] = frozenset()
    measures: Rows | None = None
    items: tuple[Data, ...] = ()
    keys: tuple[object, ...] = ()  # of the items, if it is a dict
    text: str = ""
    constant: object = None
    instance: Instance | None = None
    layout: Literal["table", "column", "sample", "mask", "score", "scores", "groups"] | None = None
    stops_early: bool = False
    column: str | None = None  # the name of the one column that it was taken from

    @property
    def test_rows(self) -> Rows | None:
        """The test rows, if it holds no others."""
        return min(self.rows, key=row_order) if self.rows and all(rows.is_test for rows in self.rows) else None

    def narrowed(self, split: Site | None, side: Side) -> Data:
        rows = frozenset(rows.part(split, side) for rows in self.rows)
        return Data(rows, self.lessons, layout=self.layout, column=self.column)

    def plain(self) -> Data:
        """The same rows in a new value, about whose form nothing else is known."""
        layout = None if self.layout == "mask" else "sample" if self.layout == "groups" else self.layout
        return Data(self.rows, self.lessons, self.measures, layout=layout, column=self.column)

    def relearnt(self, old: Learner, new: Learner) -> Data:
        """The same value, once its use has shown what a lesson is for."""
        lessons = frozenset(x._replace(learner=new) if x.learner == old else x for x in self.lessons)
        return self._replace(lessons=lessons)

    @property
    def choice(self) -> frozenset[Lesson]:
        """What has gone into it, if it is a ranking or a choice of columns."""
        return frozenset(x for x in self.lessons if x.learner in ("ranking", "selector") and not self.rows)


NOTHING = Data()
_MOST_FACTS = 24


def row_order(rows: Rows) -> tuple[object, ...]:
    """A sort key that is the same in every run."""
    places = (site_order(split) for split, _ in rows.parts if split)
    return site_order(rows.source), rows.name, [side for _, side in rows.parts], *places


def site_order(site: Site) -> tuple[str, int, int]:
    return site[0].path, getattr(site[1], "lineno", 0), getattr(site[1], "col_offset", 0)


def measured(values: Iterable[Data]) -> Rows | None:
    """The test rows on which a result worked out from these values depends."""
    return next(filter(None, (value.measures or value.test_rows for value in values)), None)


def combined(values: list[Data]) -> Data:
    """A value that holds all of these, as a list or a concatenation does."""
    if not any(map(any, values)):
        return Data()
    rows: frozenset[Rows] = frozenset().union(*[value.rows for value in values])
    scores = (value.measures for value in values if value.measures)
    return Data(
        rows if len(rows) <= _MOST_FACTS else frozenset(),
        frozenset().union(*[value.lessons for value in values]),
        next(scores, None),
        text=" ".join(value.text for value in values if value.text)[-200:],
        layout=next((value.layout for value in values if value.layout), None),
        stops_early=any(value.stops_early for value in values),
    )


def sequence(values: list[Data]) -> Data:
    return combined(values)._replace(items=tuple(values))


def either(first: Data, second: Data) -> Data:
    """A value that is one of two. It is test data only if both are, since the other may be what is really used."""
    if first is second or not any(second):
        return first._replace(constant=None) if first is not second else first
    if not any(first):
        return second._replace(constant=None)
    both = combined([first, second])._replace(instance=first.instance or second.instance)
    both = both._replace(text=first.text if first.text == second.text else "")
    if first.rows and second.rows:
        if bool(measured([first])) != bool(measured([second])):
            both = both._replace(measures=None)
        if any(rows.is_test for rows in first.rows) != any(rows.is_test for rows in second.rows):
            both = both._replace(rows=frozenset(rows for rows in both.rows if not rows.is_test))
    if len(first.items) == len(second.items) and first.keys == second.keys:
        both = both._replace(items=tuple(map(either, first.items, second.items)), keys=first.keys)
    return both
