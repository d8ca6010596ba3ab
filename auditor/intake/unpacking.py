"""Where an archive's members go on disk.

Whatever a member is called, it lands inside the target folder, under a name that the disk takes and that no other
member has. Each is counted before any is written.
"""

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from auditor.cache.storage import digest
from auditor.intake.containers import Member
from auditor.intake.limits import Tally
from auditor.intake.snapshot import normal

_LONGEST_PART = 255  # bytes in one name, on Linux's and macOS's disks
_KEPT_LETTERS = 30  # at each end of a longer name; a letter has at most four bytes
# Every link is made to point here, at nothing. It then holds an assignment as a link in a folder does.
_NOWHERE = "link-in-an-archive/leads-nowhere"


def path_of(name: str) -> str:
    """Return a member's path inside the target. As in `unzip`, a drive, a leading `/` and each `..` are dropped."""
    parts = re.sub(r"^[A-Za-z]:/", "", normal(name).replace("\\", "/")).split("/")
    return "/".join(_shortened(part) for part in parts if part not in ("", ".", ".."))


def _shortened(part: str) -> str:
    if len(part.encode()) <= _LONGEST_PART:
        return part
    return f"{part[:_KEPT_LETTERS]}~{digest(part)[:8]}~{part[-_KEPT_LETTERS:]}"


@dataclass
class Plan:
    """The members of one submission that are to be written, with their numbers in the archive, by name."""

    tally: Tally
    chosen: dict[str, tuple[int, Member]] = field(default_factory=dict)

    def add(self, number: int, member: Member) -> None:
        """Count a member, or raise `TooLarge`. Of two with the very same name the later stands, as in `tar`."""
        path = path_of(member.name)
        if member.kind == "other" or not path:
            self.tally.pass_over(path, member.size)  # a compressed file can spell out folders without end
        elif self.tally.admit(path, member.size):
            self.chosen[member.name] = number, member

    def paths(self) -> dict[str, str]:
        """Return each chosen member's path. A file whose path is a folder's, or another file's, gets a number."""
        wanted = {name: PurePosixPath(path_of(name)) for name in self.chosen}
        taken = {folder for path in wanted.values() for folder in path.parents}
        paths = {}
        for name, path in wanted.items():
            free, number = path, 1
            while free in taken:
                number += 1
                free = path.with_name(_shortened(f"{path.stem} ({number}){path.suffix}"))
            taken.add(free)
            paths[name] = str(free)
        return paths

    def prepare(self, target: Path) -> dict[int, Path]:
        """Make the folders, and return where each member with content of its own is to be written."""
        places = {}
        for name, path in self.paths().items():
            number, member = self.chosen[name]
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            if member.kind == "file" and member.same_as is None:
                places[number] = target / path
        return places

    def make_links(self, target: Path, written: dict[str, Path]) -> None:
        """Copy what each hard link stands for, out of the files that were `written`. No other link is followed."""
        for name, path in self.paths().items():
            member = self.chosen[name][1]
            if member.same_as in written:
                self.tally.grow(path, written[member.same_as].stat().st_size)
                shutil.copyfile(written[member.same_as], target / path)
            elif member.kind == "link" or member.same_as is not None:
                (target / path).symlink_to(_NOWHERE)

    def written(self, places: dict[int, Path]) -> dict[str, Path]:
        """Return the file that each member was written to, by the member's name."""
        return {name: places[number] for name, (number, _) in self.chosen.items() if number in places}


def planned(members: Iterable[Member], tally: Tally) -> Plan:
    """Return the plan for an archive that is all one submission's. Listing stops at the first member over a limit."""
    plan = Plan(tally)
    for number, member in enumerate(members):
        plan.add(number, member)
    return plan
