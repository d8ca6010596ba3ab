"""What Python's own compiler says about source that the auditor could parse."""

import ast
import warnings
from itertools import groupby

from rules.source.module import Module


def compile_error(module: Module) -> SyntaxError | None:
    """The first error in a module. A notebook is compiled cell by cell, and may `await` outside a function."""
    if module.kind == "cython":  # its tree is a translation, which Python need not accept
        return None
    blocks, flags = [module.tree.body], 0
    if module.cells:
        blocks = [list(cell) for _, cell in groupby(module.tree.body, lambda node: module.cell_at(node.lineno))]
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    errors = (_error(ast.Module(block, []), flags) for block in blocks)
    return next(filter(None, errors), None)


def encoding_error(data: bytes) -> tuple[int, bool] | None:
    """The first line that Python cannot decode, and whether the file can be imported in spite of it.

    Python lets such bytes pass in a comment if the file is imported, or if it declares its encoding.
    """
    if b"\0" in data:  # UTF-16
        return 1, False
    try:
        data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    else:
        return None
    from tokenize import cookie_re

    declared = [match[1] for text in data.decode("latin-1").split("\n")[:2] if (match := cookie_re.match(text))]
    if declared and not declared[0].lower().startswith("utf"):
        return None
    refused = _error(data, ast.PyCF_ONLY_AST) is not None
    return (line, not refused) if refused or not declared else None


def _error(code: ast.Module | bytes, flags: int) -> SyntaxError | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(code, "<source>", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        return error
    except UnicodeDecodeError as error:
        return SyntaxError(str(error))
    except RecursionError:  # a tree this deep is accepted as text, and only refused as a tree
        pass
    return None
