"""Absent or held. A zero needs a submission in which nothing was left unopened, untried or on another branch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from auditor.discovery.candidates import Candidate, Profile, could_be_work, home_of, is_ignored
from auditor.intake.archive import is_archive_in, why_unopened
from auditor.intake.snapshot import Snapshot
from auditor.intake.submission import Opened
from auditor.runtimes.languages import could_be_program, language_of, runtime_of, sources_of
from reference_impls.common.errors import InputError
from reference_impls.common.text import quote
from rules.handout import Handout
from rules.lab import NotChecked
from rules.source.project import Project

_MOST_NAMED = 3
_REMEDY = (
    "이 과제의 제출물이면 채점 데스크나 `--entry` 옵션으로 지정하거나, 읽을 수 있는 꼴로 다시 받아 감사한다. "
    "아니라면 조교가 채점 데스크에서 점수를 정한다."
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_ONLY_A_POINTER = "내용 대신 Git LFS 포인터만 들어 있다."


@dataclass(frozen=True)
class Absence:
    """`ranked` holds every assignment's candidates, and `project.entries` the programs that were chosen."""

    opened: Opened
    project: Project
    profiles: Sequence[Profile]
    ranked: Mapping[str, Sequence[Candidate]]
    handout: Handout
    foreign: bool = False  # see `is_foreign`

    def doubt(self, assignment_id: str, optional: bool = False) -> NotChecked | None:
        """Return why an assignment with no program, or only the handout, is held, or None if it is certainly absent.

        An optional assignment may never have been set, so only a file that is named for it holds it.
        """
        [profile] = (profile for profile in self.profiles if profile.assignment.id == assignment_id)
        leads = {
            path: cause
            for path, cause in self._leads(assignment_id)
            if self.foreign or profile.path_score(path) or not (optional or self._belongs_elsewhere(path, profile))
        }
        if not leads:
            return None
        named = [f"{quote(path)}: {cause}" for path, cause in list(leads.items())[:_MOST_NAMED]]
        if len(leads) > _MOST_NAMED:
            named.append(f"그 밖에 {len(leads) - _MOST_NAMED:,}개가 더 있다.")
        opening = "이 과제의 프로그램을 찾지 못했지만, 확인하지 못한 것이 있어 미제출로 보지 않았다."
        if self.foreign:
            opening = "이 과목의 과제로 알아볼 수 있는 프로그램이 없어, 실행하지도 채점하지도 않았다."
        return NotChecked(" ".join([opening, *named]), _REMEDY)

    def _leads(self, assignment_id: str) -> Iterator[tuple[str, str]]:
        """Yield each path at which work may lie, with the reason why it was not graded."""
        files = self.opened.files
        entries = (entry for name, entry in self.project.entries.items() if name != assignment_id)
        graded = {path for entry in entries for path in sources_of(self.project, entry)}
        yield from files.unopened.items()
        for path in filter(could_be_work, files.unreadable):
            yield path, "저장소에서 내용을 읽을 수 없다."
        for path in files:
            is_open = path not in graded and self._may_be_work(path) and not self._is_given(path)
            if is_open and (cause := _why_not_graded(files, path)):
                yield path, cause
        for path in filter(could_be_work, self.opened.record.uncommitted):
            if path not in files:
                yield path, "커밋하지 않은 파일이다."
            elif path not in graded and self._is_given(path):
                yield path, "고친 내용을 커밋하지 않았다."
        try:
            branches = self.opened.history.other_branches()
        except InputError as error:
            yield ".git", f"다른 브랜치를 읽지 못했다. {error}"
            return
        for branch, tree in branches.items():
            for path in filter(could_be_work, tree):
                if path not in files or (path not in graded and tree.blobs[path].id != files.blobs[path].id):
                    yield path, f"다른 브랜치({quote(branch)})에 있다."

    def _is_given(self, path: str) -> bool:
        """Tell whether a file is the staff's own, unchanged."""
        beside = (data for profile in self.profiles for data in profile.assignment.staff.beside.values())
        return self.handout.is_untouched(path) or self.opened.files[path] in beside

    def _may_be_work(self, path: str) -> bool:
        """Beside the names of programs, an archive under any name counts, and so does a program without its suffix."""
        if could_be_work(path) or is_ignored(path):
            return could_be_work(path)
        lost_its_suffix = not PurePosixPath(path).suffix and any(profile.names(path) for profile in self.profiles)
        return lost_its_suffix or is_archive_in(self.opened.files, path)

    def _belongs_elsewhere(self, path: str, profile: Profile) -> bool:
        """Tell whether a path is another assignment's by its name, its content or its folder."""
        entries = self.project.entries
        for other in self.profiles:
            name = other.assignment.id
            if other is profile:
                continue
            if other.path_score(path) or any(found.likely and found.path == path for found in self.ranked[name]):
                return True
            # The only program's folder may be the whole submission's, so it claims nothing.
            home = home_of(name, entries) if name in entries and len(entries) > 1 else None
            if home and path.startswith(f"{home}/"):
                return True
        return False


def is_foreign(paths: Iterable[str], ranked: Mapping[str, Sequence[Candidate]]) -> bool:
    """Tell whether a submission has code, and none that is plainly for this course. Nothing of it is run or graded."""
    recognised = any(candidate.recognised for candidates in ranked.values() for candidate in candidates)
    return not recognised and any(map(could_be_program, paths))


def require_content(project: Project, entry: str) -> None:
    """Raise `NotChecked` if a file of the program is only a pointer to its content."""
    for path in sources_of(project, entry):
        if project.files[path].startswith(_LFS_POINTER):
            raise NotChecked(f"{quote(path)}: {_ONLY_A_POINTER}", _REMEDY)


def _why_not_graded(files: Snapshot, path: str) -> str | None:
    """Return None for a file that holds no work."""
    data = files[path]
    if not data.strip():
        return None
    if data.startswith(_LFS_POINTER):
        return _ONLY_A_POINTER
    if is_archive_in(files, path):
        return why_unopened(path, data)
    if runtime_of(path):
        return "어느 과제의 프로그램인지 가리지 못한 소스 파일이다."
    if language_of(PurePosixPath(path).stem):
        return "소스 파일 이름 뒤에 다른 확장자가 붙어 있다."
    return "자동으로 실행할 수 없는 형식이다."
