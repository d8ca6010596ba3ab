"""The course file. A key may be added, with a default, but never changed."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reference_impls.declared.comparison import Comparison
from reports.record import Rubric, complaint

BUILT_IN = Path(__file__).with_name("ite4005.toml")
FINGERPRINT = "sha256:"

Id = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
FileName = Annotated[str, Field(pattern=r"^(-|[^/\\.][^/\\]*)$")]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class CaseSpec(Section):
    """One call. Each file is a fingerprint, or a path from the course file's folder."""

    id: Id
    args: tuple[str, ...] = ()
    when: Literal["required", "budget", "asked"] = "required"
    points: float = Field(default=1, gt=0)  # its weight among the required cases
    hidden: bool = False  # its data and the program's output on it are kept from the student
    inputs: dict[FileName, str] = {}
    answers: dict[FileName, str] = {}


class Assignment(Section):
    id: Id
    title: str
    task: Literal["apriori", "decision_tree", "dbscan", "recommender", "command"] = "command"
    weight: float = Field(default=1, gt=0)
    optional: bool = False
    names: tuple[str, ...] = ()  # what the handout calls the program, without an extension
    keywords: tuple[str, ...] = ()
    newline: Literal["keep", "lf", "crlf"] = "keep"
    final_newline: bool = True
    keys: tuple[str, ...] = ()  # fingerprints of other files that the course hands out
    compare: Comparison = Comparison()
    outputs: tuple[FileName, ...] = ()
    reference: tuple[str, ...] = ()
    cases: tuple[CaseSpec, ...]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _unique([case.id for case in self.cases])
        if not any(case.when == "required" for case in self.cases):
            raise ValueError("필수 케이스가 하나는 있어야 한다")
        if all(case.hidden for case in self.cases if case.when == "required"):
            raise ValueError("프로그램을 찾고 진단하는 데 쓸, hidden 값이 없는 필수 케이스가 하나는 있어야 한다")
        judged = bool(self.reference) or self.compare.kind == "metric"
        if self.task == "command" and not judged and not all(case.answers for case in self.cases):
            raise ValueError("케이스마다 answers 항목을 적거나 과제에 reference 명령을 적어야 한다")
        return self


class Limits(Section):
    case_cpu: float = Field(default=120, gt=0)
    probe_cpu: float = Field(default=10, gt=0)
    memory_mib: int = Field(default=4096, gt=0)


class Course(Section):
    format: Literal[1] = 1
    name: str
    budget: float = Field(default=60, ge=0)
    seed: str | None = Field(default=None, min_length=1)  # of the unseen cases, which it makes private
    limits: Limits = Limits()
    rubric: Rubric = Rubric()
    assignments: tuple[Assignment, ...] = Field(min_length=1)
    _folder: Path = PrivateAttr(BUILT_IN.parent)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _unique([assignment.id for assignment in self.assignments])
        return self

    @property
    def folder(self) -> Path:
        return self._folder

    def pick(self, ids: Sequence[str]) -> list[Assignment]:
        """The named assignments in the course's order; all of them if none is named."""
        known = [assignment.id for assignment in self.assignments]
        if unknown := [name for name in ids if name not in known]:
            raise InputError(f"과목에 없는 과제다: {', '.join(unknown)} (있는 과제: {', '.join(known)})")
        return [assignment for assignment in self.assignments if not ids or assignment.id in ids]


def load_course(path: Path | None = None) -> Course:
    """Read a course file; without one, the built-in ITE4005."""
    path = Path(path or BUILT_IN)
    try:
        course = Course.model_validate(tomllib.loads(decode(path.read_bytes(), str(path))))
    except OSError as error:
        raise InputError(f"{path}: 과목 파일을 읽을 수 없다 ({error.strerror}).") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: 과목 파일의 TOML 문법이 틀렸다. {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: 과목 파일의 {complaint(error)}") from error
    course._folder = path.resolve().parent
    return course


def _unique(ids: list[str]) -> None:
    if repeated := sorted({name for name in ids if ids.count(name) > 1}):
        raise ValueError(f"id 값이 겹친다: {', '.join(repeated)}")
