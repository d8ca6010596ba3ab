"""`bundle/manifest.json`. Each of its five parts is keyed by run; files are named by digest and lie in `files.zip`."""

import json
from typing import Literal

from pydantic import Field

from auditor.lab.harness import REPORT
from auditor.lab.recipe import Product
from reports.record.environments import Machine
from reports.record.model import Environment, Model
from rules.lab import Conditions, Ending, Failure

MANIFEST, FILES = "bundle/manifest.json", "bundle/files.zip"
_SAMPLING = ("profile",)  # instruments that never see the same twice


class Code(Model):
    entry: str
    files: dict[str, str]
    withheld: dict[str, str] = Field(default_factory=dict)  # the staff's files that only the course can supply


class Data(Model):
    files: dict[str, str]
    stdin: str


class Settings(Model):
    args: tuple[str, ...]
    folders: tuple[str, ...] = ()
    import_root: str | None = None
    conditions: Conditions
    instruments: tuple[str, ...] = ()
    cpu_limit: float
    memory_mib: int


class Expected(Model):
    ending: Ending
    cpu: float
    failure: Failure | None = None
    results: dict[str, str]
    printed: str = ""  # the start of its standard output, for a reader. A repeat need not match it


class Score(Model):
    """`spread` is the standard deviation over `runs` runs."""

    assignment: str | None
    of: str
    runs: int = 1
    mean: float
    spread: float | None = None


class Manifest(Model):
    format: Literal[1] = 1
    commit: str | None = None
    machine: Machine
    code: dict[str, Code]
    environment: dict[str, Environment]
    data: dict[str, Data]
    settings: dict[str, Settings]
    expected: dict[str, Expected]
    scores: tuple[Score, ...] = ()


def results_of(product: Product) -> dict[str, bytes]:
    """What a repeat must match. Printed text counts only where no file was written, since it often holds timings."""
    if product.ending not in ("ok", "crashed"):
        return {}
    results = dict(sorted(product.written.items()))
    if (not results or REPORT in results) and product.ending == "ok":  # a driver's own files are no result
        results["<stdout>"] = product.stdout.encode()
    seen = ((name, value) for name, value in product.observations.items() if name not in _SAMPLING)
    return results | {f"<{name}>": json.dumps(value, sort_keys=True).encode() for name, value in seen}
