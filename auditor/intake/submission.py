"""Opening a checkout, bare repository, plain folder, zip or git URL as one kind of thing."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from auditor.intake.archive import extract
from auditor.intake.folder import read_folder
from auditor.intake.history import GitHistory
from auditor.intake.limits import Tally
from auditor.intake.repository import Repository, clone, is_git_dir
from auditor.intake.snapshot import Snapshot, normal
from auditor.runtimes.languages import language_of
from reference_impls.common.errors import InputError
from reports.record import Submission

_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
LITTER = ("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Selection:
    """Which state of a repository to audit. By default it is HEAD."""

    before: datetime | None = None
    working_files: bool = False
    skip: tuple[Path, ...] = ()  # our own output folder, which may lie inside the submission


@dataclass(frozen=True)
class Opened:
    """A submission that can be read until its context closes."""

    record: Submission
    files: Snapshot
    history: GitHistory


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def name_of(source: str) -> str:
    """What a submission is called: the last part of its path or URL, without `.git` or `.zip`."""
    if is_url(source):
        return normal(re.split("[/:]", source.rstrip("/"))[-1].removesuffix(".git"))
    path = Path(source).resolve()
    return normal(re.sub(r"\.(git|zip)$", "", (path.parent if path.name == ".git" else path).name, flags=re.I))


@contextmanager
def open_submission(source: str, selection: Selection | None = None, name: str | None = None) -> Iterator[Opened]:
    """Open a submission, or raise `InputError` with the reason why it cannot be audited."""
    name, selection = name or name_of(source), selection or Selection()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="auditor-intake-")))
        try:
            root, kind = _locate(source, scratch)
            git_dir = next((path for path in (root / ".git", root) if is_git_dir(path)), None)
            repository = stack.enter_context(closing(Repository(git_dir, scratch / "git", name))) if git_dir else None
            kind = kind or ("folder" if git_dir is None else "bare" if git_dir == root else "checkout")
            opened = _read(None if git_dir == root else root, repository, selection, name, kind)
        except OSError as error:
            raise InputError(f"{error.filename or source}: 읽을 수 없다 ({error.strerror}).") from error
        if not opened.files:
            raise InputError(f"{name}: 감사할 파일이 하나도 없는 빈 제출물이다.")
        yield opened


def _locate(source: str, scratch: Path) -> tuple[Path, str | None]:
    """The submission's root on disk, and its kind unless the root itself tells."""
    if is_url(source):
        clone(source, scratch / "clone")
        return scratch / "clone", "url"
    path = Path(source).resolve()
    if not path.exists():
        raise InputError(f"{source}: 그런 파일이나 폴더가 없다.")
    if not path.is_dir():
        if path.suffix.lower() != ".zip":
            raise InputError(f"{source}: 폴더, git 저장소, zip 파일, git 주소만 감사할 수 있다.")
        return _unzipped([path], scratch), "zip"
    # A learning platform wraps each upload in a folder of its own.
    children = _children(path)
    if len(children) == 1 and is_git_dir(children[0] / ".git"):
        return children[0], None
    zipped = any(child.suffix.lower() == ".zip" for child in children)
    if zipped and not any(child.is_dir() or language_of(child.name) for child in children):
        return _unzipped(children, scratch), "zip"
    return path, None


def _unzipped(uploads: list[Path], scratch: Path) -> Path:
    """The zip's content, with whatever was uploaded beside it. Of several zips each gets a folder."""
    root = scratch / "zip"
    root.mkdir()
    archives = [upload for upload in uploads if upload.suffix.lower() == ".zip"]
    tally = Tally(archives[0].name)
    for archive in archives:
        extract(archive, root if len(archives) == 1 else root / archive.stem.strip("."), tally)
    inner = _children(root)
    root = inner[0] if len(inner) == 1 and inner[0].is_dir() and inner[0].name != ".git" else root
    for upload in uploads:
        if upload not in archives and upload.is_file() and not (root / upload.name).exists():
            tally.add(upload.name, upload.stat().st_size)
            shutil.copyfile(upload, root / upload.name)
    return root


def _children(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if child.name not in LITTER and not child.is_symlink())


def _read(work_tree: Path | None, repository: Repository | None, selection: Selection, name: str, kind: str) -> Opened:
    head = repository.head() if repository else None
    facts: dict[str, Any] = {"name": name, "kind": kind, "audited": "files"}
    if repository is None or head is None:
        files = read_folder(work_tree, name, selection.skip) if work_tree else Snapshot({})
        return _opened(files, GitHistory(), facts)
    commit = head
    if selection.before:
        in_time = repository.last_before(head, selection.before)
        if in_time is None:
            raise InputError(f"{name}: 마감({selection.before.isoformat()}) 전의 커밋이 없다.")
        commit = in_time
        facts |= {"deadline": selection.before.isoformat(), "late_commits": repository.count(f"{commit}..{head}")}
    files = repository.snapshot(commit)
    facts |= {"commit": commit, "shallow": repository.shallow}
    if work_tree and selection.working_files:
        files = read_folder(work_tree, name, selection.skip)
    else:
        changed = repository.changed_files(repository.snapshot(head), work_tree) if work_tree else []
        ours = [path for path in changed if work_tree and any(map((work_tree / path).is_relative_to, selection.skip))]
        facts |= {"audited": "commit", "uncommitted": sorted(set(changed) - set(ours))}
    return _opened(files, GitHistory(repository, commit), facts)


def _opened(files: Snapshot, history: GitHistory, facts: dict[str, Any]) -> Opened:
    record = Submission(
        fingerprint=files.fingerprint,
        unreadable=list(files.unreadable),
        file_count=len(files),
        commit_count=len(history.commits),
        **facts,
    )
    return Opened(record, files, history)
