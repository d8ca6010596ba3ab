"""A Jupyter notebook as one module: its code cells in order, with IPython's own syntax taken out.

The JSON is read directly. Importing nbformat and IPython would take longer than the hook's whole run.
"""

import ast
import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from reference_impls.common.errors import InputError
from rules.source.source import Cell, SavedError, Source, Unreadable, parse_python

_DAMAGED = "노트북 형식(nbformat 4)이 아니거나 파일이 손상되었다."
_PYTHON_CELL = re.compile(r"%%(time|timeit|capture|prun|memit|debug)\b")
_TIMED = re.compile(r"%(?:time|timeit|prun|memit)\s+(?:-[nrp]\s*\d+\s+|-[a-z]\s+)*(.+)")
_CAPTURED = re.compile(r"([\w, ]+=\s*)[!%].*")
_MAGIC = re.compile(
    r"!(?!=).*|%[a-zA-Z].*|\?.*|[\w.*]+\?\??"
    r"|(?:pip|conda|cd|ls|ll|pwd|cat|mkdir|rm|cp|mv|run|load_ext|matplotlib)(?:\s+[\w./~'\"-].*)?"
)
_CELL_MAGIC = re.compile(r"(?:\s*#.*\n)*\s*(%%.*)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NAMED = r"(?m)^[ \t]*(%%?)([A-Za-z]\w*)(.*)"
_DEFINING_LINES = ("run", "load", "loadpy", "pylab", "aimport", "import")
# These cells define at most the names that are written on their first line.
_CLOSED_CELLS = """time timeit capture prun memit debug bash sh script shell cmd writefile file html HTML javascript js
    latex markdown svg perl ruby python python2 python3 R sql bigquery"""


def parse_notebook(document: str) -> Source:
    """Return the code cells as one source. A cell that does not parse is left out and listed."""
    lines: list[str] = []
    body: list[ast.stmt] = []
    cells, broken, parsed = [], [], []
    for number, code, saved in _read(document):
        cells.append(_cell(number, len(lines) + 1, saved))
        try:
            parsed.append(parse_cell(code))
        except SyntaxError as error:
            broken.append(Unreadable(error.msg, error.lineno or 1, number, code))
        else:
            body += ast.increment_lineno(parsed[-1].tree, len(lines)).body
        lines += code.split("\n")
    return Source(
        "\n".join(lines),
        ast.Module(body, []),
        python2=any(cell.python2 for cell in parsed),
        cells=tuple(cells),
        broken_cells=tuple(broken),
        respelt_for=max((cell.respelt_for for cell in parsed), default=()),
        type_parameters=frozenset(name for cell in parsed for name in cell.type_parameters),
    )


def code_cells(document: str) -> list[tuple[int, str]]:
    """Return each code cell's number and code. Cells count from 1, Markdown cells included."""
    return [(number, code) for number, code, _ in _read(document)]


def _read(document: str) -> list[tuple[int, str, dict[str, Any]]]:
    try:
        notebook = json.loads(document)
        if notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()[:6] != "python":
            return []
        return [
            (number, re.sub(r"\r\n?", "\n", "".join(cell["source"])).replace("\0", " "), cell)
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(_DAMAGED) from None


def _cell(number: int, first_line: int, saved: dict[str, Any]) -> Cell:
    try:
        outputs, metadata, count = saved.get("outputs") or [], saved.get("metadata") or {}, saved.get("execution_count")
        errors = [_error(output) for output in outputs if output.get("output_type") == "error"]
        return Cell(
            number,
            first_line,
            run_number=count if isinstance(count, int) and count > 0 else 0,
            has_output=bool(outputs),
            error=errors[0] if errors and "raises-exception" not in metadata.get("tags", ()) else None,
            run_recorded="outputId" in metadata or "executionInfo" in metadata,
        )
    except (TypeError, AttributeError):
        raise InputError(_DAMAGED) from None


def _error(output: dict[str, Any]) -> SavedError:
    """The first arrow of a traceback points at the cell's own line."""
    arrow = re.search(r"(?m)^-+> +(\d{1,6})", _COLOUR.sub("", "\n".join(output.get("traceback") or ())))
    return SavedError(str(output.get("ename", "")), str(output.get("evalue", "")), int(arrow[1]) if arrow else 1)


def parse_cell(code: str) -> Source:
    """Parse one cell. The text of the result is plain Python, without IPython's own syntax."""
    if magic := _CELL_MAGIC.match(code):
        code = code[: magic.start(1)] + code[magic.end(1) :] if _PYTHON_CELL.match(magic[1]) else ""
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


def names_given_by_magics(text: str) -> set[str]:
    """Return the names that magics such as `%%capture out` and `%store -r name` may define."""
    magics = re.findall(_NAMED, text)
    givers = (rest for signs, name, rest in magics if signs == "%%" or name in ("store", "R", "Rpull"))
    return set(re.findall(r"\w+", " ".join(givers)))


def open_magics(text: str) -> Iterator[tuple[str, int]]:
    """Yield each magic that may define any name at all, with its line."""
    for match in re.finditer(_NAMED, text):
        signs, name, rest = match.groups()
        if signs == "%%":
            defines = name not in _CLOSED_CELLS.split()
        else:
            defines = name in _DEFINING_LINES or (name, rest.strip()) == ("store", "-r")
        if defines:
            yield signs + name, text.count("\n", 0, match.start()) + 1
