"""How a program is called: the course's command line, and what had to be adapted around it."""

import re
from dataclasses import dataclass
from decimal import Decimal

from auditor.lab.prompts import Prompts, silenced
from reference_impls.common.task import Case, Files
from rules.finding import Place

_SLOT = re.compile(r"\{(\d+)(%?)\}")


@dataclass(frozen=True)
class Relocation:
    """A string literal that names a folder of the author's, the literal that takes its place, and where it is used."""

    old: bytes
    new: bytes
    places: tuple[Place, ...]


@dataclass(frozen=True)
class Call:
    """In `args` and `stdin`, `{0}` is the course's first argument, and `{0%}` that percentage as a fraction."""

    args: tuple[str, ...] | None = None  # None is the course's own order
    stdin: str = ""
    copies: tuple[tuple[int, str], ...] = ()  # the nth input is also put at this path; `{name}` is its name
    folders: tuple[str, ...] = ()  # made beforehand
    extra_files: tuple[str, ...] = ()  # the submission's own files that the program reads
    import_root: str | None = None
    unix_newlines: bool = False
    from_stdout: bool = False
    runs_top_level: bool = False  # under a driver, its top level gets the input and may print, as in plain Python
    late_failure: tuple[str, int | None] | None = None  # the kind and line of a crash that follows the output
    relocations: tuple[Relocation, ...] = ()
    prompts: Prompts = Prompts.NONE  # those that are silenced

    def relocated(self, code: Files) -> Files:
        """Return the code without the author's own folders and prompts. Every line keeps its number."""
        for moved in self.relocations:
            code = {path: data.replace(moved.old, moved.new) for path, data in code.items()}
        return silenced(code, self.prompts)

    def arguments(self, case: Case) -> tuple[str, ...]:
        return case.args if self.args is None else tuple(fill(arg, case) for arg in self.args)


def fill(template: str, case: Case) -> str:
    """Put a case's arguments into a template. A slot that the case lacks stays as it is."""

    def value(slot: re.Match[str]) -> str:
        if int(slot[1]) >= len(case.args):
            return slot[0]
        argument = case.args[int(slot[1])]
        return format(Decimal(argument) / 100, "f") if slot[2] else argument

    return _SLOT.sub(value, template)
