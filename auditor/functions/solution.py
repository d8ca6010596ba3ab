"""The staff's solution, asked in a sandbox of its own."""

import ast
import json
import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from auditor.cache.memo import Memo
from auditor.cache.storage import digest
from auditor.course.model import FunctionSpec, Limits
from auditor.course.staff import StaffFiles, defined_in, read_path
from auditor.intake.repository import GitHistory
from auditor.intake.snapshot import is_safe
from auditor.lab.definitions import Statement, imports_in, needed, script, statements_of
from auditor.lab.harness import NEEDS, caller_files, needs_file
from auditor.lab.recipe import Recipe
from auditor.lab.workshop import Workshop
from auditor.runtimes.provider import Runtimes
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reference_impls.functions.answers import Answer, Call, answers_in
from reference_impls.functions.function import Step
from reference_impls.functions.task import RESULTS, named_in, tagged
from rules.source.project import Project

_ASKER = "_staff_solution.py"
_PATIENCE = 3  # times the course's CPU limits
_OWN_IMPORTS = "import doctest, inspect, signal"


@dataclass(frozen=True)
class Permissions:
    """What the command line allows a run."""

    uncontained: bool = False
    large: bool = False


@dataclass
class StaffSolution:
    """Meets `Solution`. Each answer is kept on disk, so that a class asks for it once."""

    staff: StaffFiles
    specs: Sequence[FunctionSpec]
    limits: Limits
    permissions: Permissions
    helpers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    cpu: float = 0  # that the latest question took, when it was first asked

    @cached_property
    def statements(self) -> Sequence[Statement]:
        return statements_of(self._entry, self.staff.solution[self._entry])

    def ask(self, function: str, step: Step, calls: Sequence[Any]) -> list[Answer]:
        """The course's own calls are its texts under `read`. If the run fails, every call has `raised`."""
        if not calls:
            return []
        requires = next(spec.requires for spec in self.specs if spec.name == function)
        texts = [*requires, *calls] if step == "read" else list(requires)
        named = sorted({function, *self.helpers.get(function, ()), *words_of(texts), *named_in(calls)})
        order = {"step": step, "function": function, "calls": calls, "requires": requires, "named": named}
        order["helpers"] = self.helpers.get(function, ())
        return self.run(order, needed(self.statements, named), len(calls), texts)

    def run(
        self, order: dict[str, Any], statements: Sequence[Statement], count: int, texts: Sequence[str] = ()
    ) -> list[Answer]:
        """Run these statements of the solution under an order, among the data files that they and the texts name."""
        code = {**self.staff.beside, **self.staff.solution, self._entry: script(statements)}
        sources = [path for path in self.staff.solution if path.endswith((".py", ".ipynb"))]
        spelt = [*texts, *(code[path].decode(errors="replace") for path in sources)]
        inputs = data_named_in(self.staff.solution_folder, spelt)
        inputs["_order.json"] = json.dumps({**order, "sources": sources}).encode()
        code |= caller_files(_ASKER, self._entry, self._imports)
        key = digest([{path: digest(data) for path, data in group.items()} for group in (code, inputs)])
        known = Memo("solutions")
        if key in known:
            self.cpu, rows = json.loads(known[key])
            return list(rows)
        runtime, workshop = self._started
        recipe = Recipe(code=code, entry=_ASKER, environment=runtime.environment, args=(), inputs=inputs)
        is_listed = order["step"] in ("record", "read", "listed")  # the other calls are generated, or a student's
        seconds = (self.limits.case_cpu if is_listed else self.limits.probe_cpu) * _PATIENCE
        product = workshop.perform_warm(NEEDS, recipe, runtime, seconds, is_secret=True)
        if product.ending != "ok":
            said = product.failure and f"{product.failure.kind}: {product.failure.message}"
            return [{"raised": ["RuntimeError"], "message": said or product.ending, "line": None}] * count
        self.cpu, rows = product.cpu / product.pace, answers_in(product.written.get(RESULTS, b""), count)
        known[key] = json.dumps([self.cpu, rows])
        return rows

    def unfit_arguments(self, call: Call) -> Iterator[str]:
        """Yield why a student's process could not be given a call. No code of the solution may go with it."""
        for part in tagged(call, "other"):
            yield f"학생 프로그램에 전달할 수 없는 값({quote(part['name'])})이 있다."
        for name in (part["v"] for part in tagged(call, "function")):
            is_given = any(defined_in(data, [name]) for data in self.staff.starter.values() if name.isidentifier())
            if not is_given and all(spec.name != name for spec in self.specs):
                yield f"풀이에만 있는 함수({quote(name)})가 있다. 그 자리에 lambda 식을 적어야 한다."

    def close(self) -> None:
        if "_started" in vars(self):
            self._started[1].close()

    @property
    def _entry(self) -> str:
        return next(iter(self.staff.solution))

    @cached_property
    def _imports(self) -> list[str]:
        """Without specs, the whole solution and its tests are to be run."""
        names = {name for spec in self.specs for name in (spec.name, *words_of(spec.expressions))}
        own = imports_in(needed(self.statements, names) if self.specs else self.statements)
        tests = [path for path in self.staff.solution if is_test_file(path)] if not self.specs else []
        others = [f"import {path.removesuffix('.py')}" for path in tests if path[:-3].isidentifier()]
        others += ["import pytest"] if not self.specs and (tests or has_tests(self.statements)) else []
        return [*own, *others, *(f"import {name}" for name in self.staff.libraries), _OWN_IMPORTS]

    @cached_property
    def _started(self) -> tuple[Runtime, Workshop]:
        sandbox = choose_sandbox(self.permissions.uncontained)
        runtimes = Runtimes(sandbox, self.permissions.large)
        files = {**self.staff.beside, **self.staff.solution, self._entry: b"", NEEDS: needs_file(self._imports)}
        workshop = Workshop(sandbox, runtimes, self.limits, Project(files), GitHistory())
        return next(runtimes.candidates(workshop.project, NEEDS, None)), workshop


def data_named_in(folder: Path, texts: Iterable[str]) -> dict[str, bytes]:
    """Return the files and folders whose paths stand in quotes in these texts."""
    files: dict[str, bytes] = {}
    quoted = {found for text in texts for found in re.findall(r"""["']([^"'\\\n{}\0]{1,200})(?=["'{\\])""", text)}
    for path in sorted(map(posixpath.normpath, quoted)):
        is_data = is_safe(path) and path.strip(". ") and not path.endswith((".py", ".ipynb"))
        if is_data and os.path.exists(folder / path):  # unlike `Path.exists`, it takes a string that is too long
            files |= {path + inner: data for inner, data in read_path(folder / path).items()}
    return files


def words_of(texts: Iterable[str]) -> set[str]:
    """Return the names in these Python expressions."""
    return {node.id for text in texts for node in ast.walk(ast.parse(text.strip())) if isinstance(node, ast.Name)}


def is_test_file(path: str) -> bool:
    return bool(re.fullmatch(r"test\w*\.py|\w+_tests?\.py", path))


def has_tests(statements: Sequence[Statement]) -> bool:
    return any(getattr(one.node, "name", "").lower().startswith("test") for one in statements)


def failure(what: str, answer: Answer) -> InputError:
    """Return the error for a call that the solution could not answer."""
    said = quote(f"{answer['raised'][0]}: {answer['message']}")
    hint = " 함수가 여는 파일은 support 항목에 적는다." if "FileNotFoundError" in answer["raised"] else ""
    return InputError(f"{what}: {said}.{hint}")
