"""Whether a program leans on the auditor's own reference implementations.

They are not in the sandbox, so such a program mostly fails there, though it works for a student who has the hook. A
line that did not run counts for nothing, and neither does a failed import that the program does well without.
"""

import re
from collections.abc import Iterator

from rules.diagnosis.delegation import Delegation, LibraryCall, effect_of, watched_run
from rules.similarity.sources import read_sources
from rules.similarity.statements import parse
from rules.source.our_code import REFERENCES, calls_of_ours, imports_of_ours, is_vendored, loads_of_ours
from rules.source.syntax import last_name
from rules.subject import Subject

_COMMAND = re.compile(rb"\bauditor(\.exe|\.cli)?\s+reference\b")
_STARTS_PROCESSES = re.compile(r"subprocess|\b(system|popen|exec\w*|spawn\w*|ProcessBuilder)\s*\(")
_PRINTING = frozenset((b"print", b"printf", b"println", b"puts", b"raise"))


def reference_use(subject: Subject) -> Delegation | None:
    """Return the lines that reach for the references, and their effect. None means that no result rests on them."""
    project, commands = subject.project, list(_commands(subject))
    if subject.language != "python":  # we cannot see which lines of a compiled program run
        return Delegation(commands, "unknown", [subject.tiny.run]) if commands and not subject.tiny.is_sound else None
    imports, loads, calls = [], [], []
    for module in project.closure(subject.entry):
        if is_vendored(module):
            continue
        path = module.path
        imports += [LibraryCall(path, one.node.lineno, "", one.name) for one in imports_of_ours(project, module)]
        loads += [LibraryCall(path, call.lineno, "", REFERENCES) for call in loads_of_ours(module)]
        calls += [LibraryCall(path, c.lineno, last_name(c.func), REFERENCES) for c in calls_of_ours(project, module)]
    if not (commands or imports or loads):
        return None
    watched = watched_run(subject)
    commands, imports, loads, calls = (
        [one for one in group if (one.path, one.line) in watched.covered] for group in (commands, imports, loads, calls)
    )
    # What a process writes, or a module that was loaded by its name, cannot be followed to the result.
    if commands or loads or (imports and not subject.tiny.is_sound):
        return Delegation([*commands, *loads, *imports], "unknown", [watched])
    # The references return objects of their own, which spoiling would leave whole, so the calls are taken out.
    found = effect_of(subject, calls, watched, value="None") if calls else None
    return found if found and found.effect != "same" else None


def _commands(subject: Subject) -> Iterator[LibraryCall]:
    """Yield the statements whose strings spell our command, as one text or as a list of words."""
    for source in read_sources({path: subject.project.files[path] for path in subject.sources}).files:
        if "auditor" in source.text and _STARTS_PROCESSES.search(source.text):
            for statement in parse(source).statements:
                if _COMMAND.search(b" ".join(statement.strings)) and _PRINTING.isdisjoint(statement.words):
                    yield LibraryCall(source.path, statement.first_line, "", "auditor reference")
