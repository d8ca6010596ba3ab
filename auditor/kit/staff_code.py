"""The staff's code that goes into a kit. A file goes only if this module finds a reason for it."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from auditor.course.model import Assignment, Course
from auditor.course.pytest_cases import inseparable_sets, without_lost_fixtures, words_in
from auditor.course.secrets import solution_files
from auditor.course.staff import read_given, read_staff_files
from auditor.lab.harness import public_source
from auditor.pipeline.course_check import solution_of
from auditor.runtimes.languages import language_of
from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files
from reference_impls.common.text import quote

_STRING = re.compile(rb""""[^"\n]*"|'[^'\n]*'""")
_READ_BY_PYTEST = ("conftest.py", "pytest.ini")
_TELLING_LENGTH = 8  # a shorter text, such as an answer `42`, stands in code by chance


def files_beside(assignment: Assignment) -> Files:
    """Return the driver or the public tests, and the `support` that they need.

    Where a case is hidden, a support file goes only if public code names it, or the course file calls it `public`.
    """
    start = PurePosixPath(assignment.tests).name
    hidden = frozenset(case.id for case in assignment.cases if case.hidden)
    if assignment.tests and (stuck := inseparable_sets(assignment.staff.beside[start], hidden)):
        raise InputError(
            f"{assignment.id} 과제의 비공개 케이스({quote(stuck[0])})는 매개변수 목록을 공개 케이스와 함께 쓰므로 "
            "키트에서 뺄 수 없다. 비공개 매개변수를 별도의 테스트 함수로 옮긴다."
        )
    used, solutions = _used_by(assignment, hidden=False), solution_files(assignment)
    imported = {word for name in used if name not in solutions for word in words_in(used[name])}
    if needed := sorted(name for name in solutions if PurePosixPath(name).stem in imported):
        raise InputError(
            f"{assignment.id} 과제의 채점 코드가 풀이({quote(needed[0])})를 불러 쓰므로 키트에 넣을 수 없다. "
            "기대하는 값을 케이스의 answers 항목에 적거나, `--only` 옵션으로 이 과제를 뺀다."
        )
    if hidden:
        _refuse_shared_data(assignment, used, _used_by(assignment, hidden=True))
    whole = {name: data for name, data in public_source(assignment).items() if not hidden or _is_open(name, assignment)}
    return {name: data for name, data in (whole | used).items() if name not in solutions}


def _used_by(assignment: Assignment, hidden: bool) -> dict[str, bytes]:
    """Return the files that the public cases use, or else the `hidden` ones, without what only the others use."""
    cases = tuple(case.model_copy(update={"hidden": case.hidden != hidden}) for case in assignment.cases)
    files = public_source(assignment.model_copy(update={"cases": cases}))
    is_pruned = assignment.tests and any(case.hidden for case in cases)
    chosen = sorted({PurePosixPath(assignment.driver or assignment.tests).name, *_READ_BY_PYTEST} & files.keys())
    texts = [text.encode() for one in assignment.functions for text, secret in one.listed if secret == hidden]
    texts += [repr(case.args).encode() for case in cases if not case.hidden]
    texts += [] if hidden else assignment.staff.starter.values()
    code = b"\n".join([*texts, *(files[name] for name in chosen)])
    while named := [name for name in files if name not in chosen and _is_named(name, code)]:
        chosen += named
        for name in filter(_is_code, named):
            if is_pruned and name.endswith(".py") and not _is_open(name, assignment):
                files[name] = _public_part(name, files, assignment)
            code += b"\n" + files[name]
    return {name: files[name] for name in chosen}


def _is_open(name: str, assignment: Assignment) -> bool:
    """Say whether the course file lists a file, or its folder, under `public`."""
    return any(PurePosixPath(path).name == name.partition("/")[0] for path in assignment.public)


def _refuse_shared_data(assignment: Assignment, public: Files, hidden: Files) -> None:
    """Reading cannot tell which part of a file or of a table each case uses, so the staff must say that it may go."""
    for name in sorted(public.keys() & hidden.keys()):
        shared = _tables_in(public[name]) & _tables_in(hidden[name]) if name.endswith(".py") else set()
        if (shared or not (_is_code(name) or name in _READ_BY_PYTEST)) and not _is_open(name, assignment):
            what = f"파일에 든 값({quote(min(shared), 60)})" if shared else "파일"
            raise InputError(
                f"{assignment.id} 과제의 {quote(name)} {what}은 공개 케이스와 비공개 케이스가 함께 쓰므로 비공개 "
                "데이터가 섞여 있을 수 있다. 비공개 데이터를 따로 떼어 내거나, 학생이 모두 봐도 된다면 public 항목에 "
                "그 파일을 적는다."
            )


