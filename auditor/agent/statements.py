"""What each statement of the program reads and may change, from the interpreter's own parse of its file."""

import ast
import itertools
import types

from .session import Any, FrameType  # noqa: F401
from .snapshots import attributes

MISSING = object()
_KINDS = {"If": "test", "For": "loop", "While": "loop", "AugAssign": "update", "Expr": "update", "Delete": "update"}
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow)
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType)
_KEYS = (int, str, type(b"".decode()), tuple, frozenset)


class Variable(object):
    """A name with attributes and plain subscripts, such as `self.rows[i]`."""

    def __init__(self, root, steps):
        # type: (str, list[tuple[str, Any]]) -> None
        """A step is `(".", attribute)`, `("[", name)` or `("=", constant)`."""
        self.root, self.steps = root, steps
        self.text = root + "".join(("." + key) if way == "." else "[%s]" % (key,) for way, key in steps)

    def holder(self):
        # type: () -> Variable
        """Return the part before the first subscript."""
        ways = [way == "." for way, _ in self.steps] + [False]
        return Variable(self.root, self.steps[: ways.index(False)])

    def values(self, frame):
        # type: (FrameType) -> list[Any]
        """Return the values along the way. A library's attribute, such as a table's `columns`, stands for its owner."""
        values = [_named(self.root, frame)]
        for way, key in self.steps:
            if way == ".":
                values.append((attributes(values[-1]) or {}).get(key, values[-1]))
            else:
                values.append(_item(values[-1], _named(key, frame) if way == "[" else key))
        return [MISSING] if isinstance(values[-1], _CODE) else values


class Statement(object):
    """A simple statement, or the head of a compound one together with whatever shares its line."""

    def __init__(self, node):
        # type: (ast.stmt) -> None
        self.line, self.kind = node.lineno, _KINDS.get(type(node).__name__, "other")
        self.last_line = max(getattr(part, "lineno", 0) for part in ast.walk(node))
        self.computes = self.filters = False
        self.reads, self.writes = [], []  # type: tuple[list[Variable], list[Variable]]

    def facts(self):
        # type: () -> list[Any]
        reads, writes = [each.text for each in self.reads], [each.text for each in self.writes]
        return [self.line, self.last_line, self.kind, self.computes, self.filters, reads, writes]

    def add(self, node, parts):
        # type: (ast.stmt, list[Any]) -> None
        inner = set()  # type: set[str]  # the names of comprehensions and lambdas, which the frame does not hold
        for part in parts:
            self.computes = self.computes or isinstance(part, _ARITHMETIC)
            self.filters = self.filters or (isinstance(part, ast.comprehension) and bool(part.ifs))
            if isinstance(part, (ast.comprehension, ast.arguments)):
                names = ast.walk(part.target if isinstance(part, ast.comprehension) else part)
                inner.update(getattr(name, "id", None) or getattr(name, "arg", "") for name in names)
        within = {id(part.value) for part in parts if isinstance(part, (ast.Attribute, ast.Subscript))}
        for part in parts:
            variable = None if id(part) in within else _variable(part)
            if variable is None or variable.root in inner:
                continue
            groups = [self.reads] if isinstance(part.ctx, ast.Load) else [self.writes]
            if isinstance(node, ast.Expr) and getattr(node.value, "func", None) is part and variable.steps:
                variable = Variable(variable.root, variable.steps[:-1])  # as in `found.append(x)`
                groups.append(self.writes)
            for group, each in itertools.product(groups, (variable.holder(), variable)):
                if each.text not in [known.text for known in group]:
                    group.append(each)


def statements_by_line(file_name):
    # type: (str) -> dict[int, Statement]
    with open(file_name, "rb") as source:
        tree = ast.parse(source.read().replace(b"\r\n", b"\n"))
    found = {}  # type: dict[int, Statement]
    for node in ast.walk(tree):  # outer statements come first
        if isinstance(node, ast.stmt):
            children = ast.iter_child_nodes(node)
            heads = [child for child in children if not isinstance(child, (ast.stmt, ast.ExceptHandler))]
            parts = [part for head in heads for part in ast.walk(head)]
            statement = found.get(node.lineno) or Statement(node)
            statement.add(node, parts)
            for line in [node.lineno] + [part.lineno for part in parts if hasattr(part, "lineno")]:
                found.setdefault(line, statement)
    return found


def _variable(node):
    # type: (Any) -> Variable | None
    """Return the variable that an expression is, or the one that it subscripts with something more than a name."""
    steps = []  # type: list[tuple[str, Any]]
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        step = (".", node.attr) if isinstance(node, ast.Attribute) else _subscript(node.slice)
        steps, node = [step] + steps if step else [], node.value
    return Variable(node.id, steps) if isinstance(node, ast.Name) else None


def _subscript(index):
    # type: (Any) -> tuple[str, Any] | None
    index = index.value if type(index).__name__ == "Index" else index  # before Python 3.9
    if isinstance(index, ast.Name):
        return "[", index.id
    try:
        return "=", ast.literal_eval(index)
    except (ValueError, TypeError):
        return None


def _named(name, frame):
    # type: (str, FrameType) -> Any
    scope = frame.f_locals
    return scope[name] if name in scope else frame.f_globals.get(name, MISSING)


def _item(holder, key):
    # type: (Any, Any) -> Any
    if isinstance(holder, dict) and type(key) in _KEYS:
        return dict.get(holder, key, MISSING)
    is_indexed = type(holder) in (list, tuple) or (type(holder).__name__ == "ndarray" and holder.ndim)
    if is_indexed and type(key).__name__ in ("int", "int64") and -len(holder) <= key < len(holder):
        return holder[key]
    return MISSING
