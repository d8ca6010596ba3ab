"""The auditor's side of the agent: the variables that start it, and what its instruments saw."""

import importlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from auditor.cache.storage import digest
from auditor.sandbox.system import THREAD_VARIABLES
from auditor.sandbox.workspace import read_regular, regular_files
from rules.lab import Conditions

_AGENT = Path(__file__).resolve().parents[1] / "agent"
_CORE = ("startup/sitecustomize", "core", "session", "patching", "clock", "listing", "seeding")
_PARTS = {"history": ("snapshots", "statements")}  # the further modules that an instrument is made of
_FOLDER = ".agent"
_LOG_LIMIT = 32 << 20

READABLE = (_AGENT,)


def prepare(
    workspace: Path, root: Path, conditions: Conditions, instruments: Sequence[str] = (), stepped_clock: bool = False
) -> dict[str, str]:
    """Environment variables that apply `conditions` to any command. Address randomisation is the caller's to switch.

    The program's own files are those under `root`. A caller with a `PYTHONPATH` of its own puts it after this one.
    With `stepped_clock`, time moves by a fixed step whenever the program's own code looks at it, and not otherwise.
    """
    folder = workspace / _FOLDER
    folder.mkdir(exist_ok=True)
    for name in instruments:
        (folder / f"{name}.jsonl").touch()
    settings = asdict(conditions) | {
        "root": root.resolve(),
        "instruments": " ".join(instruments),
        "stepped_clock": int(stepped_clock),
    }
    return {
        "PYTHONPATH": str(_AGENT / "startup"),
        "PYTHONHASHSEED": str(conditions.hash_seed),
        "PYTHONDONTWRITEBYTECODE": "1",
        "LC_ALL": conditions.locale,
        **dict.fromkeys(THREAD_VARIABLES, str(conditions.threads)),
        "MKL_DYNAMIC": "FALSE",  # or it takes no more threads than there are cores
        "OMP_WAIT_POLICY": "PASSIVE",  # a thread that spins while it waits would burn the CPU limit on a busy machine
        "AUDITOR_AGENT": str(folder),
        **{f"AUDITOR_AGENT_{name.upper()}": str(value) for name, value in settings.items()},
    }


def started(workspace: Path) -> bool:
    """Whether the agent ran. It does not in another language, or in a Python started with -I, -E or -S."""
    return os.path.lexists(workspace / _FOLDER / "processes")


def collect(workspace: Path) -> dict[str, Any]:
    """Return each instrument's summary of a finished run."""
    if not started(workspace):
        return {}
    folder = workspace / _FOLDER
    logs = {name: read_regular(folder / name, _LOG_LIMIT) for name, _ in regular_files(folder) if _is_log(name)}
    return summarise({name: log for name, log in logs.items() if log is not None})


def summarise(logs: Mapping[str, bytes]) -> dict[str, Any]:
    """Summarise the logs among these files. The program could write to them, so one that makes no sense is left out."""
    observations = {}
    for file_name in sorted(filter(_is_log, logs)):
        name = file_name.removesuffix(".jsonl")
        instrument = importlib.import_module(f"auditor.agent.{name}")
        try:
            observations[name] = instrument.summarise([json.loads(line) for line in logs[file_name].split(b"\n")[:-1]])
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            continue
    return observations


def _is_log(file_name: str) -> bool:
    return file_name in _log_names()


@cache
def _log_names() -> frozenset[str]:
    return frozenset(f"{module.stem}.jsonl" for module in _AGENT.glob("*.py"))


def version(instruments: Sequence[str] = ()) -> str:
    """Changes whenever the code that would run inside the program does."""
    parts = (part for name in instruments for part in _PARTS.get(name, ()))
    modules = (*_CORE, "tracing", *sorted(instruments), *parts) if instruments else _CORE
    return digest([_source_digest(name) for name in modules])


@cache
def _source_digest(module: str) -> str:
    return digest((_AGENT / f"{module}.py").read_bytes())
