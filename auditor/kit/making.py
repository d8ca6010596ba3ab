"""`auditor kit`: the files that students get. The kit's course file is written key by key, from a list of what may go.

The solution, the hidden cases, the class's seed, the deadline and a plugged-in task are not on that list.
"""

import base64
import hashlib
import posixpath
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import metadata
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath
from typing import Any

import tomli_w
from pydantic import TypeAdapter

from auditor import __version__
from auditor.cache.storage import zipped
from auditor.course.cases import CourseCase, dump_practice, keywords_of
from auditor.course.model import FINGERPRINT, Assignment
from auditor.intake.kit_place import COURSE_FILE, KIT_FOLDER
from auditor.kit.answers import Answering, has_several_answers, public_functions, shares_checker, sheet_and_transcript
from auditor.kit.staff_code import files_beside, public_commands, refuse_secrets
from auditor.pipeline.course_check import solution_of, solved_by
from auditor.pipeline.request import Request
from auditor.sandbox.workspace import workspace
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Task
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM, Comparison
from reference_impls.functions.task import FunctionsTask

_COURSE_KEYS = {"format", "name", "limits", "rubric"}
_ASSIGNMENT_KEYS = {"id", "title", "weight", "optional", "rubric", "names", "newline", "final_newline", "forbidden"}
_COMPARISON = TypeAdapter(Comparison)
_HEADING = "# 자가 점검용 과목 파일이다. 조교는 이 파일로 채점하지 않는다.\n"
_TEMPLATES = {
    "workflow.yml": ".github/workflows/auditor.yml",
    "pre-commit.yaml": ".pre-commit-config.yaml",
    "README.md": f"{KIT_FOLDER}/README.md",
}
_PACKAGES = ("auditor", "reports", "rules", "reference_impls")
_WHEEL = "Wheel-Version: 1.0\nGenerator: auditor\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def kit_files(request: Request) -> dict[str, bytes]:
    """Return the kit of the requested assignments, by path."""
    files: dict[str, bytes] = {}
    tables = []
    for assignment in request.assignments:
        part = _Part(request, assignment)
        tables.append(part.table())
        files |= part.files
    settings = request.course.model_dump(include=_COURSE_KEYS, exclude_unset=True, exclude_none=True)
    # No mark rests on the budget, and a check that students repeat must be quick.
    text = tomli_w.dumps({**settings, "kit": True, "budget": 0, "assignments": tables})
    wheel_name, wheel = own_wheel()
    for name, path in _TEMPLATES.items():
        template = package_files("auditor.kit").joinpath("templates", name).read_bytes()
        files[path] = template.replace(b"WHEEL", f"{KIT_FOLDER}/{wheel_name}".encode())
    return {**files, f"{KIT_FOLDER}/{wheel_name}": wheel, COURSE_FILE: (_HEADING + text).encode()}


