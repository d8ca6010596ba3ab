"""A function assigns a local where the outer variable that others read was meant."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from reference_impls.text import quote
from rules.code.unread import assignments, is_placeholder, unread_variables
from rules.finding import Finding
from rules.fixes.edit import Insert, rewrite
from rules.model.flow import reaching
from rules.model.module import Module
from rules.model.project import Project
from rules.model.report import finding
from rules.model.scopes import FUNCTIONS, Variable
from rules.model.usage import Usage
from rules.rule import Rule

if TYPE_CHECKING:
    from reference_impls.task import Files


class Shadowing(NamedTuple):
    """The locals that hide one outer variable. If it `crashes`, one of them is read before it has a value."""

    module: Module
    outer: Variable
    locals: list[Variable]
    crashes: bool

    @property
    def keyword(self) -> str:
        return "global" if self.outer.scope.kind == "module" else "nonlocal"

    @property
    def key(self) -> str:
        return f"{self.module.label(self.outer.bindings[0].node)}:{self.outer.name}"


def shadowings(project: Project) -> list[Shadowing]:
    unread = {variable for _, variable in project.derived(unread_variables)}
    found = []
    for module in project.checked:
        hidden: dict[Variable, list[tuple[Variable, bool]]] = defaultdict(list)
        for scope in module.scopes:
            if scope.parent is None or not isinstance(scope.node, FUNCTIONS):
                continue
            for local in scope.variables.values():
                outer = scope.parent.lookup(local.name) if local.bindings[0].kind in ("assign", "augment") else None
                if outer is None or outer.scope.kind == "class" or not _is_data(outer):
                    continue
                if (crashes := _needs_old_value(module, local)) or (
                    local in unread and _is_state(project, module, outer, local)
                ):
                    hidden[outer].append((local, crashes))
        for outer, pairs in hidden.items():
            pairs.sort(key=lambda pair: not pair[1])
            found.append(Shadowing(module, outer, [local for local, _ in pairs], pairs[0][1]))
    return found


def _is_data(variable: Variable) -> bool:
    return variable.bindings[0].kind in ("assign", "unpack", "parameter")


def _needs_old_value(module: Module, local: Variable) -> bool:
    """`count += 1` or `count = count + 1`, with no other way for the local to get its first value."""
    updates = {module.statement(read) for read in local.reads if module.scope_of(read) is local.scope}
    if all(binding.kind == "augment" or module.statement(binding.node) in updates for binding in local.bindings):
        return all(isinstance(module.parent(b.node), (ast.Assign, ast.AugAssign)) for b in local.bindings)
    first = local.reads[0] if local.reads else None
    return first is not None and module.scope_of(first) is local.scope and not reaching(module, first)


def _is_state(project: Project, module: Module, outer: Variable, local: Variable) -> bool:
    """Whether the outer variable waits for this assignment, and does not merely share its name."""
    values = [binding.value for binding in outer.bindings]
    shared = any(module.scope_of(read).frame is not outer.scope for read in outer.reads)
    if not (outer.reads or project.derived(Usage).is_exported(module, outer.name)) or not is_placeholder(values[0]):
        return False
    if len(values) > 1 or not isinstance(values[0], (ast.Constant, ast.UnaryOp)):
        return shared and outer.bindings[0].node.lineno < local.scope.node.lineno  # type: ignore[attr-defined]
    given = {module.source(binding.value) for binding in assignments(local) if binding.value}
    return given != {module.source(values[0])}


def _is_stopwatch(project: Project, found: Shadowing) -> bool:
    """A clock that never starts spoils only a printed time."""
    values = [binding.value for local in found.locals for binding in assignments(local)]
    calls = (project.qualified(found.module, value.func) if isinstance(value, ast.Call) else None for value in values)
    return not found.crashes and all(str(name).startswith(("time.", "datetime.", "timeit.")) for name in calls)


def _is_shortcut(found: Shadowing) -> bool:
    """A flag that only breaks out of a loop early."""
    tests = [found.module.parent(read) for read in found.outer.reads]
    breaks = [isinstance(test, ast.If) and isinstance(test.body[0], ast.Break) for test in tests]
    return not found.crashes and bool(breaks) and all(breaks)


def check(project: Project) -> Iterator[Finding]:
    for found in project.derived(shadowings):
        module, name = found.module, quote(found.outer.name)
        first, *others = [binding.node for local in found.locals for binding in assignments(local)]
        where = "전역" if found.keyword == "global" else "바깥 함수의"
        stopwatch = _is_stopwatch(project, found)
        effect = (
            "값을 넣기 전에 그 지역 변수를 읽으므로, 이 함수는 `UnboundLocalError`로 끝난다."
            if found.crashes
            else f"넣은 값은 함수가 끝나면 사라지고, {where} 변수를 읽는 곳은 예전 값을 그대로 본다."
        )
        yield finding(
            project,
            module,
            first,
            rule=RULE.id,
            key=found.key,
            title=f"`{found.keyword}` 선언이 없어 {where} 변수 {name} 값이 바뀌지 않는다",
            severity="minor" if stopwatch or _is_shortcut(found) else "major",
            scope="extra" if stopwatch else "required",
            note="같은 이름의 지역 변수가 새로 생긴다",
            detail=f"{quote(module.label(first))} 함수의 대입은 같은 이름의 지역 변수를 만든다. {effect}",
            remedy=f"대입하는 함수의 첫 줄에 {quote(f'{found.keyword} {found.outer.name}')} 선언을 넣는다.",
            related=[
                module.place(found.outer.bindings[0].node, f"{where} 변수"),
                *(module.place(node, "여기서도 지역 변수에 대입한다") for node in others),
                *(module.place(read, "바뀌지 않은 값을 읽는다") for read in found.outer.reads[:2]),
            ],
        )


def fix(project: Project, reported: Finding) -> Files:
    for found in project.derived(shadowings):
        if (found.module.path, found.key) == (reported.path, reported.key):
            functions = [local.scope.node for local in found.locals if isinstance(local.scope.node, FUNCTIONS)]
            starts = [function.body[ast.get_docstring(function) is not None] for function in functions]
            code = f"{found.keyword} {found.outer.name}"
            return rewrite(project, found.module, *(Insert(start, code) for start in starts))
    return {}


RULE = Rule(
    id="missing-global",
    name="빠진 global 선언",
    why="함수 안에서 대입한 이름은 `global`이나 `nonlocal` 선언이 없으면 지역 변수가 된다. "
    "오류가 나지 않아도 바깥 변수는 처음 값에 머문다.",
    remedy="함수 첫 줄에 `global` 선언을 넣는다. 값을 반환해서 호출한 쪽이 받게 하면 더 좋다.",
    theme="wiring",
    minutes=2,
    check=check,
    fix=fix,
    firing=(
        """
        best = None

        def remember(score):
            best = score

        def report():
            print(best)
        """,
        '''
        visits = 0

        def visit(node):
            """Count one node."""
            visits += 1
        ''',
        """
        def count_leaves(tree):
            leaves = 0
            def walk(node):
                leaves = leaves + 1
            walk(tree)
            return leaves
        """,
    ),
    silent=(
        """
        best = None

        def remember(score):
            global best
            best = score

        def report():
            print(best)
        """,
        """
        labels = {}

        def mark(point):
            labels[point] = 1
        """,
        """
        def total(rows):
            result = []
            return sum(rows)

        result = total([1, 2])
        print(result)
        """,
        """
        size = 0

        def measure(rows):
            size = len(rows)
            return size * 2

        print(size)
        """,
    ),
)
