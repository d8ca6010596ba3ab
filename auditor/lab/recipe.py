"""An experiment made concrete, so that it can run with no repository or course at hand."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from auditor.cache.storage import digest
from auditor.lab import instrumentation
from reference_impls.common.task import Files
from reports.record.model import Environment
from rules.lab import Conditions, Ending, Failure


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Paths are relative to the submission's root. The program starts in its entry's folder."""

    code: Files
    entry: str
    environment: Environment
    args: tuple[str, ...]
    inputs: Files
    stdin: bytes = b""
    folders: tuple[str, ...] = ()
    import_root: str | None = None
    conditions: Conditions = field(default_factory=Conditions)
    instruments: tuple[str, ...] = ()
    repeat: int = 0

    @cached_property
    def key(self) -> str:
        """Names the run by its content, whatever commit or submission it came from."""
        files = [{path: digest(data) for path, data in group.items()} for group in (self.code, self.inputs)]
        call = [self.entry, self.args, digest(self.stdin), self.folders, self.import_root]
        setting = [self.environment.fingerprint, asdict(self.conditions), self.instruments, self.repeat]
        return digest([files, call, setting, instrumentation.version(self.instruments)])[:20]


@dataclass(frozen=True, kw_only=True)
class Product:
    """What came of a recipe. `written` is relative to the working folder."""

    ending: Ending
    cpu: float = 0
    pace: float = 1  # how many times slower than the standard the machine was just then
    memory: int = 0
    written: Files = field(default_factory=dict)
    stdout: str = ""
    stderr: str = ""
    failure: Failure | None = None
    observations: Mapping[str, Any] = field(default_factory=dict)
