"""Ways in which a patch can pass without mending anything: it switches a test off, or stops reading an argument."""

import ast
from collections.abc import Iterator, Sequence

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.repair.catalogue.code import COMMON, Code
from rules.repair.edit import Unfixable
from rules.repair.edits import Patcher, line_splices
from rules.repair.patch import Patch, whole_patch
from rules.repair.runner import Example, Runner
from rules.source.module import Module
from rules.source.project import Project
from rules.source.syntax import last_name

_MOST_INPUTS = 40
_OUTSIDE = ("argv", "input", "raw_input", "parse_args")  # where a program gets its arguments
_MARK = "this test went the other way"
_ALARM = f"__import__('sys').exit('{_MARK}')"


def evasion(runner: Runner, patch: Patch, inputs: Sequence[Example]) -> str:
    """Say in Korean how a patch of a Python program gets round the fault, or return "" if it does not."""
    patched = Project(patch.files)
    for before in runner.modules:
        after = patched.module(before.path) if before.path in patch.files else None
        if after is None:
            continue
        if dropped := _unread_arguments(after) - _unread_arguments(before):
            return f"패치를 적용하면 {quote(min(dropped)[1])} 값을 아무 데서도 쓰지 않는다."
        old, new = _changed_tests(before, after), _changed_tests(after, before)
        # A test that is new may well guard a case that no input has.
        constant = _count_constant(runner, patch.files, after, new, inputs) if len(new) <= len(old) else 0
        if constant and constant > _count_constant(runner, {}, before, old, inputs):
            return "패치를 적용하면 고친 조건이 어느 입력에서나 한쪽으로만 판정된다."
    return ""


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


def _changed_tests(module: Module, other: Module) -> list[ast.expr]:
    """Return the conditions of one version of a file that lie in text which the other version lacks."""
    changed: set[int] = set()
    for start, end, _ in line_splices(module.text, other.text):
        changed.update(range(module.text.count("\n", 0, start) + 1, module.text.count("\n", 0, end) + 1))
    return [test for test in Code(module, {}).tests if changed & set(range(test.lineno, (test.end_lineno or 0) + 1))]


def _count_constant(
    runner: Runner, files: Files, module: Module, tests: list[ast.expr], inputs: Sequence[Example]
) -> int:
    """Count the tests that are never true, or never false, on these inputs."""
    return sum(not all(_outcomes_seen(runner, files, module, test, inputs[:_MOST_INPUTS])) for test in tests)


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
