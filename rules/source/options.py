"""A program's command-line options, from argparse, optparse or click, or from `sys.argv` wherever that is passed."""

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rules.memo import remembered
from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.syntax import argument, called, is_call, last_name, literal, method_name

_SWITCHES = {
    "store_true": False,
    "store_false": True,
    "store_const": None,
    "count": None,
    "help": None,
    "version": None,
}
_CASTS = ("int", "float")
_MAX_HOPS = 8


class Option(NamedTuple):
    """`position` counts positional arguments from 0. `default` is None where it is absent or cannot be read."""

    source: str  # argparse, click or argv
    dest: str
    path: str
    node: ast.expr
    flags: tuple[str, ...] = ()
    position: int | None = None
    type: str | None = None
    default: object = None
    choices: tuple[object, ...] = ()
    help: str = ""
    required: bool = False
    switch: bool = False

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def keywords(self) -> dict[str | None, object]:
        """The keyword arguments that declare it, with None for a value that is no literal."""
        return {keyword.arg: literal(keyword.value) for keyword in getattr(self.node, "keywords", ())}

    @property
    def name(self) -> str:
        """What a user calls it."""
        return max(self.flags, key=len, default=self.dest)


def program_options(project: Project, path: str) -> list[Option]:
    """Return the options of the program at `path`: positional ones in order, then named ones.

    An imported module's own `__main__` block is no part of the program.
    """
    options = [
        option
        for module in project.closure(path)
        for option in module_options(project, module)
        if module.path == path or not module.under_main_guard(option.node)
    ]
    unique: dict[tuple[int | None, tuple[str, ...]], Option] = {}
    for option in sorted(options, key=lambda option: (not option.dest, option.type is None)):
        unique.setdefault((option.position, option.flags), option)
    return sorted(unique.values(), key=lambda option: (option.position is None, option.position, option.line))


@remembered
def module_options(project: Project, module: Module) -> list[Option]:
    """The options that one module declares. An element of `sys.argv` appears once for each place that takes it."""
    return _declared(project, module) + _from_argv(project, module)


def _declared(project: Project, module: Module) -> list[Option]:
    options: list[Option] = []
    if not any(word in module.text for word in ("add_argument", "add_option", "click")):
        return options
    positions: Counter[ast.AST | None] = Counter()
    for call in module.nodes(ast.Call):
        click = project.qualified(module, call.func) in ("click.option", "click.argument")
        names = [name for arg in call.args if isinstance(name := literal(arg), str)]
        if names and (click or method_name(call) in ("add_argument", "add_option")):
            position = None
            if not any(name.startswith("-") for name in names):
                owner = module.parent(call) if click else module.function_of(call)
                position = positions[owner]
                positions[owner] += 1
            options.append(_option(project, module, call, names, position, click=click))
    return options


def _option(
    project: Project, module: Module, call: ast.Call, names: list[str], position: int | None, *, click: bool
) -> Option:
    given = {keyword.arg: constant(project, module, keyword.value) for keyword in call.keywords}
    flags = tuple(part.strip() for name in names if name.startswith("-") for part in name.split("/"))
    plain = [name for name in names if not name.startswith("-")]
    spelling = next(iter(plain or [flag for flag in flags if flag.startswith("--")] or flags))
    action, kind = str(given.get("action")), argument(call, None, "type")
    choices = argument(call, None, "choices")
    if is_call(kind, "Choice"):
        choices, kind = argument(kind, 0, "choices"), None
    optional = given.get("nargs") in ("?", "*") or (click and "default" in given)
    return Option(
        source="click" if click else "argparse",
        flags=flags,
        dest=str(given.get("dest") or spelling.lstrip("-").replace("-", "_")),
        position=position,
        type=_type_name(kind, given.get("default") if click else None),
        default=given.get("default", _SWITCHES.get(action, False if given.get("is_flag") else None)),
        choices=_choices(project, module, choices),
        help=str(given.get("help") or ""),
        required=bool(given.get("required", position is not None and not optional)),
        switch=action in _SWITCHES or bool(given.get("is_flag")) or any("/" in name for name in names),
        path=module.path,
        node=call,
    )


def _type_name(kind: ast.expr | None, default: object) -> str | None:
    """click takes the type from the default where none is given."""
    if kind is None:
        return None if default is None else type(default).__name__
    return str(literal(kind) or last_name(kind.func if isinstance(kind, ast.Call) else kind)).lower() or None


def _choices(project: Project, module: Module, node: ast.expr | None) -> tuple[object, ...]:
    while is_call(node, "list", "tuple", "sorted", "keys"):
        node = node.func.value if isinstance(node.func, ast.Attribute) else argument(node, 0)
    node = _value(project, module, node)
    members = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", ())
    values = tuple(map(literal, members))
    return () if None in values else values


def constant(project: Project, module: Module, node: ast.expr | None) -> object:
    """The value of a literal, or of a name that is assigned one once."""
    return literal(_value(project, module, node))


def _value(project: Project, module: Module, node: ast.expr | None) -> ast.expr | None:
    target = project.resolve(module, node) if node else None
    return target.variable.value if isinstance(target, Definition) else node