class _Part:
    """One assignment's share of the kit. Making its table fills `files`."""

    def __init__(self, request: Request, assignment: Assignment) -> None:
        self._request, self._assignment = request, assignment
        self.files: dict[str, bytes] = {}

    def table(self) -> dict[str, Any]:
        assignment = self._assignment
        task, cases = self._request.prepare(assignment, {})
        table = assignment.model_dump(include=_ASSIGNMENT_KEYS, exclude_unset=True)
        table |= self._functions(task) if isinstance(task, FunctionsTask) else self._cases(task, cases)
        table["kit"] |= _unknown_here(assignment, cases)
        return table | self._staff_code([one.case for one in cases]) | self._starter()

    def _cases(self, task: Task, cases: Sequence[CourseCase]) -> dict[str, Any]:
        assignment, public = self._assignment, [one for one in cases if not one.hidden]
        with ExitStack() as stack:
            answering = Answering(self._request, assignment, task, stack)
            listed = [self._case(one, answering.answered(one.case)) for one in public]
            practice = answering.practice([one.case for one in cases if one.hidden])
        notes: dict[str, Any] = {"several_answers": has_several_answers(assignment)}
        if practice:
            notes["practice"] = self._add("practice.json", dump_practice(practice))
        return self._judging(task, public[0].case) | {"kit": notes, "cases": [*listed, *_stand_ins(assignment)]}

    def _functions(self, task: FunctionsTask) -> dict[str, Any]:
        functions = public_functions(task)
        sheet, transcript = sheet_and_transcript(task, functions)
        notes = {"sheet": self._add("calls.json", sheet), "practice": self._add("practice.json.gz", transcript)}
        listed = [{"name": f.name, "points": f.points, "calls": [c.text for c in f.listed]} for f in functions.values()]
        notes_and_libraries = {**notes, "libraries": self._assignment.staff.libraries}
        return {"keywords": self._assignment.keywords, "kit": notes_and_libraries, "functions": listed}

    def _starter(self) -> dict[str, str]:
        """One copy is for the student to fill in, and one stays as it is, to tell what was handed out."""
        starter = self._assignment.staff.starter
        home = f"{self._assignment.id}/" if len(self._request.assignments) > 1 else ""
        for name, data in starter.items():
            self.files[home + name] = data
            self._add(f"starter/{name}", data)
        return {"starter": self._path("starter")} if starter else {}

    def _case(self, course_case: CourseCase, case: Case) -> dict[str, Any]:
        table: dict[str, Any] = {"id": case.id, "when": course_case.when, "points": course_case.points}
        if not self._assignment.tests:
            table["args"] = case.args
        if self._assignment.built_in and course_case.origin == "generated":
            return table
        for key, group, stream in (("inputs", case.inputs, "stdin"), ("answers", case.answers, "stdout")):
            paths = {name: f"{case.id}/{key}/{stream if name == STREAM else name}" for name in group}
            table[key] = {name: self._add(path, group[name]) for name, path in paths.items()}
        return table

    def _judging(self, task: Task, case: Case) -> dict[str, Any]:
        assignment = self._assignment
        if assignment.built_in:
            shown = (spec for spec in assignment.cases if not spec.hidden)
            known = [ref for spec in shown for ref in (*spec.inputs.values(), *spec.answers.values())]
            keys = [*assignment.keys, *(ref for ref in known if ref.startswith(FINGERPRINT))]
            return {"task": assignment.task, "keywords": assignment.keywords, "keys": keys}
        table: dict[str, Any] = {"keywords": keywords_of(assignment)}
        if assignment.tests:
            return table
        table["outputs"] = assignment.outputs if assignment.declared else tuple(task.solve(case))
        if not assignment.declared:  # a task is marked by the rubric, which a declared assignment must ask for
            table["rubric"] = {"marking": self._request.course.rubric_of(assignment).marking, **assignment.rubric}
        if not has_several_answers(assignment):
            table["compare"] = _COMPARISON.dump_python(assignment.compare, exclude_defaults=True)
        return table

    def _staff_code(self, cases: Sequence[Case]) -> dict[str, Any]:
        assignment = self._assignment
        beside, commands = files_beside(assignment), public_commands(assignment)
        refuse_secrets(self._request.course, assignment, {**beside, **commands, **assignment.staff.starter}, cases)
        table: dict[str, Any] = {}
        for name, data in beside.items():
            self._add(f"staff/{name}", data)
        start = PurePosixPath(assignment.driver or assignment.tests).name
        if start:
            table["driver" if assignment.driver else "tests"] = self._path(f"staff/{start}")
        if tops := dict.fromkeys(name.partition("/")[0] for name in beside if name != start):
            table["support"] = [self._path(f"staff/{name}") for name in tops]
        moved = self._add_commands(commands)
        if shares_checker(assignment):
            table["compare"] = {"kind": "command", "run": [moved.get(word, word) for word in assignment.compare.run]}
        return table

    def _add_commands(self, commands: Files) -> dict[str, str]:
        """Keep the files as they lie to each other. Return their new paths."""
        places = {path: "/" + self._assignment.staff.relocated(path) for path in commands}
        top = posixpath.commonpath(list(map(posixpath.dirname, places.values()))) if places else ""
        return {path: self._add(f"tools/{posixpath.relpath(places[path], top)}", commands[path]) for path in places}

    def _add(self, name: str, data: bytes) -> str:
        self.files[self._path(name)] = data
        return self._path(name)

    def _path(self, name: str) -> str:
        return f"{KIT_FOLDER}/{self._assignment.id}/{name}"


