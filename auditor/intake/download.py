"""A whole class in one archive. The limits bind each submission in it, so one student's upload stops nobody else's."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from auditor.intake.containers import Container, NoRoom, container_of, errors_named
from auditor.intake.limits import MAX_DOWNLOAD_FILES, Tally, TooLarge, installed_folder
from auditor.intake.submission import LITTER
from auditor.intake.unpacking import Plan, path_of
from reference_impls.common.errors import InputError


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