def _tables_in(source: bytes) -> set[str]:
    """Return the statements outside a module's tests that store or give a table, or begin one to be filled."""
    tables = set()
    with suppress(SyntaxError):  # no case can have used it
        tree = ast.parse(source)
        tests = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name.startswith("test"))
        inside = {node for test in tests for node in ast.walk(test)}
        for node in set(ast.walk(tree)) - inside:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return | ast.Yield) and node.value:
                is_begun = node in tree.body and ast.unparse(node.value) in ("[]", "{}")
                if is_begun or any(map(_is_table, ast.walk(node.value))):
                    tables.add(ast.unparse(node))
    return tables


def _is_table(node: ast.AST) -> bool:
    """Say whether it is a text of several lines, or a collection with several constants in it."""
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and "\n" in node.value.strip()
    is_collection = isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict)
    return is_collection and sum(isinstance(part, ast.Constant) for part in ast.walk(node)) > 1


def _is_code(name: str) -> bool:
    return bool(language_of(name)) or PurePosixPath(name).suffix in (".h", ".hh", ".hpp")


def _is_named(name: str, code: bytes) -> bool:
    """Say whether code names a file. A namesake in another folder is not named, nor is data by a variable's name."""
    path = PurePosixPath(name)
    if _is_code(name):
        parts = path.with_suffix("").parts if path.suffix == ".py" else (path.stem,)
        return words_in(" ".join(parts).encode()) - {"__init__"} <= words_in(code)
    strings = b" ".join(_STRING.findall(code))
    if not any(map(str.isalpha, path.stem)) and not re.search(rb"\b" + re.escape(path.name.encode()), strings):
        return False
    return words_in(name.encode()) <= words_in(strings)


def _public_part(name: str, files: Files, assignment: Assignment) -> bytes:
    """Return a support module without what only hidden tests use. One that has nothing of theirs stays as written."""
    given = assignment.staff.starter.values()
    before, now = (
        b"\n".join([*given, *(data for other, data in group.items() if other != name and _is_code(other))])
        for group in (assignment.staff.beside, files)
    )
    try:
        part = without_lost_fixtures(files[name], before, now)
    except SyntaxError as error:
        raise InputError(f"{name}: {error.lineno}행의 Python 문법이 틀렸다.") from error
    return files[name] if part == without_lost_fixtures(files[name], before, before) else part


def public_commands(assignment: Assignment) -> Files:
    """Return the checker and the generator that the course calls public, with the modules that they import."""
    commands = {"checker": assignment.compare.run, "generator": assignment.generator}
    public = [command for name, command in commands.items() if name in assignment.public]
    return read_staff_files(assignment.staff.folder, (), public, "").private


def refuse_secrets(course: Course, assignment: Assignment, files: Files, cases: Sequence[Case]) -> None:
    """Raise `InputError` if one of the staff's files that would go is a solution, or holds a hidden case's data."""
    staff = assignment.staff
    solutions = [staff.private[word] for word in assignment.reference if word in staff.private]
    solutions += read_staff_files(staff.folder, (), (), assignment.task.rpartition(":")[0]).private.values()
    solutions += list(staff.solution.values())[:1]
    if path := solution_of(course, assignment):
        solutions += [
            data for name, data in read_given(path).items() if not name or Path(name).stem in assignment.names
        ]
    public = b"\n".join(text for case in cases if not case.secret for text in _texts(case))
    hidden = [text for case in cases if case.secret for text in _texts(case) if text not in public]
    for name, data in files.items():
        if data in solutions:
            raise InputError(f"{assignment.id} 과제의 {quote(name)} 파일은 풀이의 일부여서 키트에 넣을 수 없다.")
        if any(text in data for text in hidden if len(text) >= _TELLING_LENGTH):
            raise InputError(f"{assignment.id} 과제의 {quote(name)} 파일에 비공개 케이스의 내용이 들어 있다.")


def _texts(case: Case) -> list[bytes]:
    """Return what tells one case from another. A test's arguments are only the names of its file and itself."""
    files = (*case.inputs.values(), *case.answers.values())
    return [*(data.strip() for data in files), *(argument.encode() for argument in case.args if argument != case.id)]
