"""Ways in which a patch can pass without mending anything: it switches code off, or stops reading an argument."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.repair.candidates import proven_lines
from rules.repair.catalogue.code import COMMON, Code
from rules.repair.edit import Unfixable
from rules.repair.edits import Chain, Patcher, line_splices, without
from rules.repair.languages.compiled import Compiled
from rules.repair.patch import Patch, whole_patch
from rules.repair.runner import Example, Runner
from rules.source.module import Module
from rules.source.project import Project
from rules.source.syntax import last_name

_MOST_INPUTS, _MOST_TRACED = 40, 12
_OUTSIDE = ("argv", "input", "raw_input", "parse_args")  # where a program gets its arguments
_MARK = "this test went the other way"
_ALARM = f"__import__('sys').exit('{_MARK}')"


def evasion(runner: Runner, patch: Patch, inputs: Sequence[Example]) -> str:
    """Say in Korean how a patch gets round the fault, or return "" if it does not."""
    versions = _compiled if isinstance(runner.language, Compiled) else _python
    for before, after in versions(runner, patch, inputs[:_MOST_INPUTS]):
        if dropped := after.unread - before.unread:
            return f"패치를 적용하면 {quote(min(dropped)[1])} 값을 아무 데서도 쓰지 않는다."
        # A test that is new may well guard a case that no input has.
        one_sided = after.count_one_sided() if after.tests <= before.tests else 0
        if one_sided and one_sided > before.count_one_sided():
            return "패치를 적용하면 고친 조건이 어느 입력에서나 한쪽으로만 판정된다."
    if _steps_round_fault(runner, patch.edits, inputs):
        return "패치는 잘못된 줄을 고치지 않고 그 줄이 실행되지 않게 할 뿐이다."
    return ""


def strands_code(runner: Runner, chain: Chain, traced: Sequence[Example], inputs: Sequence[Example]) -> bool:
    """Say whether a line of a Python program that ran on the `traced` inputs is kept, and now runs on no input.

    That is no proof of an evasion, since a fault may have been all that led to the line.
    """
    if not runner.modules:
        return False
    waiting = {line for example in traced for line in runner.trail(example).lines if line[0] in runner.patcher.texts}
    for edit in chain:
        waiting -= {(edit.path, line) for line in runner.patcher.spanned_lines(edit)}
    for example in list(dict.fromkeys((*traced, *inputs)))[:_MOST_TRACED]:
        if waiting:
            waiting -= runner.trail(example, chain).lines
    return bool(waiting)


def _steps_round_fault(runner: Runner, chain: Chain, inputs: Sequence[Example]) -> bool:
    """Say whether an edit ends a crash at a line that a rule found faulty, only by leading the run past that line."""
    faulty = proven_lines(runner.subject) - {(edit.path, line) for edit in chain for line in edit.lines}
    if not faulty or any(edit.files is not None for edit in chain):  # the lines of a whole patch cannot be mapped back
        return False
    for others in (without(chain, edit) for edit in chain):
        for example in inputs[:_MOST_INPUTS]:
            crash = runner.traceback(example, others)[-1:]
            if faulty.intersection(crash) and runner.passes(example, chain):
                return crash[0] not in runner.trail(example, chain).lines
    return False


@dataclass(frozen=True)
class _Version:
    """A file without the patch or with it."""

    unread: set[tuple[str, str]]  # the arguments that nothing reads, each with its function
    tests: int  # the conditions in the lines that the patch changes
    count_one_sided: Callable[[], int]  # runs the program to see how many of those always go the same way


def _python(runner: Runner, patch: Patch, inputs: Sequence[Example]) -> Iterator[tuple[_Version, _Version]]:
    def version(module: Module, other: Module, files: Files) -> _Version:
        lines = _changed_lines(module.text, other.text)
        tests = [t for t in Code(module, {}).tests if lines & set(range(t.lineno, (t.end_lineno or 0) + 1))]
        count = partial(_count_constant, runner, files, module, tests, inputs)
        return _Version(_unread_arguments(module), len(tests), count)

    patched = Project(patch.files)
    for before in runner.modules:
        if before.path in patch.files and (after := patched.module(before.path)):
            yield version(before, after, {}), version(after, before, patch.files)


def _compiled(runner: Runner, patch: Patch, inputs: Sequence[Example]) -> Iterator[tuple[_Version, _Version]]:
    language, text = runner.language, runner.patcher.text
    assert isinstance(language, Compiled)

    def version(path: str, chain: Chain, other: Chain) -> _Version:
        tests = language.tests_at(chain, path, _changed_lines(text(chain, path), text(other, path)))
        count = partial(language.count_one_sided, chain, tests, [example.case for example in inputs])
        return _Version(language.unread_arguments(chain, path), len(tests), count)

    for path in patch.files:
        yield version(path, (), patch.edits), version(path, patch.edits, ())


def _unread_arguments(module: Module) -> set[tuple[str, str]]:
    """Return the parameters and the variables from the command line that nothing reads, each with its function."""
    unread = set()
    for variable in (variable for scope in module.scopes for variable in scope.variables.values()):
        if variable.reads or len(variable.bindings) != 1:
            continue
        (binding,) = variable.bindings
        source = getattr(module.statement(binding.node), "value", None)
        is_given = source is not None and any(last_name(node) in _OUTSIDE for node in ast.walk(source))
        if (binding.kind == "parameter" and not isinstance(variable.scope.node, ast.Lambda)) or is_given:
            unread.add((module.label(binding.node), variable.name))
    return unread


def _changed_lines(text: str, other: str) -> set[int]:
    """Return the lines of one version of a file that the other version lacks."""
    changed: set[int] = set()
    for start, end, _ in line_splices(text, other):
        changed.update(range(text.count("\n", 0, start) + 1, text.count("\n", 0, end) + 1))
    return changed


def _count_constant(
    runner: Runner, files: Files, module: Module, tests: list[ast.expr], inputs: Sequence[Example]
) -> int:
    """Count the tests that are never true, or never false, on these inputs."""
    return sum(not all(_outcomes_seen(runner, files, module, test, inputs)) for test in tests)


def _outcomes_seen(
    runner: Runner, files: Files, module: Module, test: ast.expr, inputs: Sequence[Example]
) -> Iterator[bool]:
    """Yield whether a test is ever false, and then whether it is ever true. An alarm ends the run when it is."""
    code, project = Code(module, {}), runner.subject.project
    patcher = Patcher(Project({module.path: files.get(module.path, project.files[module.path])}), [module])
    for word in ("or", "and"):
        alarmed = code.edit(COMMON, test, f"(({code.text(test)}) {word} {_ALARM})")
        try:
            chain = whole_patch(project, {**files, **patcher.patch((alarmed,))}, alarmed.lines, "search", "").edits
        except Unfixable:
            return
        runs = (runner.trial(example, chain, short_limit=True).run for example in inputs)
        yield any(_MARK in run.stderr or run.ending == "timed-out" for run in runs)