class _Run(NamedTuple):
    """An expression whose value is `sys.argv[start:]`, each element converted by `cast`."""

    module: Module
    node: ast.expr
    start: int = 0
    cast: str | None = None
    hops: int = 0


def _from_argv(project: Project, module: Module) -> list[Option]:
    """The elements of `sys.argv` that are taken in `module`, or in functions to which it hands the list."""
    if "argv" not in module.text:
        return []
    mentions: list[ast.expr] = module.nodes(ast.Attribute, ast.Name)
    named = (node for node in mentions if last_name(node) == "argv")
    pending = [_Run(module, node) for node in named if project.qualified(module, node) == "sys.argv"]
    graph, seen = project.derived(CallGraph), set()
    options: list[Option] = []
    for run in pending:
        if (run.module, run.node) not in seen and run.hops < _MAX_HOPS:
            seen.add((run.module, run.node))
            options += (option for option in _elements(graph, run) if option.position != -1)
            pending += _onward(graph, run._replace(hops=run.hops + 1))
    return sorted(options, key=lambda option: (option.position, option.line))


def _onward(graph: CallGraph, run: _Run) -> Iterator[_Run]:
    """The expressions that hold the same list, or a tail of it."""
    module, parent = run.module, run.module.parent(run.node)
    if isinstance(parent, ast.Subscript) and isinstance(parent.slice, ast.Slice):
        lower = literal(parent.slice.lower) if parent.slice.lower else 0
        if isinstance(lower, int) and lower >= 0 and not parent.slice.step:
            yield run._replace(node=parent, start=run.start + lower)
    elif is_call(parent, "list", "tuple", "map"):
        yield run._replace(node=parent, cast=_cast(parent.args[0]) or run.cast)
    elif isinstance(parent, ast.comprehension) and isinstance(owner := module.parent(parent), ast.ListComp):
        if isinstance(owner.elt, ast.Call) and not parent.ifs:
            yield run._replace(node=owner, cast=_cast(owner.elt.func))
    elif isinstance(parent, ast.Assign) and (variable := module.variable(parent.targets[0])):
        yield from (run._replace(node=read) for read in variable.reads if read.lineno > parent.lineno or variable.value)
    for function, name in graph.receivers(module, run.node):
        yield from (run._replace(module=function.module, node=read) for read in function.variable(name).reads)


def _elements(graph: CallGraph, run: _Run) -> Iterator[Option]:
    """The elements that a subscript, unpacking or `*` takes from a run. The script's own name has position -1."""
    module, parent = run.module, run.module.parent(run.node)

    def element(node: ast.expr, number: int, name: str, cast: str | None, required: bool = True) -> Option:
        return Option("argv", name, module.path, node, position=number - 1, type=cast, required=required)

    if isinstance(parent, ast.Subscript) and isinstance(index := literal(parent.slice), int) and index >= 0:
        name, cast = _name_and_cast(graph, module, parent, run.cast)
        yield element(parent, run.start + index, name, cast, not _is_optional(module, parent))
    elif isinstance(parent, ast.Assign) and isinstance(targets := parent.targets[0], (ast.Tuple, ast.List)):
        for index, target in enumerate(targets.elts, run.start):
            if isinstance(target, ast.Starred):
                break
            yield element(target, index, last_name(target), run.cast or _later_cast(module, module.reads_of(target)))
    elif isinstance(parent, ast.Starred) and isinstance(call := module.parent(parent), ast.Call):
        for site in graph.sites(module, call)[:1]:
            for index, name in enumerate(site.positional[call.args.index(parent) :], run.start):
                cast = run.cast or _later_cast(site.function.module, site.function.variable(name).reads)
                yield element(parent, index, name, cast, site.function.default(name) is None)


def _name_and_cast(graph: CallGraph, module: Module, node: ast.expr, cast: str | None) -> tuple[str, str | None]:
    """The name that an element is stored under, and its conversion."""
    while isinstance(outer := module.parent(node), (ast.Call, ast.BinOp, ast.IfExp)):
        if isinstance(outer, ast.Call):
            if called(outer) not in (*_CASTS, "str"):
                break
            cast = cast or _cast(outer.func)
        node = outer
    for function, name in graph.receivers(module, node)[:1]:
        return name, cast or _later_cast(function.module, function.variable(name).reads)
    target = module.assigned_to(node)
    return last_name(target), cast or _later_cast(module, module.reads_of(target))


def _is_optional(module: Module, node: ast.expr) -> bool:
    """`x = argv[4] if len(argv) > 4 else 0`, or the same as a short `if` statement."""
    return any(
        isinstance(outer, (ast.If, ast.IfExp))
        and (isinstance(outer, ast.IfExp) or (len(outer.body) == 1 and module.parent(module.statement(node)) is outer))
        and isinstance(test := outer.test, ast.Compare)
        and called(test.left) == "len"
        and isinstance(test.ops[0], (ast.Gt, ast.GtE))
        for outer in module.ancestors(node)
    )


def _cast(function: ast.AST) -> str | None:
    return last_name(function) if last_name(function) in _CASTS else None


def _later_cast(module: Module, reads: list[ast.Name]) -> str | None:
    return next((name for read in reads if (name := called(module.parent(read))) in _CASTS), None)
