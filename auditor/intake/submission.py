"""Opening a checkout, bare repository, plain folder, archive or git URL as one kind of thing."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from auditor.intake.archive import archive_stem, can_open, extract, is_archive_file, with_archives_opened
from auditor.intake.kit_place import is_ours
from auditor.intake.limits import Tally
from auditor.intake.repository import GitHistory, Repository, clone, is_git_dir, layout_of
from auditor.intake.snapshot import Snapshot, normal, read_folder
from auditor.intake.unpacking import LITTER
from auditor.runtimes.languages import could_be_program, language_of
from auditor.sandbox.disk import is_full, no_room
from auditor.sandbox.workspace import scratch_folder
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from reports.record.model import Submission
from rules.finding import Skip

_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:")
_MOST_NAMED = 5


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

    def skips(self) -> Iterator[Skip]:
        """Yield what the submission holds and the audit did not read."""
        if named := ", ".join(map(quote, list(self.files.left_out)[:_MOST_NAMED])):
            yield Skip(
                f"설치된 패키지나 대량의 데이터가 든 폴더({named})",
                "학생이 쓴 코드가 아니어서 읽지 않았다.",
                "제출물에 넣지 않는다.",
            )
        for path, cause in list(self.files.unopened.items())[:_MOST_NAMED]:
            yield Skip(f"{quote(path)} 안의 파일", cause, "과제의 일부라면 보통의 파일로 넣어 다시 제출한다.")


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def name_of(source: str) -> str:
    """What a submission is called: the last part of its path or URL, without `.git` or an archive's suffix."""
    if is_url(source):
        return normal(re.split("[/:]", source.rstrip("/"))[-1].removesuffix(".git"))
    path = Path(source).resolve()
    return normal(archive_stem(re.sub(r"\.git$", "", (path.parent if path.name == ".git" else path).name, flags=re.I)))


@contextmanager
def open_submission(source: str, selection: Selection | None = None, name: str | None = None) -> Iterator[Opened]:
    """Open a submission, or raise `InputError` with the reason why it cannot be audited."""
    name, selection = name or name_of(source), selection or Selection()
    with ExitStack() as stack:
        try:
            scratch, tally = stack.enter_context(scratch_folder()), Tally(name)
            root, kind = _locate(source, scratch, tally)
            layout = layout_of(root)
            if layout is None and selection.before and (root / ".git").is_file():
                raise InputError(
                    f"{name}: `.git` 파일이 가리키는 원래 저장소를 읽을 수 없어 마감 전의 커밋을 고르지 못한다. "
                    "연결된 작업 트리나 서브모듈 대신 저장소 전체를 받아야 한다."
                )
            bare = layout is not None and layout.common == root
            uploaded = read_folder(root, name) if kind == "zip" and layout and not bare else None
            try:
                repository = stack.enter_context(closing(Repository(layout, scratch / "git", name))) if layout else None
                if repository and uploaded and _is_ahead(uploaded, root, repository):
                    selection = replace(selection, before=None, working_files=True)
                files, history, facts = _read(None if bare else root, repository, selection, name)
            except InputError:
                if not uploaded or selection.before:
                    raise
                files, history, facts = _read(root, None, selection, name)  # the upload is whole without its history
            files = replace(files, blobs={path: blob for path, blob in files.blobs.items() if not is_ours(path)})
            files = with_archives_opened(files, scratch, name)
        except OSError as error:
            if is_full(error):
                raise InputError(f"{name}: {no_room().reason} {no_room().remedy}") from error
            raise InputError(f"{error.filename or source}: 읽을 수 없다 ({error.strerror}).") from error
        if not files and not files.unopened:
            raise InputError(f"{name}: 감사할 파일이 하나도 없는 빈 제출물이다.")
        files = replace(files, left_out=(*files.left_out, *tally.left_out))
        facts["kind"] = kind or ("folder" if layout is None else "bare" if bare else "checkout")
        facts |= {"file_count": len(files), "commit_count": len(history.commits), "unreadable": list(files.unreadable)}
        yield Opened(Submission(fingerprint=files.fingerprint, **facts), files, history)


def _locate(source: str, scratch: Path, tally: Tally) -> tuple[Path, str | None]:
    """Return the submission's root on disk, and its kind unless the root itself tells. Every archive is a `zip`."""
    if is_url(source):
        clone(source, scratch / "clone")
        return scratch / "clone", "url"
    path = Path(source).resolve()
    if not path.exists():
        raise InputError(f"{source}: 그런 파일이나 폴더가 없다.")
    if not path.is_dir():
        if not is_archive_file(path):
            raise InputError(f"{source}: 폴더, git 저장소, 압축 파일(zip, tar, 7z), git 주소만 감사할 수 있다.")
        return _unpacked([path], [], scratch, tally), "zip"
    # A learning platform wraps each upload in a folder of its own.
    children = sorted(child for child in path.iterdir() if child.name not in LITTER and not child.is_symlink())
    if len(children) == 1 and is_git_dir(children[0] / ".git"):
        return children[0], None
    archives = [child for child in children if can_open(child.name)]
    if archives and not any(child.is_dir() or language_of(child.name) for child in children):
        return _unpacked(archives, [child for child in children if child not in archives], scratch, tally), "zip"
    return path, None


def _unpacked(archives: list[Path], beside: list[Path], scratch: Path, tally: Tally) -> Path:
    """Return an archive's content, with whatever was uploaded beside it. Of several archives each gets a folder."""
    root = scratch / "zip"
    root.mkdir()
    for archive in archives:
        extract(archive, root if len(archives) == 1 else root / archive_stem(archive.name).strip("."), tally)
    inner = [child for child in root.iterdir() if child.name not in LITTER]
    root = inner[0] if len(inner) == 1 and inner[0].is_dir() and inner[0].name != ".git" else root
    for upload in beside:
        if upload.is_file() and not os.path.lexists(root / upload.name):
            tally.add(upload.name, upload.stat().st_size)
            shutil.copyfile(upload, root / upload.name)
    return root


def _is_ahead(uploaded: Snapshot, root: Path, repository: Repository) -> bool:
    """Tell whether an upload's files are other than its last commit. Then they are what was handed in."""
    head = repository.head()
    if head is None:
        return False
    committed = repository.snapshot(head)
    ignored_by_git = any(could_be_program(path) and path not in committed for path in uploaded)
    return ignored_by_git or bool(repository.changed_files(committed, root))


def _read(
    work_tree: Path | None, repository: Repository | None, selection: Selection, name: str
) -> tuple[Snapshot, GitHistory, dict[str, Any]]:
    head = repository.head() if repository else None
    facts: dict[str, Any] = {"name": name, "audited": "files"}
    if repository is None or head is None:
        files = read_folder(work_tree, name, selection.skip) if work_tree else Snapshot({})
        return files, GitHistory(), facts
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
    return files, GitHistory(repository, commit, head), facts
