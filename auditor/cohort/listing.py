"""A class's submissions: a folder of clones and zips, a Moodle or Canvas download, or a list of git URLs."""

import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from auditor.intake.archive import extract
from auditor.intake.repository import is_git_dir
from auditor.intake.snapshot import normal
from auditor.intake.submission import LITTER, is_url, name_of
from auditor.runtimes.languages import language_of
from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote

_MOODLE = re.compile(r"(?P<who>.+_\d+)_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
# Canvas numbers a file that was uploaded again: report-1.pdf.
_CANVAS = re.compile(r"(?P<who>[^_]*(?:_(?:LATE|late))?_\d+)_\d+_(?P<file>.+?)(?:-\d{1,2})?(?P<suffix>\.\w+)?", re.S)
_PACKED = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".egg", ".alz", ".ipynb")
_OUR_FILES = ("index.html", "grades.csv")


@dataclass
class Listing:
    """`sources` holds a path or URL by submission name; `ignored` the files that are nobody's submission."""

    sources: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)


def list_class(path: Path, scratch: Path, skip: Collection[Path] = ()) -> Listing:
    """Uploads that came as loose files are gathered under `scratch`, one folder a student."""
    try:
        if path.is_file() and path.suffix.lower() != ".zip":
            listing = Listing(_named(_urls(path)))
        else:
            listing = _folder(_unpacked(path, scratch), scratch, skip)
    except OSError as error:
        raise InputError(f"{error.filename or path}: 읽을 수 없다 ({error.strerror}).") from error
    if not listing.sources:
        raise InputError(f"{path}: 제출물이 하나도 없다.")
    return listing


def _unpacked(path: Path, scratch: Path) -> Path:
    if not path.is_file():
        return path
    root = scratch / "download"
    root.mkdir()
    extract(path, root)
    inside = [child for child in root.iterdir() if child.name not in LITTER]
    wrapped = len(inside) == 1 and inside[0].is_dir() and not _MOODLE.fullmatch(inside[0].name)
    return inside[0] if wrapped else root


def _urls(path: Path) -> Iterator[tuple[str, str]]:
    """A URL a line, after an optional name. Forks share their last part, so the default name has the owner too."""
    for number, line in enumerate(decode(path.read_bytes(), str(path)).splitlines(), 1):
        words = line.replace(",", " ").split()
        if not words or words[0].startswith("#"):
            continue
        if not is_url(url := words[-1]):
            raise InputError(f"{path}:{number}: git 주소가 아니다: {quote(line)}")
        owner = re.split("[/:]", url.rstrip("/"))[-2].rpartition("@")[2]
        yield " ".join(words[:-1]) or f"{owner}+{name_of(url)}", url


def _folder(root: Path, scratch: Path, skip: Collection[Path]) -> Listing:
    if is_git_dir(root / ".git") and not any(is_git_dir(child / ".git") for child in root.iterdir()):
        raise InputError(f"{root}: 제출물을 모은 폴더가 아니라 저장소 하나다. `auditor audit` 명령을 쓴다.")
    found, ignored = [], []
    uploads: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for child in sorted(root.iterdir(), key=lambda child: normal(child.name)):
        name = normal(child.name)
        if name.startswith(".") or name in LITTER or child.resolve() in skip:
            continue
        if upload := _MOODLE.fullmatch(name) or (child.is_file() and _CANVAS.fullmatch(name)):
            who = re.sub("_(LATE|late)_", "_", upload["who"])
            uploads[who].append((child, upload["file"] + (upload.groupdict().get("suffix") or "")))
        elif child.is_dir() or name.lower().endswith(_PACKED):
            found.append((re.sub(r"\.(git|zip)$", "", name, flags=re.I), str(child)))
        elif language_of(name):
            uploads[Path(name).stem].append((child, name))
        else:
            ignored.append(name)
    found += [(who, _gathered(parts, scratch / f"upload{n}")) for n, (who, parts) in enumerate(uploads.items())]
    return Listing(_named(sorted(found)), ignored)


def _gathered(parts: list[tuple[Path, str]], folder: Path) -> str:
    """One student's uploads as one folder, under the names that the student gave them."""
    if len(parts) == 1 and parts[0][0].is_dir():
        return str(parts[0][0])
    folder.mkdir()
    for source, name in parts:
        if source.is_dir():
            shutil.copytree(source, folder, symlinks=True, dirs_exist_ok=True)
        elif not source.is_symlink():
            target = folder / name
            shutil.copyfile(source, folder / source.name if target.exists() or target.is_symlink() else target)
    return str(folder)


def _named(found: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Names become folders, so they must be plain and distinct, on a disk that ignores case too."""
    sources: dict[str, str] = {}
    taken = set(_OUR_FILES)
    for wanted, source in found:
        base = name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", normal(wanted))[:80].strip(". ") or "_"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{base} ({number})"
        taken.add(name.casefold())
        sources[name] = source
    return sources
