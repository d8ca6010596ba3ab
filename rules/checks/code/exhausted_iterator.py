"""A file or an iterator is read to its end, and then read again."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import Variable, position
from rules.source.syntax import argument, called, last_name, literal, receiver

RULE = Rule(
    id="exhausted-iterator",
    name="이미 다 읽은 파일과 반복자",
    why="파일, `map`, `zip`, 제너레이터는 읽은 위치를 기억한다. "
    "끝까지 읽은 뒤에 다시 읽으면 오류 없이 빈 내용이 나온다.",
    remedy="처음 읽은 내용을 리스트에 담아 두고 그 리스트를 다시 쓴다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash"),
    firing=(
        """
        def columns(path, count):
            file = open(path)
            return [[line.split()[i] for line in file.readlines()] for i in range(count)]
        """,
        """
        with open("rows.txt") as file:
            count = len(file.readlines())
            for line in file:
                print(line, count)
        """,
        """
        values = map(int, input().split())
        print(f"{sum(values)} {min(values)}")
        """,
    ),
    silent=(
        """
        with open("rows.txt") as file:
            count = len(file.readlines())
            file.seek(0)
            for line in file:
                print(line, count)
        """,
        """
        with open("rows.txt") as file:
            for line in file:
                if not line.strip():
                    break
            print(file.read())
        """,
    ),
)


_LISTS_IN_PYTHON2 = ("builtins.map", "builtins.zip", "builtins.filter")
_CONSUMERS = ("list", "tuple", "set", "sorted", "sum", "max", "min", "dict")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for maker in (*module.calls_named("open", "map", "zip", "filter", "reader"), *module.nodes(ast.GeneratorExp)):
        holder = module.parent(maker)
        target = holder.targets[0] if isinstance(holder, ast.Assign) else getattr(holder, "optional_vars", None)
        variable = module.variable(target)
        if not variable or not _reads_once(project, module, maker):
            continue
        if pair := _read_twice(module, variable, maker):
            first, second = pair
            when = "반복의 두 번째 차례부터는" if first is second else "앞에서 끝까지 읽었으므로 여기서는"
            by_dialect = isinstance(maker, ast.Call) and project.qualified(module, maker.func) in _LISTS_IN_PYTHON2
            yield NodeFinding(
                second,
                key=f"{module.label(second)}:{variable.name}",
                title=f"이미 끝까지 읽은 {quote(variable.name)} 값을 다시 읽는다",
                severity="major",
                basis="suspected" if by_dialect and not module.python3 else "read",
                note="남은 내용이 없다",
                detail=f"{when} 아무것도 읽지 못한다.",
                related=[] if first is second else [module.place(first, "여기서 끝까지 읽는다")],
            )


def _reads_once(project: Project, module: Module, maker: ast.expr) -> bool:
    if not isinstance(maker, ast.Call):
        return True
    name = project.qualified(module, maker.func)
    if name == "builtins.open":
        mode = argument(maker, 1, "mode")
        return mode is None or literal(mode) in ("r", "rt", "rb")
    if name == "csv.reader":
        return not module.calls_named("seek")
    return name in _LISTS_IN_PYTHON2 and not module.python2


def _read_twice(module: Module, variable: Variable, opening: ast.expr) -> tuple[ast.Name, ast.Name] | None:
    if len(variable.bindings) > 1 or any(last_name(module.parent(read)) == "seek" for read in variable.reads):
        return None
    whole = [read for read in variable.reads if module.frame_of(read) is variable.scope and _reads_all(module, read)]
    for read in whole:
        loops = [loop for loop in module.loops(read) if not module.contains(loop, opening)]
        if not loops or isinstance(loops[0], ast.While):
            continue
        if not any(isinstance(outer, ast.If) and module.contains(loops[-1], outer) for outer in module.ancestors(read)):
            return read, read
    for first, second in pairwise(whole):
        block = module.block_of(module.statement(first))
        in_turn = position(first) < position(second) and any(outer in block for outer in module.ancestors(second))
        if in_turn and not any(isinstance(o, (ast.IfExp, ast.BoolOp, ast.Return)) for o in module.ancestors(first)):
            return first, second
    return None


def _reads_all(module: Module, read: ast.Name) -> bool:
    user = module.parent(read)
    if isinstance(user, ast.Attribute):
        call = module.parent(user)
        return user.attr in ("read", "readlines") and isinstance(call, ast.Call) and not call.args
    if isinstance(user, ast.For):
        return not any(isinstance(part, (ast.Break, ast.Return)) for part in ast.walk(user))
    if isinstance(user, ast.comprehension):
        owner = module.parent(user)
        summed = owner is not None and called(module.parent(owner)) == "sum"
        return summed or not isinstance(owner, ast.GeneratorExp)
    return isinstance(user, ast.Call) and called(user) in _CONSUMERS and not receiver(user) and user.args == [read]
