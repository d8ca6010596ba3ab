"""The calls that open a file, and how their paths are put together."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rules.memo import remembered
from rules.source.module import Module
from rules.source.origins import givers
from rules.source.project import Project
from rules.source.syntax import argument, last_name, literal, method_name, receiver, word_set

_OPENERS = frozenset(("builtins.open", "io.open", "codecs.open"))
_READERS = frozenset(("read_csv", "read_table", "read_excel", "read_json", "read_pickle", "loadtxt", "genfromtxt"))
_WRITERS = frozenset(("to_csv", "to_excel", "to_json", "to_pickle", "savetxt", "savefig"))
_NAMES = frozenset(("open", *_READERS, *_WRITERS))
_PATH_TAKERS = word_set(
    """chdir listdir scandir walk glob iglob load save open imread imwrite loadmat read_parquet load_model load_weights
    ImageFolder ZipFile Path append insert flow_from_directory image_dataset_from_directory"""
)
_KEYWORDS = ("file", "filename", "fname", "path", "filepath_or_buffer", "path_or_buf")
_FIELD = re.compile(r"\{[^{}]*\}|%[sd]")
_MAX_HOPS = 12
_JOINT = "\0"  # where two parts of a path are joined. After an empty part it adds nothing.


class Access(NamedTuple):
    """`mode` is `r`, `w`, `a`, `x` or `look`, or `?` where it is not a literal; `mode_node` is where it is written."""

    module: Module
    call: ast.Call
    path: ast.expr
    mode: str
    mode_node: ast.expr | None


@remembered
def accesses(project: Project, module: Module) -> list[Access]:
    """Every call in a module that reads or writes a file by its path."""
    calls = (call for call in module.nodes(ast.Call) if last_name(call.func) in _NAMES)
    return [access for call in calls if (access := _access(project, module, call))]


def other_paths(project: Project, module: Module) -> Iterator[Access]:
    """The calls that enter or list a folder, or load or save through a library. Their mode is `look`."""
    for call in module.calls_named(*sorted(_PATH_TAKERS)):
        name = project.qualified(module, call.func) or ""
        if method_name(call) in ("append", "insert") and not name.startswith("sys.path."):
            continue
        path = argument(call, 1 if name in ("torch.save", "sys.path.insert") else 0, "root", "directory", *_KEYWORDS)
        if path and name != "builtins.open" and (name or method_name(call) in ("load_weights", "flow_from_directory")):
            yield Access(module, call, path, "look", None)


def _access(project: Project, module: Module, call: ast.Call) -> Access | None:
    name, path = last_name(call.func), argument(call, 0, *_KEYWORDS)
    if path is None or (name == "open" and project.qualified(module, call.func) not in _OPENERS):
        return None
    given = argument(call, 1 if name == "open" else None, "mode")
    mode = str(literal(given) or "?") if given else "w" if name in _WRITERS else "r"
    return Access(module, call, path, next((letter for letter in "wax?" if letter in mode), "r"), given)


def string_parts(node: ast.AST) -> list[ast.AST]:
    """The strings from which an expression builds or cuts a string. For use with `origins`."""
    if isinstance(node, ast.Call):
        if last_name(node.func) in ("open", "read", "readline", "len", "int", "float", *_READERS):
            return []
        return [*([node.func.value] if isinstance(node.func, ast.Attribute) else []), *node.args]
    if isinstance(node, (ast.Subscript, ast.FormattedValue)):
        return [node.value]
    if isinstance(node, (ast.BinOp, ast.JoinedStr, ast.Tuple, ast.List, ast.BoolOp)):
        return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return []


def fixed_start(project: Project, module: Module, node: ast.AST) -> str:
    """The text with which a path always begins."""
    text = ""
    for piece in _pieces(project, module, node, 0):
        if piece is None:
            break
        if piece != _JOINT:
            text += piece
        elif text and not text.endswith("/"):
            text += "/"
    return text


def _pieces(project: Project, module: Module, node: ast.AST, hops: int) -> Iterator[str | None]:
    """A string from left to right: its fixed text, and None for what varies."""
    parts: Sequence[ast.AST | str | None] = [None]
    if isinstance(node, ast.Constant):
        parts = [node.value if isinstance(node.value, str) else None]
    elif isinstance(node, ast.JoinedStr):
        parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
    elif isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Div)):
        parts = [node.left, _JOINT if isinstance(node.op, ast.Div) else "", node.right]
    elif template := _template(node):
        parts = [_FIELD.split(template)[0], None]
    elif isinstance(node, ast.Call) and project.qualified(module, node.func) in ("os.path.join", "pathlib.Path"):
        parts = [part for given in node.args for part in (given, _JOINT)][:-1] or ["."]
    elif len(values := givers(project, module, node)) == 1:
        module, parts = values[0][0], [values[0][1]]
    for part in parts:
        if not isinstance(part, ast.AST):
            yield part
        else:
            yield from _pieces(project, module, part, hops + 1) if hops < _MAX_HOPS else [None]


def _template(node: ast.AST) -> str:
    """The literal of `"..." % x` or `"...".format(x)`."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
        text = literal(node.left)
    else:
        text = literal(receiver(node)) if method_name(node) == "format" else None
    return text if isinstance(text, str) else ""
