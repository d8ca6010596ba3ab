"""The part of a module or a notebook that some of its functions need, found by reading.

The rest is never run, so a trial cell that fails, a missing data file or a long training loop costs a function nothing.
Every line keeps its number. A notebook's lines count through all of its code cells.
"""

import ast
import builtins
import re
import symtable
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from auditor.runtimes.languages import is_notebook
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote
from rules.lab import NotChecked
from rules.source.notebook import code_cells, parse_cell
from rules.source.source import parse_python, source_text
from rules.source.syntax import last_name, root_of

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_SHADOW_BUILTINS = ("numpy", "math", "pylab", "scipy", "sympy")  # so their star imports always matter
_SETTINGS = ("sys",)  # modules whose use at the top level sets up the interpreter


@dataclass(frozen=True)
class Statement:
    """A top-level statement, or a cell that does not parse, which has no `node`."""

    first_line: int
    lines: tuple[str, ...]
    node: ast.stmt | None
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()  # names whose items or attributes it sets, or whose methods it calls
    calls: frozenset[str] = frozenset()
    sets_globals: frozenset[str] = frozenset()  # of a function: the names that it declares global
    is_procedure: bool = False  # it is a function that sets a global, or fills what it is given
    makes_function: bool = False  # under an `if` or a `try`, as a lambda, or as in `f = cached(f)`

    @property
    def is_definition(self) -> bool:
        return self.node is None or isinstance(self.node, _DEFINITIONS)


@lru_cache(maxsize=16)
def statements_of(path: str, data: bytes) -> tuple[Statement, ...]:
    try:
        cells = [code for _, code in code_cells(decode(data, path))] if is_notebook(path) else [source_text(data)]
    except InputError as error:
        raise NotChecked(f"{quote(path)} 파일을 읽을 수 없다. {error}") from error
    found, offset = [], 0
    for code in cells:
        found += [replace(one, first_line=one.first_line + offset) for one in _of_cell(code, is_notebook(path))]
        offset += code.count("\n") + 1
    return tuple(found)


def needed(statements: Sequence[Statement], names: Collection[str]) -> list[Statement]:
    """Return the statements that give these names their values, with all that those need in turn."""
    sound = {name for one in statements if one.node and one.is_definition for name in one.binds}
    # A trial such as `mean = mean(scores)` or `sum = 0` must not take a function's place.
    functions = sound | ({name for one in statements for name in one.calls} & vars(builtins).keys())
    variables = {name for one in statements for name in one.binds} - functions
    procedures = {name: one for one in statements if one.is_procedure for name in one.binds}

    def gives(one: Statement) -> set[str]:
        if one.is_definition:
            return set(one.binds if one.node else one.binds - sound)
        called = [procedures[name] for name in one.calls & procedures.keys()]
        filled = one.reads & variables if called and isinstance(one.node, ast.Expr) else ()
        settings = one.changes & {*_SETTINGS} if isinstance(one.node, ast.Expr) else ()
        bound = one.binds if one.makes_function else one.binds - functions
        set_by_calls = {name for each in called for name in each.sets_globals}
        return {*bound, *(one.changes & variables), *settings, *filled, *set_by_calls}

    given = [gives(one) for one in statements]
    wanted, chosen = {*names, *_SETTINGS}, set[int]()
    while new := {n for n, offered in enumerate(given) if n not in chosen and not wanted.isdisjoint(offered)}:
        chosen |= new
        wanted |= {name for n in new for name in statements[n].reads}
    lacks_names = bool(wanted - sound - variables - vars(builtins).keys() - {*_SETTINGS, "__file__"})
    return [one for n, one in enumerate(statements) if n in chosen or _is_open_import(one, lacks_names)]


def script(statements: Sequence[Statement]) -> bytes:
    """Return the statements as a Python file, with blank lines in place of the others."""
    lines = {one.first_line + n: line for one in statements for n, line in enumerate(one.lines)}
    return "".join(f"{lines.get(n, '')}\n" for n in range(1, max(lines, default=0) + 1)).encode(errors="replace")


