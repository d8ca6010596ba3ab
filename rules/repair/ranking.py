"""How suspicious each line is: by the runs that execute it, and by whether the bad value came through it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Sequence
from math import sqrt

from rules.source.module import Module
from rules.source.syntax import last_name

Line = tuple[str, int]
Lines = Collection[Line]

_UNRELATED = 0.35  # the weight of a line whose value does not reach the failure
_FADING = 0.7  # by which the weight of a crash's source falls with each step back
_CRASH_WEIGHT = 2.0
_DEAD_BRANCH_WEIGHT = 1.7
_WRITERS = frozenset(("write", "writelines", "writerow", "writerows", "to_csv", "savetxt", "dump"))


def suspicion(
    modules: Sequence[Module], failing: Sequence[Lines], passing: Sequence[Lines], crash: Sequence[Line], prints: bool
) -> dict[Line, float]:
    """Score the lines of each statement that the first failing run executed.

    The score is Ochiai's coefficient times the weight of the value's path. `crash` is a traceback, innermost last, and
    `prints` says whether what the program prints is its result.
    """
    nodes = ((module, node) for module in modules for node in ast.walk(module.tree))
    statements = [_Statement(module, node) for module, node in nodes if isinstance(node, ast.stmt)]
    executed = [statement for statement in statements if statement.is_in(failing[0])]
    ends = [each for each in executed if (each.is_in(crash[-1:]) if crash else each.is_output(prints))]
    steps = _steps_back(executed, ends)
    ever_executed = {line for run in (*failing, *passing) for line in run}
    scores: dict[Line, float] = {}
    for statement in executed:
        failed, passed = (sum(statement.is_in(run) for run in runs) for runs in (failing, passing))
        ochiai = failed / sqrt(len(failing) * (failed + passed))
        if statement not in steps:
            weight = _UNRELATED if steps else 1
        else:
            weight = 1 + _CRASH_WEIGHT * _FADING ** steps[statement] if crash else 1
        if statement.is_in(crash):
            weight = max(weight, _CRASH_WEIGHT)
        if statement.has_dead_branch(ever_executed):
            weight *= _DEAD_BRANCH_WEIGHT
        if statement.only_shows(prints) and not statement.is_in(crash):
            continue
        scores |= dict.fromkeys(statement.lines, ochiai * weight)
    return scores


def base_case(modules: Sequence[Module], traceback: Sequence[Line]) -> Line | None:
    """Return the first test in the functions that an endless recursion goes round, which is meant to stop it."""
    repeating = {line for line in traceback if traceback.count(line) > 2}
    for module in modules:
        for function in module.nodes(ast.FunctionDef):
            lines = range(function.lineno, (function.end_lineno or 0) + 1)
            tests = [node for node in function.body if isinstance(node, ast.If)]
            if tests and any((module.path, line) in repeating for line in lines):
                return module.path, tests[0].lineno
    return None


def endless_loops(modules: Sequence[Module], executed: Lines) -> list[Line]:
    """Return the `while` loops that a run which never ended entered and was not seen to leave, innermost last."""
    loops = []
    for module in modules:
        for loop in module.nodes(ast.While):
            has_left = any((module.path, after.lineno) in executed for after in module.following(loop, 1))
            if (module.path, loop.body[0].lineno) in executed and not has_left:
                loops.append((module.path, loop.lineno))
    return sorted(loops)


class _Statement:
    """A simple statement, or the head of a compound one, with the names that it reads and may change."""

    def __init__(self, module: Module, node: ast.stmt) -> None:
        self.node = node
        body = getattr(node, "body", None)
        last = max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
        orelse = getattr(node, "orelse", None)
        self.lines = [(module.path, line) for line in range(node.lineno, last + 1)]
        if orelse and body and orelse[0].lineno - 1 > (body[-1].end_lineno or 0):
            self.lines.append((module.path, orelse[0].lineno - 1))
        self.outer = [outer for outer in module.ancestors(node) if isinstance(outer, ast.stmt)]
        heads = (child for child in ast.iter_child_nodes(node) if not isinstance(child, (ast.stmt, ast.ExceptHandler)))
        parts = [part for head in heads for part in ast.walk(head)]
        self.calls = {last_name(part.func) for part in parts if isinstance(part, ast.Call)}
        self.reads = {last_name(part) for part in parts} - {"", "self"}
        self.changes = {last_name(part) for part in parts if type(getattr(part, "ctx", None)) in (ast.Store, ast.Del)}
        if isinstance(node, (ast.Expr, ast.Delete, ast.AugAssign)) or "" in self.changes:
            self.changes |= self.reads  # a call or an item's assignment may change anything that it names
        function = module.function_of(node)
        if function and isinstance(node, (ast.Return, ast.Expr)):
            self.changes.add(function.name)
        self.function = function.name if function else ""
        if function and function.name == "__init__":
            self.function = getattr(module.parent(function), "name", "")

    def is_in(self, lines: Lines) -> bool:
        return any(line in lines for line in self.lines)

    def has_dead_branch(self, executed: Lines) -> bool:
        """Say whether it is a test that never let one of its branches run."""
        blocks = (self.node.body, self.node.orelse) if isinstance(self.node, ast.If) else ()
        return any((self.lines[0][0], block[0].lineno) not in executed for block in blocks if block)

    def can_jump(self) -> bool:
        """Say whether it decides if later statements run. A test does so even where its jump was not taken."""
        jumps = (ast.Break, ast.Continue, ast.Return)
        if isinstance(self.node, ast.If):
            return any(isinstance(block[-1], jumps) for block in (self.node.body, self.node.orelse) if block)
        return isinstance(self.node, jumps)

    def is_output(self, prints: bool) -> bool:
        return bool(self.calls & _WRITERS) or (prints and ("print" in self.calls or isinstance(self.node, ast.Return)))

    def only_shows(self, prints: bool) -> bool:
        """Say whether it only draws, or prints what nobody judges."""
        if not isinstance(self.node, ast.Expr):
            return False
        to_file = any(isinstance(part, ast.keyword) and part.arg == "file" for part in ast.walk(self.node))
        return "plt" in self.reads or ("print" in self.calls and not to_file and not prints)


def _steps_back(executed: list[_Statement], start: list[_Statement]) -> dict[_Statement, int]:
    """Follow values backwards by name: to what assigned them, to the callers that passed them, and to conditions."""
    sources: dict[object, list[_Statement]] = defaultdict(list)
    for statement in executed:
        sources[statement.node].append(statement)
        for name in statement.changes:
            sources[name].append(statement)
        for name in statement.calls:
            sources["call", name].append(statement)
        if statement.can_jump():
            for outer in statement.outer:
                sources[outer].append(statement)
    steps, queue = dict.fromkeys(start, 0), list(start)
    for statement in queue:
        for key in (*sorted(statement.reads), *statement.outer, ("call", statement.function)):
            for source in sources.get(key, ()):
                if source not in steps:
                    steps[source] = steps[statement] + 1
                    queue.append(source)
    return steps
