"""A Jupyter notebook as one module: its code cells in order, with IPython's own syntax taken out."""

import ast
import json
import re
import textwrap

from reference_impls.common.errors import InputError
from rules.source.source import Source, Unreadable, parse_python

_PYTHON_CELL = re.compile(r"%%(time|timeit|capture|prun)\b")
_TIMED = re.compile(r"%(?:time|timeit|prun)\s+(?:-[nrp]\s*\d+\s+|-[a-z]\s+)*(.+)")
_CAPTURED = re.compile(r"([\w, ]+=\s*)[!%].*")
_MAGIC = re.compile(r"!(?!=).*|%[a-zA-Z].*|\?.*|[\w.]+\?\??|(?:pip|conda|cd|ls|pwd|cat|mkdir)(?:\s+[\w./~-].*)?")


def parse_notebook(document: str) -> Source:
    """Cells count from 1, Markdown cells included. A cell that does not parse is left out and listed."""
    lines: list[str] = []
    body: list[ast.stmt] = []
    cells, broken, python2 = [], [], False
    for number, code in code_cells(document):
        cells.append((len(lines) + 1, number))
        try:
            cell = _parse_cell(code)
        except SyntaxError as error:
            broken.append(Unreadable(error.msg, error.lineno or 1, number, code))
        else:
            body += ast.increment_lineno(cell.tree, len(lines)).body
            python2 |= cell.python2
        lines += code.split("\n")
    return Source("\n".join(lines), ast.Module(body, []), python2, tuple(cells), tuple(broken))


def code_cells(document: str) -> list[tuple[int, str]]:
    try:
        notebook = json.loads(document)
        if notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()[:6] != "python":
            return []
        return [
            (number, re.sub(r"\r\n?", "\n", "".join(cell["source"])).replace("\0", " "))
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("노트북 형식(nbformat 4)이 아니거나 파일이 손상되었다.") from None


def _parse_cell(code: str) -> Source:
    if code.lstrip().startswith("%%"):
        code = re.sub(r"%%.*", "", code, count=1) if _PYTHON_CELL.match(code.lstrip()) else ""
    code = textwrap.dedent(code)
    try:
        return parse_python(code)
    except SyntaxError:
        return parse_python(_without_magics(code))


def _without_magics(code: str) -> str:
    lines, continued = [], False
    for line in code.split("\n"):
        text = line.strip()
        indent = line[: len(line) - len(line.lstrip())]
        plain = "" if continued else _plain(text)
        continued = plain != text and text.endswith("\\")
        lines.append(indent + plain)
    return "\n".join(lines)


def _plain(line: str) -> str:
    if timed := _TIMED.fullmatch(line):
        return timed[1]
    if captured := _CAPTURED.fullmatch(line):
        return captured[1] + "get_ipython()"
    return "pass" if _MAGIC.fullmatch(line) else line
