"""A class's submissions: a folder of clones and archives, a Moodle or Canvas download, or a list of git URLs.

Canvas (lib/content_zipper.rb) writes `<name>_[LATE_]<user>_<attachment>_<file>`, with `anon_<id>` for name and user
under anonymous grading, and `_text.html` or `_link.html` for an entry without a file. Moodle
(mod/assign/classes/downloader.php) writes `<name>_<number>_assignsubmission_<plugin>`, as a folder or before a file's
name. Its number is the participant's in that one assignment, or the group's.
"""

import html
import itertools
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from auditor.cache.storage import digest
from auditor.intake.archive import archive_stem, is_archive, is_archive_file
from auditor.intake.repository import is_git_dir
from auditor.intake.snapshot import normal, regular_files
from auditor.intake.submission import is_url, name_of
from auditor.intake.unpacking import LITTER, Download, unpack_download
from auditor.results.hand_ins import Platform, Upload
from auditor.results.state import RESERVED
from auditor.runtimes.languages import language_of
from reference_impls.common.errors import InputError, os_errors_as
from reference_impls.common.text import decode, quote

_MOODLE = re.compile(r"(?P<prefix>.+?)_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
_ENDING = r"_(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS = re.compile(r"(?P<prefix>(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]{5}))" + _ENDING, re.S)
# Canvas lowers a name's case, and keeps only its letters, digits and underscores. Its own importer takes the first
# two numbers for the user and the attachment, and so do we.
_NAMED = re.compile(
    r"(?P<prefix>(?P<name>[^\x00-/:-^`{-\x7f]*?)_(?P<late>LATE_|late_)?(?P<user>[0-9]+))" + _ENDING, re.S
)
# A name that the student has used before gets a number, or after eight tries a UUID, before its extensions.
_REPEAT = re.compile(
    r"(?P<stem>.+)-(?:[0-9]{1,2}|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))(?P<extensions>(?:\.\w+)*)", re.S
)
LAYOUTS = {
    "plain": "폴더나 파일 하나를 제출물 하나로 보았다.",
    "canvas": "Canvas에서 내려받은 파일로 보고 학생별로 모았다.",
    "moodle": "Moodle에서 내려받은 파일로 보고 학생별로 모았다.",
    "urls": "git 주소의 목록으로 읽었다.",
}
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Part:
    """One file or folder of a download. `origin` is the same for all of one submitter's, `file` its own name."""

    platform: Platform
    who: str
    origin: str
    prefix: str
    file: str
    attachment: str | None = None
    late: bool | None = None


def moodle_part(name: str) -> Part | None:
    """Read a name as Moodle's."""
    if match := _MOODLE.fullmatch(name):
        return Part("moodle", match["prefix"], f"moodle:{match['prefix']}", match["prefix"], match["file"])
    return None


def canvas_part(name: str) -> Part | None:
    """Read a name as Canvas's. An ordinary name can look like one: see `is_canvas_download`."""
    match = _ANONYMOUS.fullmatch(name) or _NAMED.fullmatch(name)
    if match is None:
        return None
    who = match["user"] if match.re is _ANONYMOUS else f"{match['name']}_{match['user']}"
    file = match["file"] or match["entry"]
    return Part(
        "canvas", who, f"canvas:{match['user']}", match["prefix"], file, match["attachment"], bool(match["late"])
    )


def is_canvas_download(parts: Collection[Part], programs: Collection[Part]) -> bool:
    """Tell Canvas's names from such as `assignment_2_1001_a.zip`. `programs` are the parts with code in them.

    Where nobody would have two programs, both readings give the same submissions.
    """
    if len({part.origin for part in programs}) == len(programs):
        return True
    if any(part.late or part.attachment is None or part.origin.startswith("canvas:anon_") for part in parts):
        return True
    names = defaultdict(set)
    for part in parts:
        names[part.origin].add(part.who.rpartition("_")[0])
    # In a real class each user has one name, and the names differ.
    return all(len(own) == 1 for own in names.values()) and len(set().union(*names.values())) > 1


def names_as_uploaded(files: Collection[str], programs: Collection[str], code: str) -> Mapping[str, str]:
    """Undo Canvas's numbering of one student's files, so that `import node` finds `node-1.py`.

    `input-1.txt` may be the student's own name, so a file that is no program loses its number only if `code`, the text
    of their programs, asks for it without one. No file takes another's name.
    """
    wanted = {}
    for file in files:
        wanted[file] = file
        if (match := _REPEAT.fullmatch(file)) and file not in code:
            plain = match["stem"] + match["extensions"]
            if match["uuid"] or file in programs or plain in code:
                wanted[file] = plain
    names = list(wanted.values())
    return {file: name if names.count(name) == 1 and name not in files else file for file, name in wanted.items()}


