"""The last look at a fixed file before anyone may write it: it compiles, and differs only by the edits asked for.

Nothing here shares code with the editing itself, which works on lines of text. This works on syntax trees.
"""

import ast
import io
import json
import tokenize
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from reference_impls.common.text import decode
from rules.repair.edit import Unfixable
from rules.source.compiling import compile_error, encoding_error
from rules.source.module import Module
from rules.source.project import parsed
from rules.source.report import Insert, Replace
from rules.source.source import Source

_BROKEN = "고친 코드가 문법에 맞지 않아 적용하지 않았다."
_STRAYED = "고치려던 것 말고 다른 곳까지 바뀌어 적용하지 않았다."
_NO_MEANING = ("ctx", "kind", "type_comment")


def require_exact(module: Module, edits: Sequence[Replace | Insert], before: bytes, after: bytes) -> None:
    """Raise `Unfixable` unless `after` is the module's file with these edits and no other change."""
    source = parsed(after, module.kind)
    if not isinstance(source, Source) or len(source.broken_cells) > len(module.broken_cells):
        raise Unfixable(_BROKEN)
    fixed = Module(module.path, module.kind, source)
    if fixed.python2 > module.python2 or (compile_error(fixed) and not compile_error(module)):
        raise Unfixable(_BROKEN)
    if module.kind == "python" and encoding_error(after) and not encoding_error(before):
        raise Unfixable(_BROKEN)
    if _Shaper(edits).shape(module.tree) != _Shaper(()).shape(fixed.tree):
        raise Unfixable(_STRAYED)
    if ast.get_docstring(module.tree) != ast.get_docstring(fixed.tree) or _comments(module) != _comments(fixed):
        raise Unfixable(_STRAYED)
    if module.kind == "notebook" and _without_code(before) != _without_code(after):
        raise Unfixable(_STRAYED)


class _Shaper:
    """Turns a tree into nested lists without positions, as the tree would be after the edits."""

    def __init__(self, edits: Sequence[Replace | Insert]) -> None:
        self._replaced: dict[ast.AST, str] = {edit.node: edit.code for edit in edits if isinstance(edit, Replace)}
        self._inserted: dict[ast.AST, list[ast.stmt]] = defaultdict(list)
        for edit in edits:
            if isinstance(edit, Insert):
                self._inserted[edit.node] += _parsed(edit.code)

    def shape(self, node: object, old: object = None) -> object:
        """`old` is the shape that the name `OLD` stands for, inside the code of an edit."""
        if isinstance(node, list):
            return [self.shape(each, old) for item in node for each in (*self._inserted.get(item, ()), item)]
        if not isinstance(node, ast.AST):
            return type(node), node
        if old and isinstance(node, ast.Name) and node.id == "OLD":
            return old
        if node in self._replaced:
            new: ast.AST = _parsed(self._replaced.pop(node))[0]
            if isinstance(node, ast.Expr):
                return self.shape(new, self.shape(node.value))
            return self.shape(getattr(new, "value", None), self.shape(node))
        fields = (getattr(node, name, None) for name in node._fields if name not in _NO_MEANING)
        return [type(node), *(self.shape(field, old) for field in fields)]


def _parsed(code: str) -> list[ast.stmt]:
    try:
        return ast.parse(code).body
    except SyntaxError:
        raise Unfixable(_BROKEN) from None


def _comments(module: Module) -> Counter[str]:
    """What the tree does not show: comments, and a notebook's magics and shell lines."""
    lines = [line.strip() for line in module.lines]
    found = Counter(line for line in lines if module.cells and line.startswith(("%", "!")))
    code = "\n".join(line for line in lines if line not in found)  # without indentation, every dialect has tokens
    with suppress(tokenize.TokenError):
        tokens = tokenize.generate_tokens(io.StringIO(code).readline)
        found.update(token.string for token in tokens if token.type == tokenize.COMMENT)
    return found


def _without_code(data: bytes) -> object:
    notebook = json.loads(decode(data))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            del cell["source"]
    return json.dumps(notebook)
