"""The course file. A key may be added, with a default, but never changed."""

import ast
import difflib
import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from auditor.course.pytest_cases import list_tests
from auditor.course.staff import StaffFiles, read_solution, read_staff_files, read_tree
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote
from reference_impls.declared.comparison import Comparison
from reference_impls.registry import NAMES
from reports.record.complaints import complaint, toml_complaint
from reports.record.model import LatePolicy, ManualItem, Moment, Rubric
from rules.rule import all_rules

BUILT_IN = Path(__file__).with_name("ite4005.toml")
FINGERPRINT = "sha256:"
_DECLARED = "command"

Id = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
DottedName = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$")]
FileName = Annotated[str, Field(pattern=r"^[^/\\.][^/\\]*(/[^/\\.][^/\\]*)*$")]
Expressions = Annotated[tuple[str, ...], BeforeValidator(lambda given: (given,) if isinstance(given, str) else given)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class CaseSpec(Section):
    """One call. Each file is a fingerprint, or the path of a file or a folder from the course file's folder."""

    id: Id
    args: tuple[str, ...] = ()
    when: Literal["required", "budget", "asked"] = "required"
    points: float = Field(default=1, gt=0)  # its weight among the required cases
    hidden: bool = False  # its data and the program's output on it are kept from the student
    inputs: dict[FileName, str] = {}
    answers: dict[FileName, str] = {}


class FunctionSpec(Section):
    """One graded function. Its expressions are Python, and are read in the solution's namespace."""

    name: Annotated[str, Field(pattern=r"^[^\W\d]\w*$")]
    points: float = Field(default=1, gt=0)
    calls: Expressions = ()
    hidden: bool | tuple[str, ...] = False  # true hides all of `calls`, and a list gives more calls, which are hidden
    requires: Expressions = ()  # over the names of its parameters
    tolerance: float | None = Field(default=None, ge=0)
    changes: Expressions = ()  # the parameters that it must change in place, though it returns a value too

    @property
    def listed(self) -> list[tuple[str, bool]]:
        """Each call, and whether it is hidden."""
        more = () if isinstance(self.hidden, bool) else self.hidden
        return [*((text, self.hidden is True) for text in self.calls), *((text, True) for text in more)]

    @property
    def expressions(self) -> list[str]:
        return [*(text for text, _ in self.listed), *self.requires]

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if not self.listed:
            raise ValueError(f"{self.name} 함수의 calls 항목에 호출이 하나는 있어야 한다")
        for text in self.expressions:
            try:
                ast.parse(text.strip(), mode="eval")
            except (SyntaxError, ValueError) as error:
                raise ValueError(f"{self.name} 함수에 Python 식이 아닌 것이 있다: {quote(text)}") from error
        for text, _ in self.listed:
            calls = (node for node in ast.walk(ast.parse(text.strip())) if isinstance(node, ast.Call))
            if not any(getattr(call.func, "id", "") == self.name for call in calls):
                raise ValueError(f"호출은 `{self.name}(…)` 꼴로 그 함수를 불러야 한다: {quote(text)}")
        return self


class KitNotes(Section):
    """What `auditor kit` writes about an assignment, in place of what stays with the staff."""

    practice: str = ""  # the file of generated cases with their answers
    sheet: str = ""  # of an assignment of functions: the file of its calls with their answers
    libraries: tuple[DottedName, ...] = ()  # that the arguments of those calls are made with
    several_answers: bool = False  # whether an output that differs from the answer may be right all the same
    hidden_cases: int = 0
    hidden_share: float = 0  # of the required cases' points
    manual_points: float = 0


class Assignment(Section):
    id: Id
    title: str
    task: str = _DECLARED  # or a built-in task's name, or `module:NAME`
    weight: float = Field(default=1, gt=0)
    optional: bool = False
    due: Moment | None = None
    late: LatePolicy | None = None  # in place of the course's
    rubric: dict[str, Any] = {}  # keys in place of the course's
    manual: tuple[ManualItem, ...] = ()
    names: tuple[str, ...] = ()  # what the handout calls the program, without an extension
    keywords: tuple[str, ...] = ()
    newline: Literal["keep", "lf", "crlf"] = "keep"
    final_newline: bool = True
    keys: tuple[str, ...] = ()  # fingerprints of other files that the course hands out
    forbidden: tuple[DottedName, ...] = ()  # modules, classes and functions that would do the assignment
    compare: Comparison = Comparison()
    outputs: tuple[FileName, ...] = ()
    reference: tuple[str, ...] = ()
    generator: tuple[str, ...] = ()  # a command that makes a small input from a seed and a size
    driver: str = ""  # a staff script that is run in the program's place
    tests: str = ""  # a staff pytest file, whose tests are the cases
    support: tuple[str, ...] = ()  # more files and folders that the driver or the tests need beside them
    solution: str = ""  # the staff's own submission, for `auditor init --check`, for `functions` and as a donor
    starter: str = ""  # the handout, a file or a folder
    functions: tuple[FunctionSpec, ...] = ()
    donors: bool | None = None  # in place of the course's
    public: tuple[str, ...] = ()  # `checker`, `generator`, and the files beside a program whose data may go into a kit
    kit: KitNotes = KitNotes()
    cases: tuple[CaseSpec, ...] = ()
    _staff: StaffFiles = PrivateAttr(StaffFiles())

    @property
    def staff(self) -> StaffFiles:
        return self._staff

    @property
    def declared(self) -> bool:
        """Whether the course file itself says how to judge an output, and no `Task` does."""
        return self.task == _DECLARED

    @property
    def built_in(self) -> bool:
        return self.task in NAMES

    @property
    def driven(self) -> bool:
        """Whether the staff's code is started, and loads the student's."""
        return bool(self.driver or self.tests or self.functions)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _unique([case.id for case in self.cases])
        _unique([item.id for item in self.manual])
        if sum(item.points for item in self.manual) > 100:
            raise ValueError("manual 항목의 points 합은 100을 넘을 수 없다")
        if not (self.declared or self.built_in or re.fullmatch(r"\w+(\.\w+)*:\w+", self.task)):
            raise ValueError(f"task 값은 {', '.join((_DECLARED, *NAMES))} 가운데 하나이거나 `모듈:이름` 꼴이어야 한다")
        has_own_cases = self.tests or self.functions
        if not has_own_cases and not any(case.when == "required" for case in self.cases):
            raise ValueError("cases 항목에 필수 케이스가 하나는 있어야 한다")
        if not has_own_cases and all(case.hidden for case in self.cases if case.when == "required"):
            raise ValueError("프로그램을 찾고 진단하는 데 쓸, hidden 값이 없는 필수 케이스가 하나는 있어야 한다")
        judged = self.reference or has_own_cases or self.compare.kind in ("metric", "command")
        judged = judged or self.kit.several_answers
        if self.declared and not judged and not all(case.answers for case in self.cases):
            raise ValueError("케이스마다 answers 항목을 적거나 과제에 reference 명령을 적어야 한다")
        if self.generator and not (self.declared and (self.reference or self.compare.kind == "command")):
            raise ValueError("generator 명령은 reference 명령이나 command 비교가 있는 command 과제에만 쓸 수 있다")
        return self

    @model_validator(mode="after")
    def _callable(self) -> Self:
        if not self.functions:
            return self
        _unique([function.name for function in self.functions])
        if not self.solution and not self.kit.sheet:
            raise ValueError("functions 항목을 쓰려면 solution 항목에 풀이 파일을 적어야 한다")
        others = ("task", "driver", "tests", "reference", "generator", "outputs", "compare", "cases")
        if given := [key for key in others if key in self.model_fields_set]:
            raise ValueError(f"functions 항목과 함께 쓸 수 없는 항목이 있다: {', '.join(given)}")
        if all(hidden for function in self.functions for _, hidden in function.listed):
            raise ValueError("프로그램을 찾고 진단하는 데 쓸, 공개한 호출이 하나는 있어야 한다")
        return self

    @model_validator(mode="after")
    def _drivable(self) -> Self:
        if (self.driver or self.tests) and not self.names:
            raise ValueError("driver 또는 tests 항목을 쓰려면 names 항목에 학생이 내는 파일의 이름을 적어야 한다")
        if self.support and not self.driven:
            raise ValueError("support 항목은 driver, tests, functions 가운데 한 항목과 함께 써야 한다")
        if any(PurePosixPath(path).stem in self.names for path in (self.driver, self.tests)):
            raise ValueError("driver 또는 tests 파일의 이름은 names 항목에 적은 학생 파일의 이름과 달라야 한다")
        if unknown := set(self.public) - {
            "checker",
            "generator",
            self.driver,
            self.tests,
            "conftest.py",
            *self.support,
        }:
            raise ValueError(
                f"public 항목에는 checker, generator와 driver, tests, support의 파일만 적는다: {min(unknown)}"
            )
        others = self.driver or self.reference or self.generator or self.outputs or self.compare != Comparison()
        if self.tests and (others or not self.declared):
            raise ValueError("tests 항목은 task, driver, reference, generator, outputs, compare와 함께 쓸 수 없다")
        return self


class Limits(Section):
    case_cpu: float = Field(default=120, gt=0)
    probe_cpu: float = Field(default=10, gt=0)
    memory_mib: int = Field(default=4096, gt=0)


class Course(Section):
    format: Literal[1] = 1
    name: str
    kit: bool = False  # whether `auditor kit` wrote it for students. Then it grades no class.
    budget: float = Field(default=60, ge=0)
    seed: str | None = Field(default=None, min_length=1)  # of the unseen cases, which it makes private
    donors: bool = True  # whether a patch may borrow from the solution and from right classmates
    limits: Limits = Limits()
    rubric: Rubric = Rubric()
    late: LatePolicy = LatePolicy()
    assignments: tuple[Assignment, ...] = Field(min_length=1)
    _folder: Path = PrivateAttr(BUILT_IN.parent)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _unique([assignment.id for assignment in self.assignments])
        # A kit is found inside a submission, so nothing that it names may run outside the sandbox.
        if self.kit and any(a.reference or a.generator or not (a.declared or a.built_in) for a in self.assignments):
            raise ValueError("키트에는 reference, generator 명령이나 외부 task를 적을 수 없다")
        for name in {*self.rubric.rules, *(name for one in self.assignments for name in self.rubric_of(one).rules)}:
            if name not in all_rules():
                similar = difflib.get_close_matches(name, all_rules(), n=1)
                hint = f"비슷한 규칙: {similar[0]}" if similar else "목록은 `auditor explain` 명령으로 본다"
                raise ValueError(f"rubric.rules 표에 없는 규칙의 id가 있다: {name} ({hint})")
        return self

    @property
    def folder(self) -> Path:
        return self._folder

    def rubric_of(self, assignment: Assignment) -> Rubric:
        """Return the rubric by which an assignment is marked."""
        try:
            return self.rubric.for_assignment(assignment.rubric, assignment.declared)
        except ValidationError as error:
            raise ValueError(f"{assignment.id} 과제의 rubric 표에서 {complaint(error)}") from error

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
        course = Course.model_validate(_extended(tomllib.loads(decode(path.read_bytes(), str(path))), path))
    except OSError as error:
        raise InputError(f"{path}: 과목 파일이 없거나 읽을 수 없다.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: 과목 파일의 TOML 문법이 틀렸다. {toml_complaint(error)}") from error
    except ValidationError as error:
        raise InputError(f"{path}: 과목 파일의 {complaint(error)}") from error
    folder = path.resolve().parent
    if course.kit:
        _require_inside(course, folder)
    course = course.model_copy(update={"assignments": tuple(_completed(a, folder) for a in course.assignments)})
    course._folder = folder
    return course


def _require_inside(kit: Course, folder: Path) -> None:
    """A kit may come with a submission, so it must not make the auditor read any other file of this machine."""
    for one in kit.assignments:
        data = (path for case in one.cases for path in (*case.inputs.values(), *case.answers.values()))
        code = (one.driver, one.tests, one.solution, one.starter, *one.support)
        for path in filter(None, (*code, one.kit.practice, one.kit.sheet, *data)):
            if not all(file.resolve().is_relative_to(folder) for file in (folder / path, *(folder / path).rglob("*"))):
                raise InputError(f"{folder}: 키트의 과목 파일이 키트 바깥의 파일을 가리킨다: {path}")


def _extended(table: dict[str, Any], path: Path) -> dict[str, Any]:
    """Return the built-in course with a file's keys laid over it, if the file says `extends`."""
    if "extends" not in table:
        return table
    if table.pop("extends") != BUILT_IN.stem:
        raise InputError(f'{path}: 과목 파일의 extends 값은 "{BUILT_IN.stem}"만 될 수 있다.')
    base, own = tomllib.loads(BUILT_IN.read_text("utf-8")), table.get("assignments", [])
    if not isinstance(own, list) or not all(isinstance(one, dict) for one in own):
        return base | table  # the model says what is wrong
    known = [one["id"] for one in base["assignments"]]
    changed = {one["id"]: one for one in own if one.get("id") in known}
    added = [one for one in own if not any(one is other for other in changed.values())]
    tables = {
        key: base[key] | table[key] for key in base.keys() & table.keys() if type(base[key]) is type(table[key]) is dict
    }
    assignments = [one | changed.get(one["id"], {}) for one in base["assignments"]]
    return base | table | tables | {"assignments": [*assignments, *added]}


def _completed(assignment: Assignment, folder: Path) -> Assignment:
    """Return the assignment with the staff's files read, and with a case for each of its tests or calls."""
    beside = filter(None, (assignment.driver, assignment.tests, *assignment.support))
    commands = (assignment.reference, assignment.generator, assignment.compare.run)
    staff = read_staff_files(folder, beside, commands, module=assignment.task.rpartition(":")[0])
    if assignment.tests:
        name = PurePosixPath(assignment.tests).name
        ids = list_tests(staff.beside.get(name, b""), assignment.tests)
        listed = {case.id: case for case in assignment.cases}
        if unknown := sorted(listed.keys() - {*ids, *(test.partition("-")[0] for test in ids)}):
            raise InputError(f"{assignment.tests}: 없는 테스트다: {', '.join(unknown)} (있는 테스트: {', '.join(ids)})")
        specs = (listed.get(test) or listed.get(test.partition("-")[0]) or CaseSpec(id=test) for test in ids)
        cases = tuple(s.model_copy(update={"id": i, "args": (name, i)}) for i, s in zip(ids, specs, strict=True))
        if not any(case.when == "required" and not case.hidden for case in cases):
            raise InputError(f"{assignment.tests}: hidden 값이 없는 필수 케이스가 하나는 있어야 한다.")
        assignment = assignment.model_copy(update={"cases": cases})
    if assignment.starter:
        staff = replace(staff, starter=read_tree(folder / assignment.starter))
    if functions := assignment.functions:
        calls = [text for function in functions for text in function.expressions]
        if assignment.kit.sheet:
            staff = replace(staff, libraries=assignment.kit.libraries)
        else:
            staff = read_solution(staff, folder / assignment.solution, [one.name for one in functions], calls)
        listed_calls = ((f"{f.name}-{n}", hidden) for f in functions for n, (_, hidden) in enumerate(f.listed, 1))
        assignment = assignment.model_copy(update={"cases": tuple(CaseSpec(id=i, hidden=h) for i, h in listed_calls)})
    assignment._staff = staff
    return assignment


def _unique(ids: list[str]) -> None:
    if repeated := sorted({name for name in ids if ids.count(name) > 1}):
        raise ValueError(f"id 값이 겹친다: {', '.join(repeated)}")