@dataclass(frozen=True)
class Listed:
    """One submission. `source` is a path or URL; `refusal` says why there is nothing to audit."""

    wanted_name: str
    origin: str
    source: str
    upload: Upload | None = None
    refusal: str = ""

    def outline(self) -> str:
        """Return a key of its files' names and sizes, which tells one upload that cannot be read from another."""
        path, sizes = Path(self.source), {}
        with suppress(OSError):
            for file in regular_files(path) if path.is_dir() else [path]:
                sizes[str(file.relative_to(path))] = file.stat().st_size
        return digest([self.origin, self.refusal, sizes])


@dataclass
class Listing:
    """`ignored` are the files that are nobody's submission."""

    layout: str
    submissions: dict[str, Listed] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    @property
    def sources(self) -> dict[str, str]:
        return {name: listed.source for name, listed in self.submissions.items()}


def list_class(
    path: Path,
    scratch: Path,
    skip: Collection[Path] = (),
    known: Mapping[str, str | None] = {},
    layout: str | None = None,
) -> Listing:
    """Loose uploads are gathered under `scratch`, one folder a student. `known` is as for `names_for`."""
    listing = Listing("urls")
    with os_errors_as("읽을 수 없다", path):
        if path.is_file() and not is_archive_file(path):
            found = list(_urls(path))
        else:
            download = unpack_download(path, scratch / "download", moodle_part) if path.is_file() else Download(path)
            children = _children(download.root, skip)
            parts = _parts(children, layout, path.stem, set(known.values()))
            listing.layout = next((part.platform for part in parts.values()), "plain")
            found, listing.ignored = _submissions(children, parts, scratch, download.refused)
    if not found:
        raise InputError(f"{path}: 제출물이 하나도 없다.")
    names = names_for([(listed.wanted_name, listed.origin) for listed in found], known)
    listing.submissions = dict(zip(names, found, strict=True))
    return listing


def _urls(path: Path) -> Iterator[Listed]:
    """A URL a line, after an optional name. Forks share their last part, so the default name has the owner too."""
    for number, line in enumerate(decode(path.read_bytes(), str(path)).splitlines(), 1):
        words = line.replace(",", " ").split()
        if not words or words[0].startswith("#"):
            continue
        if not is_url(url := words[-1]):
            raise InputError(f"{path}:{number}: git 주소가 아니다: {quote(line)}")
        owner = re.split("[/:]", url.rstrip("/"))[-2].rpartition("@")[2]
        name = " ".join(words[:-1]) or f"{owner}+{name_of(url)}"
        # A URL may hold a token before its host, which must not be saved.
        yield Listed(name, f"url:{normal(name)} {url.rpartition('@')[2]}", url)


def _children(root: Path, skip: Collection[Path]) -> dict[Path, str]:
    if is_git_dir(root / ".git") and not any(is_git_dir(child / ".git") for child in root.iterdir()):
        raise InputError(f"{root}: 제출물을 모은 폴더가 아니라 저장소 하나다. `auditor audit` 명령을 쓴다.")
    names = {child: normal(child.name) for child in root.iterdir() if child.resolve() not in skip}
    ordered = sorted(names.items(), key=lambda item: item[1])
    return {child: name for child, name in ordered if not name.startswith(".") and name not in LITTER}


def _parts(
    children: Mapping[Path, str], layout: str | None, label: str, origins: Collection[str | None]
) -> dict[Path, Part]:
    """Return the children that a platform named. `label` is the download's name, `origins` are the class's."""
    moodle = {child: part for child, name in children.items() if (part := moodle_part(name))}
    canvas = {child: part for child, name in children.items() if child.is_file() and (part := canvas_part(name))}
    if layout:
        return {"moodle": moodle, "canvas": canvas}.get(layout, {})
    canvas = {child: part for child, part in canvas.items() if child not in moodle}
    programs = [part for part in canvas.values() if _holds_code(part.file)]
    archives = [part for part in programs if is_archive(part.file)]
    # One student's files alone look like any others, unless the class knows that student or they make one program.
    one_student = len({part.origin for part in canvas.values()}) == 1
    is_known = one_student and all(part.origin in origins for part in canvas.values())
    are_distinct = len({part.file for part in programs}) == len(programs)
    is_one_program = one_student and label.startswith("submissions") and not archives and are_distinct
    if is_known or is_one_program or is_canvas_download(canvas.values(), programs):
        return moodle | canvas
    return moodle


def _holds_code(name: str) -> bool:
    return is_archive(name) or name.lower().endswith(".ipynb") or bool(language_of(name))