def _unknown_here(assignment: Assignment, cases: Sequence[CourseCase]) -> dict[str, Any]:
    """Return the parts of the real mark that the kit lacks."""
    required = [one for one in cases if one.when == "required"]
    hidden = [one for one in required if one.hidden]
    return {
        "hidden_cases": len(hidden),
        "hidden_share": round(sum(one.points for one in hidden) / sum(one.points for one in required), 4),
        "manual_points": sum(item.points for item in assignment.manual),
    }


def _stand_ins(assignment: Assignment) -> list[dict[str, str]]:
    """A test's hidden parameter set is replaced by a public one, which must not count twice."""
    shown = {case.id.partition("-")[0] for case in assignment.cases if not case.hidden}
    replaced = (case.id for case in assignment.cases if case.hidden and case.id.partition("-")[0] in shown)
    return [{"id": name, "when": "asked"} for name in replaced if assignment.tests]


def prove(request: Request, files: Files) -> None:
    """Raise `InputError` if the kit would fail right work: it must load, and the staff's solution must pass it."""
    with workspace(files) as space:
        kit = Request.build(space.root / COURSE_FILE, allow_uncontained=request.allow_uncontained)
        for original, assignment in zip(request.assignments, kit.assignments, strict=True):
            kit.prepare(assignment, {})
            if path := solution_of(request.course, original):
                with solved_by(kit, original, path) as subject:
                    failed = [trial for trial in subject.required if trial.quality in ("wrong", "missing")]
                if failed:
                    failure = failed[0].run.failure
                    raise InputError(
                        f"{assignment.id} 과제의 풀이가 키트의 {quote(failed[0].case.id)} 케이스를 통과하지 못한다: "
                        f"{quote(failure.message) if failure else failed[0].verdict.summary} `auditor init --check` "
                        "명령으로 과목 파일을 확인한다. 필요한 support 파일이 빠졌다면 public 항목에 그 이름을 적는다."
                    )


def own_wheel() -> tuple[str, bytes]:
    """Return the running auditor's wheel by its name. It is on no index, and students need the version that grades."""
    root, installed = Path(__file__).parents[2], metadata.distribution("auditor")
    sources = (file for package in _PACKAGES for file in sorted((root / package).rglob("*")) if file.is_file())
    files = {file.relative_to(root).as_posix(): file.read_bytes() for file in sources if file.suffix != ".pyc"}
    facts = ["Metadata-Version: 2.1", "Name: auditor", f"Version: {__version__}"]
    facts.append(f"Requires-Python: {installed.metadata['Requires-Python']}")
    facts += [f"Requires-Dist: {needed}" for needed in installed.requires or () if "extra ==" not in needed]
    about = f"auditor-{__version__}.dist-info"
    files[f"{about}/METADATA"] = "\n".join([*facts, ""]).encode()
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    files[f"{about}/entry_points.txt"] = str(installed.read_text("entry_points.txt")).encode()
    hashes = {path: base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode() for path, data in files.items()}
    rows = [f"{path},sha256={hashes[path].rstrip('=')},{len(data)}" for path, data in files.items()]
    files[f"{about}/RECORD"] = "\n".join([*rows, f"{about}/RECORD,,\n"]).encode()
    return f"auditor-{__version__}-py3-none-any.whl", zipped(files)
