"""What a rule is, and how rules are found: the modules of the packages under `rules.checks` define them.

A static rule is the `RULE` of the module that is named after it, so that the hook can load it alone. Run rules that
report on one experiment share a module.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

from rules.finding import Finding, FindingFields, Place, Result, Severity, Skip

if TYPE_CHECKING:
    from rules.classroom import Classroom, Remark
    from rules.notebooks.checking import NotebookCheck
    from rules.observation import Kind
    from rules.source.module import Module
    from rules.source.project import Project
    from rules.source.report import Mend, Said
    from rules.subject import Subject

    Check = Callable[[Project], Iterable[Finding | Skip]]
    Examine = Callable[[Subject], Iterable[Result]]
    Rerun = Callable[[NotebookCheck], Iterable[Finding | Skip]]
    Survey = Callable[[Classroom], Iterable[Remark]]
    Repair = Callable[[Project, Finding], Mend]

SOURCE_PACKAGES = ("code", "randomness")  # their findings lie in source code, so they can be dated
STATIC_PACKAGES = (*SOURCE_PACKAGES, "documentation", "repository")
# A static rule's module is named after it, so that the hook finds it without loading others. These hold several.
_FAMILIES = {
    "committed": ("committed-binary", "committed-dataset", "committed-junk"),
    "dependencies": ("undeclared-dependency", "unpinned-dependency"),
    "notebook_history": ("notebook-error", "notebook-order", "notebook-unrun-output"),
}

# A whole project by path, or the source of a lone `main.py`.
Example = str | Mapping[str, str | bytes]
# The habit behind a fault. The report gathers findings of one theme into a recurring pattern.
Theme = Literal[
    "correctness", "wiring", "edges", "speed", "variation", "docs", "results", "copying", "portability", "hygiene"
]
# How a finding's evidence shows the fault, so that it can be looked for again in an old commit or under a patch:
# one run that goes badly, runs with an option that all write the same, or two runs that write something different.
SymptomKind = Literal["failing", "unchanged", "varying"]
# How a fix is tried when no run shows the fault yet: on the program's result, under two hash seeds, or in a folder
# that holds the last run's output. With `symptom` it is not tried then, since no other run could tell.
Verification = Literal["result", "hash-seeds", "leftover-output", "symptom"]


class Stage(IntEnum):
    """When a run rule takes its turn within a pass. In the second, earlier stages have first call on the budget."""

    CASES = 1
    PROBES = 2
    VARIATION = 3
    OPTIONS = 4
    ALGORITHM = 5
    DIAGNOSIS = 6
    CLAIMS = 7
    HISTORY = 8
    SEARCH = 9


@dataclass(kw_only=True, eq=False)
class Rule:
    """A rule's Korean text, its examples and what it declares. The decorators below attach its logic.

    Yielding a finding whose id is already known replaces that finding.
    """

    id: str
    name: str
    why: str
    remedy: str = ""
    theme: Theme
    minutes: int = 10  # the rough effort of a fix
    # The least severity at which a certain finding stops a commit. None is for a fault that changes no result.
    blocks_from: Severity | None = "minor"
    stage: Stage = Stage.PROBES
    kind: Kind = "code"  # of the observation that a first-pass finding stands for, where it names none
    explains: tuple[str, ...] = ()  # the rules that see this fault again when they point at the same line
    symptom: SymptomKind | None = None
    verification: Verification = "result"
    drops_value: bool = False  # the fault loses a value, so it can be why an option has no effect
    dates_cause: bool = False  # the finding's commit is also the commit of the finding that explains it
    reads_tooling: bool = True  # its function for one module is also given tests and build scripts
    mends: bool = False  # that function's findings may come with the edits of a fix
    firing: tuple[Example, ...] = ()
    silent: tuple[Example, ...] = ()
    check: Check | None = None
    observe: Examine | None = None
    examine: Examine | None = None
    rerun: Rerun | None = None
    survey: Survey | None = None
    fix: Repair | None = None

    def finding(self, place: Place | None, **fields: Unpack[FindingFields]) -> Finding:
        """A finding at `place`, from reading alone. By default it is a matter of hygiene."""
        usual: dict[str, Any] = {"basis": "read", "scope": "hygiene", **(asdict(place) if place else {})}
        return Finding(rule=self.id, **{**usual, **fields})

    def checks(self, check: Check) -> Check:
        """Attach the function that reads a project."""
        self.check = check
        return check

    def checks_module(self, read: Callable[[Project, Module], Iterable[Said]]) -> Check:
        """Attach a function that reads one module. It is called for each module to report on."""
        from rules.source.report import ModuleCheck

        each = ModuleCheck(self.id, self.name, read, self.reads_tooling)
        self.fix = each.fix if self.mends else None
        return self.checks(each.check)

    def observes(self, observe: Examine) -> Examine:
        """Attach the function for the first pass, on which marks rest. It makes fixed runs only, and has no budget."""
        self.observe = observe
        return observe

    def examines(self, examine: Examine) -> Examine:
        """Attach the function for the second pass. What it finds explains a mark, or is proposed to the TA."""
        self.examine = examine
        return examine

    def reruns(self, rerun: Rerun) -> Rerun:
        """Attach the function that reports on a notebook which was run from the top."""
        self.rerun = rerun
        return rerun

    def surveys(self, survey: Survey) -> Survey:
        """Attach the function that looks at a whole class."""
        self.survey = survey
        return survey

    def fixes(self, fix: Repair) -> Repair:
        """Attach the function that gives the edits for a finding of `checks`, or none if no fix is clear."""
        self.fix = fix
        return fix


@cache
def _modules_in(package: str) -> dict[str, str]:
    """Return the modules of one package under `rules.checks`. For static rules, the keys are their ids."""
    files = os.listdir(os.path.join(os.path.dirname(__file__), "checks", package))  # pkgutil is slow to import
    names = (file.removesuffix(".py") for file in files if file.endswith(".py") and file[0].isalpha())
    pairs = ((rule, name) for name in names for rule in _FAMILIES.get(name, [name.replace("_", "-")]))
    return {rule: f"rules.checks.{package}.{name}" for rule, name in sorted(pairs)}


def _rules_of(module: str) -> list[Rule]:
    return [value for value in vars(importlib.import_module(module)).values() if isinstance(value, Rule)]


@cache
def rules_in(package: str) -> tuple[Rule, ...]:
    """Return the rules of one package under `rules.checks`, in the order of their ids."""
    rules = {rule for module in _modules_in(package).values() for rule in _rules_of(module)}
    return tuple(sorted(rules, key=lambda rule: rule.id))


def static_rules() -> list[Rule]:
    """Return the rules that the hook runs. Loading them imports nothing heavy."""
    return [rule for package in STATIC_PACKAGES for rule in rules_in(package)]


def static_rule_ids(packages: Iterable[str] = STATIC_PACKAGES) -> list[str]:
    """Return the ids of the rules that the hook runs, without loading any."""
    return [rule for package in packages for rule in _modules_in(package)]


@cache
def static_rule(rule: str) -> Rule:
    """Return one of the rules that the hook runs, and load no other."""
    (module,) = (_modules_in(package)[rule] for package in STATIC_PACKAGES if rule in _modules_in(package))
    return next(one for one in _rules_of(module) if one.id == rule)


@cache
def all_rules() -> Mapping[str, Rule]:
    """Return every rule about one submission, by id."""
    return validated([*static_rules(), *rules_in("runs")])


def remarks_on(classroom: Classroom) -> list[Remark]:
    """Run every class-wide rule."""
    return [remark for rule in rules_in("cohort") if rule.survey for remark in rule.survey(classroom)]


def rules_where(holds: Callable[[Rule], bool]) -> list[str]:
    """Return the ids of the rules whose declaration passes a test."""
    return [rule.id for rule in all_rules().values() if holds(rule)]


def validated(rules: Iterable[Rule]) -> dict[str, Rule]:
    """Index rules by id. A declaration that cannot be right raises `ValueError`."""
    by_id: dict[str, Rule] = {}
    for rule in rules:
        if rule.id in by_id:
            raise ValueError(f"two rules have the id {rule.id}")
        by_id[rule.id] = rule
    for rule in by_id.values():
        if unknown := [name for name in rule.explains if name not in by_id]:
            raise ValueError(f"{rule.id} explains {unknown[0]}, which is not a rule")
        if not (rule.check or rule.observe or rule.examine or rule.rerun or rule.survey):
            raise ValueError(f"{rule.id} has no logic")
        if rule.symptom and (rule.symptom not in get_args(SymptomKind) or not (rule.observe or rule.examine)):
            raise ValueError(f"{rule.id} declares a symptom that no run of its own can show")
        if rule.verification != "result" and (rule.verification not in get_args(Verification) or not rule.fix):
            raise ValueError(f"{rule.id} declares a verification that cannot be applied")
    return by_id
