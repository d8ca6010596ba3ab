"""Where an archive's members go on disk.

Whatever a member is called, it lands inside the target folder, under a name that the disk takes and that no other
member has. Each is counted before any is written. In an archive of a whole class the limits bind each submission, so
one student's upload stops nobody else's.
"""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath

from auditor.cache.storage import digest
from auditor.intake.containers import Container, Member, NoRoom, container_of, errors_named
from auditor.intake.limits import MAX_DOWNLOAD_FILES, Tally, TooLarge, installed_folder
from auditor.intake.snapshot import normal
from reference_impls.common.errors import InputError

LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")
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


@dataclass(frozen=True)
class Download:
    """Each child of `root` is one upload. `refused` gives, by name, the cause for each child that was left empty."""

    root: Path
    refused: dict[str, str] = field(default_factory=dict)


def unpack_download(
    archive: Path, target: Path, is_submission: Callable[[str], object] = lambda name: False
) -> Download:
    """Unpack a class's archive below `target`. A lone top folder only wraps the class, unless it `is_submission`."""
    with archive.open("rb") as file, errors_named(archive.name):
        container = container_of(file, archive.name)
        members = list(islice(container.members(), MAX_DOWNLOAD_FILES + 1))
        if len(members) > MAX_DOWNLOAD_FILES:
            raise TooLarge(f"{archive.name}: 파일이 {MAX_DOWNLOAD_FILES:,}개를 넘는다. 직접 풀어서 폴더로 준다.")
        paths = {
            number: path
            for number, member in enumerate(members)
            if member.kind != "other" and (path := path_of(member.name)) and path.partition("/")[0] not in LITTER
        }
        wrapper = _wrapper(list(paths.values()), is_submission)
        download = Download(target / wrapper)
        download.root.mkdir(parents=True, exist_ok=True)
        plans: dict[str, Plan] = {}
        folders = set()
        for number, path in paths.items():
            child, inside, _ = path.removeprefix(wrapper).partition("/")
            if inside:
                folders.add(child)
            if child not in download.refused:
                with _refusing(download, child):
                    plans.setdefault(child, Plan(Tally(child))).add(number, members[number])
        _write(container, {child: plans[child] for child in plans if child not in download.refused}, target, download)
        for child in download.refused:
            _leave_empty(download.root / child, child in folders)
    return download


def _wrapper(paths: Sequence[str], is_submission: Callable[[str], object]) -> str:
    """Return the folder that holds everything, with its slash, or else nothing."""
    tops = {"".join(path.partition("/")[:2]) for path in paths}
    only = tops.pop() if len(tops) == 1 else ""
    return only if only.endswith("/") and not is_submission(only[:-1]) else ""


def _write(container: Container, plans: dict[str, Plan], target: Path, download: Download) -> None:
    """In a solid archive, damage to one member cuts off the rest, so there it refuses the whole download."""
    places = {}
    for child, plan in plans.items():
        with _refusing(download, child):
            places[child] = plan.prepare(target)
            if not container.solid:
                container.write(places[child])
    sound = [child for child in plans if child not in download.refused]
    if container.solid:
        container.write({number: place for child in sound for number, place in places[child].items()})
    written = {name: place for child in sound for name, place in plans[child].written(places[child]).items()}
    for child in sound:
        with _refusing(download, child):
            # An empty folder of packages is enough for the student's report to say that it was left out.
            for folder in plans[child].tally.left_out:
                if installed_folder(f"{folder}/"):
                    (target / folder).mkdir(parents=True, exist_ok=True)
            plans[child].make_links(target, written)


@contextmanager
def _refusing(download: Download, child: str) -> Iterator[None]:
    """Note a failure as this child's, and go on."""
    try:
        with errors_named(child):
            yield
    except NoRoom:
        raise
    except InputError as error:
        download.refused[child] = str(error)


def _leave_empty(place: Path, is_folder: bool) -> None:
    """Half an upload must not be graded, and its name must still be listed."""
    if place.is_dir():
        shutil.rmtree(place)
    place.unlink(missing_ok=True)
    if is_folder:
        place.mkdir()
    else:
        place.touch()
