"""A notebook as an assignment's program: its code cells, from the top, as one script."""

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote
from rules.lab import NotChecked
from rules.source.notebook import code_cells, parse_cell

# `display` is built into a notebook's kernel.
STARTER = (
    "import builtins, runpy, sys; builtins.display = print; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


def script_of(data: bytes, path: str) -> bytes:
    """Return the cells without IPython's own syntax. Each line keeps the number that the static rules give it."""
    try:
        cells = code_cells(decode(data, path))
    except InputError as error:
        raise NotChecked(f"{quote(path)} 노트북을 읽을 수 없다. {error}") from error
    lines: list[str] = []
    for _, code in cells:
        end = len(lines) + code.count("\n") + 1
        lines += _plain(code).split("\n")
        lines += [""] * (end - len(lines))
    return "\n".join(lines).encode(errors="replace")


def _plain(code: str) -> str:
    try:
        return parse_cell(code).text
    except SyntaxError:
        return code  # the run reports it
