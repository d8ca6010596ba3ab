"""A Python interpreter with its libraries."""

import os
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from auditor.runtimes.eras import PYTHON2, dotted
from auditor.runtimes.extensions import build_extensions
from auditor.runtimes.interpreters import Interpreter
from auditor.runtimes.languages import is_notebook
from auditor.runtimes.runtime import MESSAGE_LENGTH, MOST_FRAMES, Runtime
from auditor.runtimes.shelf import Lease
from auditor.runtimes.sources import locate
from auditor.sandbox.host import is_linux
from auditor.sandbox.job import Sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.task import Files
from reference_impls.common.text import decode, quote
from reports.record.model import Environment
from rules.finding import Place
from rules.lab import Conditions, Failure, NotChecked
from rules.source.notebook import code_cells, parse_cell

# `display` is built into a notebook's kernel.
STARTER = (
    "import builtins, runpy, sys; builtins.display = print; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)
_PYTHON_FRAME = re.compile(r'^  File "(.+)", line (\d{1,9})(?:, in (.+))?$', re.MULTILINE)
_PYTHON_ERROR = re.compile(r"^(?:[\w<>]+\.)*([A-Za-z_]\w*)(?:: ?(.*))?$", re.MULTILINE)
_OPTIONAL_MODULE = re.compile(
    r"No module named '?(_?[tT]kinter|_bz2|_lzma|_ctypes|_sqlite3|_ssl|_curses|msvcrt|winsound)\b"
)


def as_it_varies(runtime: Runtime, conditions: Conditions) -> Conditions:
    """Return the conditions without any that never vary in this runtime: Python 2 draws no hash seed."""
    if isinstance(runtime, PythonRuntime) and runtime.interpreter.minor == PYTHON2:
        return replace(conditions, hash_seed=0)
    return conditions


@dataclass(frozen=True)
class PythonRuntime:
    environment: Environment
    interpreter: Interpreter
    folder: Path
    sandbox: Sandbox
    lease: Lease
    stand_in: str = ""  # the environment that this one takes the place of, because it could not be made

    @property
    def readable(self) -> tuple[Path, ...]:
        return (self.folder, *self.interpreter.readable)

    @property
    def program(self) -> str:
        return str(self.folder / "bin" / "python" if is_linux() else self.interpreter.executable)

    @property
    def variables(self) -> Mapping[str, str]:
        if not is_linux():
            packages = self.folder / "lib" / f"python{dotted(self.interpreter.minor)}" / "site-packages"
            return {"PYTHONPATH": str(packages), "PYTHONNOUSERSITE": "1", "PYTHONIOENCODING": "utf-8"}
        variables = {"PATH": f"{self.folder / 'bin'}:/usr/local/bin:/usr/bin:/bin", "PYTHONIOENCODING": "utf-8"}
        # Python 2.7 knows no pyvenv.cfg, but looks for a user's own packages in the same layout.
        return variables | ({"PYTHONUSERBASE": str(self.folder)} if self.interpreter.minor == PYTHON2 else {})

    def build(self, files: Files, entry: str) -> Files:
        if is_notebook(entry):
            return {entry: script_of(files[entry], entry)}
        if "cython" not in self.environment.packages or not any(path.endswith(".pyx") for path in files):
            return {}
        return build_extensions(self, self.sandbox, self.program, files)

    def command(self, root: Path, entry: str) -> tuple[str, ...]:
        starter = ("-c", STARTER) if is_notebook(entry) else ()
        return self.program, *starter, str(root / entry)

    def typed(self, entry: str) -> str:
        if is_notebook(entry):
            return shlex.join(["ipython", posixpath.basename(entry)])
        return shlex.join(["python2" if self.interpreter.minor == PYTHON2 else "python", posixpath.basename(entry)])

    def failure(self, stderr: str, root: Path, files: Files) -> Failure | None:
        failure = python_failure(stderr, root, files)
        if failure and (lacking := _OPTIONAL_MODULE.match(failure.message)):
            raise NotChecked(
                f"이 컴퓨터의 Python {self.interpreter.version}에는 표준 모듈 `{lacking[1]}` 구현이 없다.",
                "그 모듈을 갖춘 Python을 설치하거나, 조교가 학생과 같은 운영체제에서 실행해 확인한다.",
            )
        lost = re.fullmatch(r"No module named '?(\w+)'?", failure.message) if failure else None
        if lost and lost[1] in self.environment.packages and not any(self.folder.glob(f"lib/*/*/{lost[1]}*")):
            raise NotChecked(
                f"캐시에 있는 실행 환경이 손상돼 `{lost[1]}` 패키지가 없다.",
                "`auditor cache clear environments` 명령을 실행하고 다시 감사한다.",
            )
        return failure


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


def python_failure(stderr: str, root: Path, files: Files) -> Failure | None:
    """The last traceback. A syntax error in the entry has a frame but no heading."""
    printed = stderr.replace("\r\n", "\n").replace(f"{root}{os.sep}", "")
    last = printed.rpartition("Traceback (most recent call last):\n")[2]
    frames = list(_PYTHON_FRAME.finditer(last))
    error = _PYTHON_ERROR.search(last, frames[-1].end()) if frames else None
    if error is None:
        return None
    places = [
        Place(path, int(frame[2]), frame[3] or "")
        for frame in frames
        if (path := _own(posixpath.normpath(frame[1].replace(os.sep, "/")), files))
    ]
    return Failure(error[1], (error[2] or "")[:MESSAGE_LENGTH], tuple(places[-MOST_FRAMES:]))


def _own(name: str, files: Files) -> str | None:
    """Compiled modules name their source relative to where they were built."""
    return locate(name, files) if name.endswith(".pyx") or name in files else None