@lru_cache(maxsize=16)
def definitions(path: str, data: bytes, names: tuple[str, ...]) -> bytes:
    return script(needed(statements_of(path, data), names))


def imports_in(statements: Sequence[Statement]) -> list[str]:
    """Return the import statements, those inside functions included."""
    nodes = (node for one in statements if one.node for node in ast.walk(one.node))
    imports = (ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    return [text for text in dict.fromkeys(imports) if "__future__" not in text]


@lru_cache(maxsize=512)
def _of_cell(code: str, is_cell: bool) -> tuple[Statement, ...]:
    try:
        source = parse_cell(code) if is_cell else parse_python(code)
    except (SyntaxError, RecursionError):
        # Whoever needs one of its functions meets the syntax error.
        defined = re.findall(r"(?m)^\s*(?:def|class)\s+(\w+)", code)
        return (Statement(1, tuple(code.split("\n")), None, binds=frozenset(defined)),)
    lines, found = source.text.split("\n"), []
    for node in source.tree.body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        found.append(_read(Statement(first, tuple(lines[first - 1 : node.end_lineno]), node)))
    return tuple(found)


def _read(statement: Statement) -> Statement:
    """Return the statement with the names that it uses, as Python's own compiler resolves them."""
    node = statement.node
    assert node
    nodes = list(ast.walk(node))
    try:
        table = symtable.symtable(ast.unparse(node), "", "exec")
        binds = {one.get_name() for one in table.get_symbols() if one.is_assigned() or one.is_imported()}
        reads = set(_global_reads(table))
    except (SyntaxError, RecursionError):  # running it will say what is wrong
        binds, reads = {getattr(node, "name", "")}, set()
    stored = [part for part in nodes if isinstance(getattr(part, "ctx", None), ast.Store | ast.Del)]
    methods = [part.value.func for part in nodes if isinstance(part, ast.Expr) and isinstance(part.value, ast.Call)]
    called = [part.func for part in nodes if isinstance(part, ast.Call)]
    statement = replace(
        statement,
        binds=frozenset(() if isinstance(node, ast.Delete) else binds),
        reads=frozenset(reads),
        changes=frozenset(last_name(root_of(part)) for part in (*stored, *methods) if not isinstance(part, ast.Name)),
        calls=frozenset(part.id for part in called if isinstance(part, ast.Name)),
        sets_globals=frozenset(name for part in nodes if isinstance(part, ast.Global) for name in part.names),
    )
    return replace(statement, is_procedure=_is_procedure(statement), makes_function=_makes_function(statement))


def _global_reads(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (one.get_name() for one in table.get_symbols() if one.is_referenced() and one.is_global())
    for child in table.get_children():
        yield from _global_reads(child)


def _is_procedure(one: Statement) -> bool:
    if not isinstance(one.node, ast.FunctionDef):
        return False
    returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(one.node))
    return bool(one.sets_globals) or (not returns and any(arg.arg in one.changes for arg in one.node.args.args))


def _makes_function(one: Statement) -> bool:
    value = getattr(one.node, "value", None)
    if isinstance(value, ast.Call) and any(getattr(argument, "id", "") in one.binds for argument in value.args):
        return one.binds.isdisjoint(one.calls) and len(value.args) == 1
    inside = ast.walk(one.node) if one.node else ()
    return isinstance(value, ast.Lambda) or any(isinstance(node, _DEFINITIONS) for node in inside)


def _is_open_import(one: Statement, lacks_names: bool) -> bool:
    node = one.node
    if not isinstance(node, ast.ImportFrom):
        return False
    is_star = node.names[0].name == "*"
    return node.module == "__future__" or (is_star and (lacks_names or node.module in _SHADOW_BUILTINS))
