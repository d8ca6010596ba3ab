"""What a rule is, and how rules are found: every module of a rule package that defines `RULE`."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from reference_impls.task import Files
    from rules.finding import Finding, Result, Skip
    from rules.model.project import Project
    from rules.subject import Subject

STATIC_PACKAGES = ("code", "randomness", "docs", "repo")

# A whole project by path, or the source of a lone `main.py`.
Example = str | Mapping[str, str | bytes]
# The habit behind a fault. The report gathers findings of one theme into a recurring pattern.
Theme = Literal[
    "correctness", "wiring", "edges", "speed", "variation", "docs", "results", "copying", "portability", "hygiene"
]


class Stage(IntEnum):
    """When a run rule takes its turn. Earlier stages have first call on the budget."""

    CASES = 1
    PROBES = 2
    VARIATION = 3
    OPTIONS = 4
    ALGORITHM = 5
    CLAIMS = 6
    HISTORY = 7
    SEARCH = 8


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A rule's Korean text and its logic: `check` reads a project, `examine` runs a program.

    Yielding a finding whose id is already known replaces that finding. `fix` returns the new content of the files
    that it changes, or nothing where the fix is not clear.
    """

    id: str
    name: str
    why: str
    remedy: str = ""
    theme: Theme
    minutes: int = 10  # the rough effort of a fix
    check: Callable[[Project], Iterable[Finding | Skip]] | None = None
    examine: Callable[[Subject], Iterable[Result]] | None = None
    stage: Stage = Stage.PROBES
    fix: Callable[[Project, Finding], Files] | None = None
    guesses: bool = False  # its fix for a mere suspicion is for the lab to try, and never for `--fix`
    firing: tuple[Example, ...] = ()
    silent: tuple[Example, ...] = ()


@cache
def rules_in(package: str) -> tuple[Rule, ...]:
    """The rules of one package under `rules`, by module name."""
    parent = importlib.import_module(f"rules.{package}")
    names = sorted(info.name for info in pkgutil.iter_modules(parent.__path__))
    modules = (importlib.import_module(f"{parent.__name__}.{name}") for name in names)
    return tuple(module.RULE for module in modules if hasattr(module, "RULE"))


def static_rules() -> list[Rule]:
    """The rules that the hook runs. Loading them imports nothing heavy."""
    return [rule for package in STATIC_PACKAGES for rule in rules_in(package)]


def all_rules() -> dict[str, Rule]:
    """Every rule by id."""
    return {rule.id: rule for rule in (*static_rules(), *rules_in("runs"))}
