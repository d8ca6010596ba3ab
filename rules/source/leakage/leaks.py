"""Judges what happens to data: training, evaluation, and a choice by score."""

from typing import Literal, NamedTuple

from rules.source.leakage.data import Data, Instance, Lesson, Rows, Site, row_order, site_order

Kind = Literal["encoded", "before-split", "selected", "resampled", "mixed", "refitted", "trained", "chosen"]


class Leak(NamedTuple):
    """`site` is the line to change. `path` is the way that the rows take, as sites with their Korean notes."""

    kind: Kind
    site: Site
    rows: Rows
    path: tuple[tuple[Site, str], ...]


class Leaks:
    """The leaks of one program. Some are settled only at its end, when all of its data sets are known."""

    def __init__(self) -> None:
        self.files: set[Rows] = set()  # every data set that is read
        self.guessed: set[Rows] = set()  # the test sets that only a file's name makes one
        self.cuts: dict[Rows, Site] = {}  # where held-out rows are cut off these rows by hand
        self._found: list[Leak] = []
        self._trainings: list[tuple[Site, Data]] = []

    def learnt(self, lesson: Lesson) -> None:
        """A transformer is fitted. If the test set is joined to other rows for that, nothing more need happen."""
        tests = sorted((rows for rows in lesson.rows if rows.is_test and not rows.parts), key=row_order)
        if tests and len(tests) < len(lesson.rows) and lesson.learner in ("encoder", "scaler"):
            self._add("encoded" if lesson.learner == "encoder" else "mixed", lesson.site, tests[0])

    def trained(self, site: Site, features: Data, answers: Data | None, model: Instance | None) -> None:
        """A model learns from features and, unless it is unsupervised, from answers."""
        self._trainings.append((site, features))
        if model:
            model.trained, model.stopped_by = (site, features.rows) if answers else None, None
        tests = [rows for rows in features.rows if answers and rows.is_test and not rows.parts]
        if tests and answers and any(rows.is_test for rows in answers.rows):  # its own guesses are no answers
            self._add("trained", site, min(tests, key=row_order))

    def validated(self, site: Site, held_out: Data, model: Instance | None) -> None:
        """Training stops, or keeps its best state, by the score on these rows."""
        if (rows := held_out.test_rows) and not rows.parts:
            self._add("chosen", site, rows)
        elif rows and model:
            model.stopped_by = site, rows

    def evaluated(self, site: Site, data: Data, model: Instance | None) -> None:
        rows = data.test_rows
        if rows is None:
            return
        scoring = (site, "같은 행으로 평가한다")
        if model and model.trained and rows.parts and any(seen.covers(rows) for seen in model.trained[1]):
            self._add("trained", model.trained[0], rows, scoring)
        if model and model.stopped_by and model.stopped_by[1] == rows:
            self._add("chosen", model.stopped_by[0], rows, scoring)
        for lesson in _in_order(data.lessons):
            if lesson.learner != "encoder" and all(seen.is_test for seen in lesson.rows):
                self._add("refitted", lesson.site, rows, (site, "그 결과로 평가한다"))

    def chosen(self, site: Site, rows: Rows) -> None:
        """A loop keeps what scores best on these rows."""
        self._add("chosen", site, rows)

    def settled(self) -> list[Leak]:
        for site, features in self._trainings:
            for lesson in _in_order(features.lessons):
                if lesson.learner != "encoder":
                    self._judge_lesson(lesson, features, site)
        return [leak for leak in self._found if self._stands(leak)]

    def _judge_lesson(self, lesson: Lesson, features: Data, training: Site) -> None:
        step = (training, "그 결과로 학습한다")
        for seen in sorted(lesson.rows, key=row_order):
            if seen.is_test and not any(rows.is_test for rows in features.rows):
                self._add("mixed", lesson.site, seen, step)
                return
            # Inside the training rows, a later split sets aside only validation data. Copies still spoil that.
            if self._split_after(seen._replace(parts=()), seen) and lesson.learner != "resampler":
                continue
            for rows in sorted(features.rows, key=row_order):
                if seen.covers(rows) and (split := self._split_after(seen, rows)):
                    kinds: dict[str, Kind] = {"resampler": "resampled", "selector": "selected"}
                    path = ((seen.source, "데이터를 읽는다"), (split, "그 뒤에야 나눈다"), step)
                    self._found.append(Leak(kinds.get(lesson.learner, "before-split"), lesson.site, seen, path))
                    return

    def _split_after(self, whole: Rows, part: Rows) -> Site | None:
        """The split that took held-out rows from `whole` on the way to the training rows `part`."""
        for depth in range(len(whole.parts), len(part.parts)):
            split, side = part.parts[depth]
            if side == "train" and (site := split or self.cuts.get(part._replace(parts=part.parts[:depth]))):
                return site
        return None

    def _stands(self, leak: Leak) -> bool:
        if leak.rows in self.guessed and len(self.files) < 2:
            return False  # a lone `test.csv` is just the data
        if leak.kind == "chosen" and leak.rows.parts:  # beside a real test set, rows that are split off validate
            return not any(rows.from_test_set for rows in self.files)
        return True

    def _add(self, kind: Kind, site: Site, rows: Rows, *steps: tuple[Site, str]) -> None:
        split = rows.parts[-1][0] or self.cuts.get(rows._replace(parts=rows.parts[:-1])) if rows.parts else None
        origin = (split, "테스트 행을 떼어 낸다") if split else (rows.source, "테스트 데이터를 읽는다")
        self._found.append(Leak(kind, site, rows, (origin, *steps)))


def _in_order(lessons: frozenset[Lesson]) -> list[Lesson]:
    return sorted(lessons, key=lambda lesson: (site_order(lesson.site), sorted(map(str, map(row_order, lesson.rows)))))
