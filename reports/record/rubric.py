"""The numbers by which a mark is worked out. docs/rubric.md explains each."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from reports.record.base import Points, Written

_NO_SCORING_KEYS = {"grades", "absent_score", "repair", "cap_slips"}
_PLAIN_PROPORTION = {"wrong_cap": 100, "attempt_score": 0, "no_algorithm_score": 0}


class Rubric(Written):
    """The `[rubric]` of a course or of one assignment."""

    marking: Literal["rubric", "cases"] = "rubric"  # `cases` is the points of the cases passed, and nothing else
    critical: Points = 16
    major: Points = 12
    minor: Points = 3
    minor_extra: Points = 2  # the most for a minor finding about something that nobody asked for
    rules: dict[str, Points] = Field(default_factory=dict)  # a rule's own price, whatever the severity
    repeats: int = Field(default=2, ge=1)  # findings of one rule that are charged in one assignment
    wrong_cap: Points = 88  # the best score with a wrong result on a required case
    failed_cap: Points = 50  # the best score with no result on any required case
    robustness_cap: Points = 24  # the most that failures on small inputs cost together
    findings_cap: Points = 40  # the most that all but the result costs together
    extras_cap: Points = 12  # of which features that nobody asked for
    absent_score: Points = 0
    no_algorithm_score: Points = 10  # a stub, stored or leaked answers
    attempt_score: Points = 30  # a real attempt of which nothing is right
    repair: Points = 16  # taken from the mark that a program earns under its patch, where the TA grants that mark
    cap_slips: bool = False  # whether the two caps also bind such a mark
    unseen_weight: float = Field(default=0.5, ge=0, le=1)  # the part of the results that rests on unseen cases
    level_points: Points = 18  # what separates a right result at `best_level` from one at the baseline's level
    best_level: float = Field(default=1.2, gt=0)  # the level that loses nothing; the reference's is 1
    grades: dict[str, Points] = Field(
        default={"A+": 95, "A": 90, "B+": 85, "B": 80, "C+": 75, "C": 70, "D+": 65, "D": 60, "F": 0}
    )
    stated: tuple[str, ...] = ()  # the keys that were given. The others have the defaults of a record's own scheme.

    @model_validator(mode="before")
    @classmethod
    def _completed(cls, given: object) -> object:
        """Note which keys were given. A course that sets a cap means it for every wrong result, unless it says not."""
        if not isinstance(given, dict):
            return given
        return {"stated": sorted(given), "cap_slips": not given.keys().isdisjoint({"wrong_cap", "failed_cap"}), **given}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if 0 not in self.grades.values():
            raise ValueError("grades 표에는 0점부터 시작하는 등급이 있어야 한다")
        if len(set(self.grades.values())) < len(self.grades):
            raise ValueError("grades 표에 기준 점수가 같은 등급이 있다")
        if self.failed_cap > self.wrong_cap:
            raise ValueError("failed_cap 값은 wrong_cap 값보다 클 수 없다")
        return self

    def for_assignment(self, own: dict[str, Any], is_declared: bool) -> Self:
        """Return the course's rubric with an assignment's own keys laid over it."""
        keys = self.model_dump(include=set(self.stated)) | own
        scoring = {key: value for key, value in keys.items() if key not in _NO_SCORING_KEYS}
        if "marking" not in keys and ((is_declared and not scoring) or scoring == _PLAIN_PROPORTION):
            keys["marking"] = "cases"
        return self.model_validate(keys)
