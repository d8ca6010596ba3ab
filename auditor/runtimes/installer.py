"""Environments on disk. Each release is unpacked and compiled once; an environment is hard links to its releases.

No installed code runs here. An environment's own interpreter would run its `.pth` files, so only the sandbox starts it.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from auditor.cache.storage import digest
from auditor.runtimes.eras import PYTHON2, dotted
from auditor.runtimes.index import run_uv
from auditor.runtimes.interpreters import Interpreter
from auditor.runtimes.resolver import MENDED_METADATA, unreachable
from auditor.runtimes.shelf import shelved, unwritable
from auditor.runtimes.tools import ToolFailed, run_tool
from auditor.sandbox.host import is_linux

CONTENTS = "contents.txt"


def install(interpreter: Interpreter, pins: Mapping[str, str]) -> Path:
    """The folder of a virtual environment with exactly these releases."""
    name = f"python{dotted(interpreter.minor)}-{digest([str(interpreter.executable), interpreter.version, pins])[:16]}"
    try:
        return shelved("environments", name, partial(_assemble, interpreter, pins))
    except ToolFailed as error:
        raise unreachable(error) from error
    except OSError as error:
        raise unwritable(error) from error


def _assemble(interpreter: Interpreter, pins: Mapping[str, str], draft: Path) -> None:
    python = f"python{dotted(interpreter.minor)}"
    site = draft / "lib" / python / "site-packages"
    site.mkdir(parents=True)
    for name, version in sorted(pins.items()):
        release = shelved("packages", f"{python}-{name}-{version}", partial(_unpack, interpreter, f"{name}=={version}"))
        shutil.copytree(release, site, symlinks=True, copy_function=_link, dirs_exist_ok=True)
    if is_linux():
        _make_virtual(interpreter, draft)
    releases = [f"{name} {version}" for name, version in sorted(pins.items())]
    (draft / CONTENTS).write_text(", ".join([f"Python {interpreter.version}", *releases]))


def _make_virtual(interpreter: Interpreter, draft: Path) -> None:
    """Elsewhere links may need privileges, so there the interpreter itself is told where the packages are."""
    (draft / "lib64").symlink_to("lib")
    (draft / "bin").mkdir()
    for alias in ("python", f"python{interpreter.minor[0]}"):
        (draft / "bin" / alias).symlink_to(interpreter.executable)
    (draft / "pyvenv.cfg").write_text(f"home = {interpreter.executable.parent}\ninclude-system-site-packages = false\n")


def _unpack(interpreter: Interpreter, requirement: str, draft: Path) -> None:
    arguments = ["install", "--no-deps", "--only-binary", ":all:", "--target", str(draft), requirement]
    if interpreter.minor == PYTHON2:
        run_tool([interpreter.executable, "-E", "-m", "pip", *arguments, "--no-compile"])
    else:
        arguments += ["--python", str(interpreter.executable), "--no-compile-bytecode"]
        run_uv(["pip", *arguments], {"uv.toml": MENDED_METADATA})
    with suppress(ToolFailed):  # wheels hold templates and files for other Pythons, which do not compile
        run_tool([*interpreter.alone, "-m", "compileall", "-q", "-x", r"\.draft-\w+/.*/tests/", draft])


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except FileExistsError:
        pass  # two releases of one namespace package both bring its marker files
    except OSError:
        shutil.copy2(source, target)