def _submissions(
    children: Mapping[Path, str], parts: Mapping[Path, Part], scratch: Path, refused: Mapping[str, str]
) -> tuple[list[Listed], list[str]]:
    """Return the submissions and the ignored files. One that has a `refused` file is refused whole."""

    def refusal(own: Iterable[Path]) -> str:
        return " ".join(refused[child.name] for child in own if child.name in refused)

    found, ignored = [], []
    uploads: dict[str, dict[Path, Part]] = defaultdict(dict)
    loose: dict[str, dict[Path, str]] = defaultdict(dict)
    for child, name in children.items():
        if child in parts:
            uploads[parts[child].origin][child] = parts[child]
        elif child.is_dir() or is_archive_file(child) or (child.name in refused and not child.suffix):
            stem = archive_stem(name) if is_archive(name) else re.sub(r"\.git$", "", name, flags=re.I)
            found.append(Listed(stem, f"file:{name}", str(child), refusal=refusal([child])))
        elif _holds_code(name):
            loose[Path(name).stem][child] = name
        else:
            ignored.append(name)
    for number, (stem, files) in enumerate(loose.items()):
        found.append(Listed(stem, f"files:{stem}", _gathered(files, scratch / f"loose{number}"), None, refusal(files)))
    for number, own in enumerate(uploads.values()):
        listed = _upload(own, scratch / f"upload{number}")
        found.append(replace(listed, refusal=refusal(own) or listed.refusal))
    return sorted(found, key=lambda listed: (listed.wanted_name, listed.source)), ignored


def _upload(parts: Mapping[Path, Part], folder: Path) -> Listed:
    first = next(iter(parts.values()))
    files = {child: part.file for child, part in parts.items()}
    if first.platform == "canvas":
        programs = {child: file for child, file in files.items() if _holds_code(file)}
        code = b"\n".join(child.read_bytes() for child, file in programs.items() if language_of(file))
        renamed = names_as_uploaded(set(files.values()), set(programs.values()), code.decode(errors="replace"))
        files = {child: renamed[file] for child, file in files.items()}
    attachments = {part.attachment: part.file for part in parts.values() if part.attachment}
    upload = Upload(platform=first.platform, prefix=first.prefix, attachments=attachments, late=first.late)
    refusal = _entry_only(parts) if first.platform == "canvas" and not attachments else ""
    return Listed(first.who, first.origin, _gathered(files, folder), upload, refusal)


def _entry_only(parts: Mapping[Path, Part]) -> str:
    """A link is named and not followed: what it leads to may have changed since the deadline."""
    child, part = next(iter(parts.items()))
    if part.file == "text.html":
        return "파일 없이 글로만 제출했다. Canvas에서 내용을 확인한다."
    link = re.search(r"""href=["']([^"']+)""", child.read_text(encoding="utf-8", errors="replace"))
    address = f"({quote(html.unescape(link[1]))})" if link else ""
    return f"파일 없이 주소만 제출했다{address}. git 주소라면 이 제출물 이름과 함께 주소 목록에 적어 채점한다."


def _gathered(files: Mapping[Path, str], folder: Path) -> str:
    """Return one student's uploads as one folder, under the names that the student gave them."""
    if len(files) == 1 and (only := next(iter(files))).is_dir():
        return str(only)
    folder.mkdir()
    for source, name in files.items():
        if source.is_dir():
            shutil.copytree(source, folder, symlinks=True, dirs_exist_ok=True)
        elif not source.is_symlink():
            target = folder / name
            shutil.copyfile(source, folder / source.name if target.exists() or target.is_symlink() else target)
    return str(folder)


def names_for(listed: Sequence[tuple[str, str]], known: Mapping[str, str | None]) -> list[str]:
    """Return a plain and distinct name for each wanted name and origin. `known` has the class's origins by name.

    Names become folders, and stay the same from one download to the next: a known origin keeps its name, and a new
    origin inherits one only where there is no namesake to mistake it for.
    """
    free, names = dict(known), {}
    for place, (_, origin) in enumerate(listed):
        if name := next((name for name in free if free[name] == origin), None):
            names[place] = name
            del free[name]
    bases = [_plain_name(wanted) for wanted, _ in listed]
    counts = Counter(base.casefold() for base in bases)
    taken = {*RESERVED, *(name.casefold() for name in known)}
    for place, base in enumerate(bases):
        if place in names:
            continue
        namesakes = [name for name in known if re.fullmatch(rf"{re.escape(base)}( \(\d+\))?", name, re.I)]
        # A folder of version 0.1.0 has no origins. Its namesakes were numbered in the order of their listing.
        certain = len(namesakes) == 1 or all(known[name] is None for name in namesakes)
        heirs = sorted((name for name in namesakes if name in free), key=lambda name: (len(name), name))
        if heirs and certain and len(namesakes) == counts[base.casefold()]:
            names[place] = heirs[0]
            del free[heirs[0]]
        else:
            numbered = (f"{base} ({number})" if number > 1 else base for number in itertools.count(1))
            names[place] = next(name for name in numbered if name.casefold() not in taken)  # a disk may ignore case
            taken.add(names[place].casefold())
    return [names[place] for place in range(len(listed))]


def _plain_name(wanted: str) -> str:
    """A long name is cut in the middle, since a platform's number is at its end."""
    name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", normal(wanted))
    if len(name) > _LONGEST_NAME:
        number = re.search(r"_\d{1,20}$", name)
        ending = number[0] if number else ""
        name = name[: _LONGEST_NAME - len(ending)] + ending
    return name.strip(". ") or "_"
