"""CPython interpreters: those of the machine, and those fetched into the cache."""

import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from auditor.cache.storage import cache_root
from auditor.runtimes.eras import OLDEST, PYTHON2, Minor, dotted
from auditor.runtimes.index import run_uv
from auditor.runtimes.shelf import shelved, unwritable
from auditor.runtimes.tools import ToolFailed, ask, run_tool
from auditor.sandbox.host import is_linux
from rules.lab import NotChecked

_NAME = re.compile(r"python([23])\.(\d+)")
_QUESTION = "import platform as p, sys; print('\\n'.join([p.python_implementation(), p.python_version(), sys.prefix]))"
_HOMES = (
    ".local/share/uv/python/*",
    ".asdf/installs/python/*",
    ".local/share/mise/installs/python/*",
    "*conda3/envs/*",
    "miniforge3/envs/*",
)


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    prefix: Path
    version: str
    minor: Minor

    @property
    def readable(self) -> tuple[Path, ...]:
        """Not the whole prefix, which may be /usr or a home folder."""
        return (self.executable, *(self.prefix / name for name in ("bin", "lib", "lib64", "include")))

    @property
    def alone(self) -> tuple[str, ...]:
        """The command that starts it with nothing of the user's or of any library."""
        return (str(self.executable), "-E", "-s", "-S")


class Interpreters:
    """`AUDITOR_PYTHONS` lists the only folders to look in, as `PATH` does. With it, nothing is fetched."""

    def __init__(self) -> None:
        self._unfetchable: dict[Minor, str] = {}

    def installed(self, minor: Minor) -> Interpreter | None:
        return next(filter(None, (_question(path, minor) for path in self._paths.get(minor, ()))), None)

    def versions(self) -> list[str]:
        """Of those that work here, oldest first."""
        return [found.version for found in map(self.installed, sorted(self._paths)) if found]

    def nearest(self, minor: Minor) -> Interpreter:
        """This Python 3 if it is installed, else the next newer one, else the newest."""
        usable = [other for other in self._paths if other >= OLDEST]
        order = sorted(usable, key=lambda other: (other < minor, abs(other[1] - minor[1])))
        found = next(filter(None, map(self.installed, order)), None)
        if found is None:
            raise NotChecked("실행할 수 있는 Python 3 인터프리터가 없다.", "`AUDITOR_PYTHONS` 환경 변수를 확인한다.")
        return found

    def newest(self) -> Interpreter:
        return self.nearest((3, 99))

    def exactly(self, minor: Minor) -> Interpreter:
        """Fetched if need be. Raises `NotChecked` if there is no way to get it."""
        if found := self.installed(minor):
            return found
        if "AUDITOR_PYTHONS" in os.environ:
            self._unfetchable[minor] = "`AUDITOR_PYTHONS` 환경 변수에 적힌 폴더에서만 찾았다."
        if minor not in self._unfetchable:
            try:
                folder = shelved("interpreters", dotted(minor), lambda draft: _fetch(minor, draft))
                self._paths[minor] = list(folder.glob(f"*/bin/python{dotted(minor)}"))
                if found := self.installed(minor):
                    return found
                self._unfetchable[minor] = "내려받은 인터프리터가 이 컴퓨터에서 시작되지 않는다."
            except ToolFailed as error:
                self._unfetchable[minor] = f"내려받지도 못했다: {error.summary}"
            except OSError as error:
                self._unfetchable[minor] = unwritable(error).reason
        raise NotChecked(
            f"Python {dotted(minor)} 인터프리터가 이 컴퓨터에 없다. {self._unfetchable[minor]}",
            f"`pyenv install {dotted(minor)}` 명령으로 설치하거나, auditor를 `conda` 추가 기능과 함께 설치한다"
            '(`pip install ".[conda]"`).',
        )

    @cached_property
    def _paths(self) -> dict[Minor, list[Path]]:
        paths: dict[Minor, list[Path]] = {}
        if not is_linux():  # where interpreters have other names and homes, the auditor's own is the one that is sure
            paths[sys.version_info[:2]] = [Path(getattr(sys, "_base_executable", sys.executable))]
        for folder in _folders():
            for path in sorted(folder.glob("python[23].*")):
                if (name := _NAME.fullmatch(path.name)) and os.access(path, os.X_OK):
                    paths.setdefault((int(name[1]), int(name[2])), []).append(path)
        return paths


def _folders() -> Iterator[Path]:
    if (listed := os.environ.get("AUDITOR_PYTHONS")) is not None:
        yield from (Path(folder).absolute() for folder in listed.split(os.pathsep) if folder)
        return
    yield Path(sys.base_prefix, "bin")
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob("versions/*/bin"), reverse=True)
    for pattern in _HOMES:
        yield from sorted(Path.home().glob(f"{pattern}/bin"), reverse=True)
    # A shim is a script that needs its version manager. A virtual environment on the path may be a submission's.
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and folder.name != "shims" and not os.path.exists(folder.parent / "pyvenv.cfg"):
            yield folder
    yield from sorted(cache_root().glob("interpreters/[!.]*/*/bin"))


def _question(path: Path, minor: Minor) -> Interpreter | None:
    executable = path.resolve()
    try:
        implementation, version, prefix = ask(executable, "-E", "-s", "-S", "-c", _QUESTION).split("\n")
    except (ToolFailed, ValueError):
        return None
    released = implementation == "CPython" and re.fullmatch(rf"{minor[0]}\.{minor[1]}\.\d+\+?", version)
    return Interpreter(executable, Path(prefix), version, minor) if released else None


def _fetch(minor: Minor, draft: Path) -> None:
    if importlib.util.find_spec("rattler"):
        final = cache_root() / "interpreters" / dotted(minor) / "conda"
        downloads = cache_root() / "downloads" / "conda"
        script = Path(__file__).with_name("conda.py")
        run_tool([sys.executable, "-P", script, dotted(minor), draft / "conda", final, downloads])
    elif minor == PYTHON2 or minor < (3, 8):
        raise ToolFailed("py-rattler is not installed")
    else:
        run_uv(["python", "install", "--no-bin", "--install-dir", str(draft), dotted(minor)])
