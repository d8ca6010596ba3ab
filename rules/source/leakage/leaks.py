"""Judges what happens to data: training, evaluation, and a choice by score."""

import ast
from typing import Literal, NamedTuple

from rules.source.leakage.data import Data, Instance, Learner, Lesson, Rows, Site, row_order, site_order

Kind = Literal["encoded", "before-split", "selected", "averaged", "resampled", "mixed", "refitted", "trained", "chosen"]
# Why a leak does next to nothing to the test score: it only fills gaps, the models ignore scale, it touches only the
# scores of validation inside the training rows, or it only sets the threshold that defines the labels.
Excuse = Literal["filling", "scale", "validation", "threshold"]
_BEFORE_SPLIT: dict[Learner, Kind] = {"resampler": "resampled", "selector": "selected", "grouping": "averaged"}
_EXCUSES: dict[Learner, Excuse] = {"filler": "filling", "threshold": "threshold"}


class Leak(NamedTuple):
    """`site` is the line to change. `path` is the way that the rows take, as sites with their Korean notes."""

    kind: Kind
    site: Site
    rows: Rows
    path: tuple[tuple[Site, str], ...]
    excuse: Excuse | None = None
    certain: bool = True


class Leaks:
    """The leaks of one program. Some are settled only at its end, when all of its data sets are known."""

    def __init__(self) -> None:
        self.files: set[Rows] = set()  # every data set that is read
        self.guessed: set[Rows] = set()  # the test sets that only a file's name makes one
        self.cuts: dict[Rows, Site] = {}  # where held-out rows are cut off these rows by hand
        self._found: list[Leak] = []
        self.scale_matters: set[bool] = set()  # for each model that is made
        self.rescalings: set[Site] = set()  # the lessons that only shift and stretch each column
        self.decided: dict[ast.AST, bool] = {}  # for each `if` that picks a way by name, whether that was ever known
        self._trainings: list[tuple[Site, str, Data]] = []
        self._answers: list[tuple[Site, Data]] = []
        self._fitted: list[Lesson] = []

    def learnt(self, lesson: Lesson) -> None:
        """A transformer is fitted. If the test set is joined to other rows for that, nothing more need happen."""
        tests = sorted((rows for rows in lesson.rows if rows.is_test and not rows.parts), key=row_order)
        if tests and len(tests) < len(lesson.rows) and lesson.learner in ("encoder", "filler", "scaler"):
            self._add("encoded" if lesson.learner == "encoder" else "mixed", lesson.site, tests[0], lesson=lesson)
        if lesson.learner == "scaler":
            self._judge_second_fit(lesson)
            self._fitted.append(lesson)

    def _judge_second_fit(self, lesson: Lesson) -> None:
        """A scaler is fitted to the held-out side of a split, after one was fitted to the training side."""
        rows = min(lesson.rows, key=row_order) if len(lesson.rows) == 1 else None
        if rows and rows.parts and rows.parts[-1][1] in ("test", "valid"):
            twin = rows._replace(parts=rows.parts[:-1]).part(rows.parts[-1][0], "train")
            for first in [first for first in self._fitted if first.rows == {twin}][:1]:
                self._add("refitted", lesson.site, rows, (first.site, "학습 데이터에는 여기서 맞춘다"))

    def stored(self, site: Site, data: Data) -> None:
        """Rows are written to a file, from which another program may train."""
        self._trainings.append((site, "그 결과를 학습용 파일로 저장한다", data))

    def labelled(self, site: Site, answers: Data) -> None:
        """These are the answers that a model is trained on."""
        self._answers.append((site, answers))

    def trained(self, site: Site, features: Data, answers: Data | None, model: Instance | None) -> None:
        """A model learns from features and, unless it is unsupervised, from answers."""
        self._trainings.append((site, "그 결과로 학습한다", features))
        if answers:
            self.labelled(site, answers)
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
            if lesson.learner in ("filler", "scaler", "projection", "selector") and all(s.is_test for s in lesson.rows):
                self._add("refitted", lesson.site, rows, (site, "그 결과로 평가한다"), lesson=lesson)

    def chosen(self, site: Site, rows: Rows) -> None:
        """A loop keeps what scores best on these rows."""
        self._add("chosen", site, rows)

    def settled(self) -> list[Leak]:
        labels = {answers.column for _, answers in self._answers} - {None}
        for site, note, features in self._trainings:
            for lesson in _in_order(features.lessons):
                is_about_labels = lesson.about is None or lesson.about in labels or lesson.learner == "filler"
                if lesson.learner == "grouping" and not is_about_labels:
                    self._judge_lesson(lesson._replace(learner="scaler"), features, (site, note))
                elif lesson.learner not in ("encoder", "ranking", "threshold") and is_about_labels:
                    self._judge_lesson(lesson, features, (site, note))
        for site, answers in self._answers:
            for lesson in (lesson for lesson in _in_order(answers.lessons) if lesson.learner == "threshold"):
                self._judge_lesson(lesson, answers, (site, "그 정답으로 학습한다"))
        ignores_scale = self.scale_matters == {False}
        return [
            leak._replace(excuse="scale") if ignores_scale and self._only_rescales(leak) else leak
            for leak in self._found
            if self._stands(leak)
        ]

    def _surely_runs(self, site: Site) -> bool:
        return all(self.decided.get(outer, True) for outer in site[0].ancestors(site[1]))

    def _only_rescales(self, leak: Leak) -> bool:
        return leak.kind in ("before-split", "mixed") and leak.site in self.rescalings

    def _judge_lesson(self, lesson: Lesson, features: Data, step: tuple[Site, str]) -> None:
        for seen in sorted(lesson.rows, key=row_order):
            if seen.is_test and not any(rows.is_test for rows in features.rows):
                self._add("mixed", lesson.site, seen, step, lesson=lesson)
                return
            excuse = _EXCUSES.get(lesson.learner)
            # Inside the training rows, a later split sets aside only validation data. Labels still spoil that.
            if self._split_after(seen._replace(parts=()), seen) and lesson.learner not in _BEFORE_SPLIT:
                excuse = "validation"
            for rows in sorted(features.rows, key=row_order):
                if seen.covers(rows) and (split := self._split_after(seen, rows)):
                    if excuse == "validation" and split == step[0] and lesson.learner != "projection":
                        continue  # cross-validation on scaled training rows is too usual and too slight to mention
                    path = ((seen.source, "데이터를 읽는다"), (split, "그 뒤에야 나눈다"), step)
                    kind = _BEFORE_SPLIT.get(lesson.learner, "before-split")
                    self._found.append(Leak(kind, lesson.site, seen, path, excuse, self._surely_runs(lesson.site)))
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

    def _add(self, kind: Kind, site: Site, rows: Rows, *steps: tuple[Site, str], lesson: Lesson | None = None) -> None:
        split = rows.parts[-1][0] or self.cuts.get(rows._replace(parts=rows.parts[:-1])) if rows.parts else None
        origin = (split, "테스트 행을 떼어 낸다") if split else (rows.source, "테스트 데이터를 읽는다")
        excuse: Excuse | None = "filling" if lesson and lesson.learner == "filler" else None
        self._found.append(Leak(kind, site, rows, (origin, *steps), excuse))


def _in_order(lessons: frozenset[Lesson]) -> list[Lesson]:
    return sorted(lessons, key=lambda lesson: (site_order(lesson.site), sorted(map(str, map(row_order, lesson.rows)))))
