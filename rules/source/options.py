"""A program's command-line options, from argparse, optparse, click or `sys.argv`."""

import ast
from collections import Counter
from dataclasses import dataclass, field

from rules.memo import remembered
from rules.source.argv import argv_values
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.syntax import argument, last_name, literal, method_name

_SWITCHES = {
    "store_true": False,
    "store_false": True,
    "store_const": None,
    "count": None,
    "help": None,
    "version": None,
}


@dataclass(frozen=True, kw_only=True)
class Option:
    """`position` counts positional arguments from 0. `default` is None where it is absent or cannot be read."""

    source: str  # argparse, click or argv
    flags: tuple[str, ...] = ()
    dest: str
    position: int | None = None
    type: str | None = None
    default: object = None
    choices: tuple[object, ...] = ()
    help: str = ""
    required: bool = False
    switch: bool = False
    path: str
    line: int
    node: ast.expr = field(compare=False, repr=False)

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
        if module.path == path or not under_main_guard(module, option.node)
    ]
    unique: dict[tuple[int | None, tuple[str, ...]], Option] = {}
    for option in sorted(options, key=lambda option: (not option.dest, option.type is None)):
        unique.setdefault((option.position, option.flags), option)
    return sorted(unique.values(), key=lambda option: (option.position is None, option.position, option.line))


def under_main_guard(module: Module, node: ast.AST) -> bool:
    """Whether `node` runs only when its module is the script."""
    tests = (outer.test for outer in module.ancestors(node) if isinstance(outer, ast.If))
    return any(isinstance(test, ast.Compare) and last_name(test.left) == "__name__" for test in tests)


@remembered
def module_options(project: Project, module: Module) -> list[Option]:
    """The options that one module declares. An element of `sys.argv` appears once for each place that takes it."""
    return _declared(project, module) + [
        Option(
            source="argv",
            dest=value.name,
            position=value.number - 1,
            type=value.type,
            required=not value.optional,
            path=value.module.path,
            line=value.node.lineno,
            node=value.node,
        )
        for value in argv_values(project, module)
    ]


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
    if isinstance(kind, ast.Call) and last_name(kind.func) == "Choice":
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
        line=call.lineno,
        node=call,
    )


def _type_name(kind: ast.expr | None, default: object) -> str | None:
    """click takes the type from the default where none is given."""
    if kind is None:
        return None if default is None else type(default).__name__
    return str(literal(kind) or last_name(kind.func if isinstance(kind, ast.Call) else kind)).lower() or None


def _choices(project: Project, module: Module, node: ast.expr | None) -> tuple[object, ...]:
    while isinstance(node, ast.Call) and last_name(node.func) in ("list", "tuple", "sorted", "keys"):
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
