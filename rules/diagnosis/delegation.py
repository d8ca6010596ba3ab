"""Whether the program's result comes from library code that does the assignment.

One run shows which of its lines call that code. In a second, what those calls return is spoiled: a program that only
compares or plots with the library writes the same result as before.
"""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rules.finding import Place
from rules.lab import Experiment, Run
from rules.repair.rewriting import rewrite
from rules.source.module import Module
from rules.source.report import Replace
from rules.source.syntax import last_name
from rules.subject import Subject

_SLOWDOWN = 6  # of watching every call, imports included
_CONDITIONAL = (ast.IfExp, ast.BoolOp, ast.Lambda)


@dataclass(frozen=True)
class LibraryCall:
    """A line of the program that calls `called`, by which the code named `name` runs."""

    path: str
    line: int
    called: str
    name: str


@dataclass(frozen=True)
class Delegation:
    """`effect` is what became of the output when the results of the calls were spoiled."""

    calls: Sequence[LibraryCall]
    effect: Literal["changed", "same", "unknown"]
    runs: Sequence[Run]

    @property
    def places(self) -> list[Place]:
        """The lines of the calls, in the order in which they first ran."""
        return list(dict.fromkeys(Place(call.path, call.line) for call in self.calls))


def delegation(subject: Subject, names: Sequence[str]) -> Delegation | None:
    """Return the calls into the named code and their effect, or None if the program makes none."""
    texts = [module.text for module in subject.project.closure(subject.entry)]
    words = {name.removeprefix("builtins.").partition(".")[0] for name in names}
    if not any(word in text for word in words for text in texts):
        return None
    watched = watched_run(subject)
    calls = list(dict.fromkeys([*_seen(watched, names), *_named_on_lines_run(subject, watched, names)]))
    return effect_of(subject, calls, watched) if calls else None


def watched_run(subject: Subject) -> Run:
    """Run the tiny input, and note the lines that run and the library code that they call."""
    experiment = Experiment(subject.tiny.case, instruments=("libraries", "coverage"))
    return subject.lab.run(experiment, _SLOWDOWN * subject.small_limit)


def effect_of(subject: Subject, calls: Sequence[LibraryCall], watched: Run, value: str = "OLD") -> Delegation:
    """Spoil what the calls return, and see what becomes of the watched run's output.

    `value` is the code that stands in each call's place before it is spoiled. `OLD` is the call itself.
    """
    case, limit = subject.tiny.case, _SLOWDOWN * subject.small_limit
    patch = _spoiling_patch(subject, calls, value)
    if not patch:
        return Delegation(calls, "unknown", [watched])
    spoiled = subject.lab.run(Experiment(case, patch=patch, instruments=("spoiling",)), limit)
    if not (watched.ok and spoiled.readings.get("spoiling")):
        return Delegation(calls, "unknown", [watched])
    if spoiled.outputs and not subject.task.distance(case, watched.outputs, spoiled.outputs):
        return Delegation(calls, "same", [watched, spoiled])
    return Delegation(calls, "changed" if spoiled.ok else "unknown", [watched, spoiled])


def listed_name(name: str, names: Sequence[str]) -> str | None:
    """Return the listed name that covers this one. The inner modules of a library need not be listed."""
    first, *rest = (part.lstrip("_") for part in name.replace("__builtin__", "builtins").split("."))
    for listed in names:
        wanted = listed.split(".")
        if first == "builtins" and rest[: len(wanted)] == wanted:
            return listed
        remaining = iter(rest)
        if wanted[0] == first and all(part in remaining for part in wanted[1:]):
            return listed
    return None


def _seen(run: Run, names: Sequence[str]) -> Iterator[LibraryCall]:
    """Yield the watched calls. An indirect one counts only if the program also calls that name itself."""
    rows = [(row, name) for row in run.readings.get("libraries", ()) if (name := listed_name(row["name"], names))]
    chosen = {name for row, name in rows if row["direct"]}
    for row, name in rows:
        if name in chosen:
            yield LibraryCall(row["path"], row["line"], row["called"], name)
            if not row["direct"]:  # a decorator hides the name that the line used
                yield LibraryCall(row["path"], row["line"], row["name"].rpartition(".")[2], name)


def _named_on_lines_run(subject: Subject, run: Run, names: Sequence[str]) -> Iterator[LibraryCall]:
    """Yield the calls that ran and name a listed class written in C, which the interpreter does not report."""
    lines = run.covered
    for module in subject.project.closure(subject.entry):
        for call in module.nodes(ast.Call):
            is_conditional = any(isinstance(outer, _CONDITIONAL) for outer in module.ancestors(call))
            has_run = (module.path, call.lineno) in lines and not is_conditional
            if has_run and (name := listed_name(subject.project.qualified(module, call.func) or "", names)):
                yield LibraryCall(module.path, call.lineno, last_name(call.func), name)


def _spoiling_patch(subject: Subject, calls: Sequence[LibraryCall], value: str) -> dict[str, bytes]:
    patch: dict[str, bytes] = {}
    for module in subject.project.closure(subject.entry):
        nodes = [node for node in module.nodes(ast.Call) if any(_is_at(subject, module, node, call) for call in calls)]
        outermost = [node for node in nodes if not any(outer in nodes for outer in module.ancestors(node))]
        first = 1000 * len(patch)
        edits = [Replace(node, f"_auditor_spoil({first + n}, {value})") for n, node in enumerate(outermost)]
        if edits:
            patch |= rewrite(subject.project, module, *edits)
    return patch


def _is_at(subject: Subject, module: Module, node: ast.Call, call: LibraryCall) -> bool:
    statement = module.statement(node)
    if module.path != call.path or not statement.lineno <= call.line <= (node.end_lineno or node.lineno):
        return False
    qualified = subject.project.qualified(module, node.func) or ""
    return call.called in (last_name(node.func), qualified.rpartition(".")[2])
