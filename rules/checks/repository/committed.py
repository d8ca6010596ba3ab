"""Files that do not belong in a repository: litter, executables and raw data."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from reference_impls.common.text import quote
from rules.finding import Finding, Place, Severity
from rules.rule import Rule
from rules.source.file_names import looks_like_output
from rules.source.project import VENV_FOLDERS, Project
from rules.source.walks import grouped

_HEAD = 4096
_MOST_PLACES = 50


@runtime_checkable
class _Peekable(Protocol):
    """Files that need not be read whole."""

    def peek(self, path: str, count: int) -> tuple[int, bytes]:
        """A file's size and its first bytes."""


class _Item(NamedTuple):
    path: str
    size: int
    head: bytes


def _inventory(project: Project) -> list[_Item]:
    """The files in focus that are not litter, which is reported as that alone. Use it through `project.derived`."""
    files, paths = project.files, [path for path in project.focused if not _litter(project, path)]
    if isinstance(files, _Peekable):
        return [_Item(path, *files.peek(path, _HEAD)) for path in paths]
    return [_Item(path, len(data := files[path]), data[:_HEAD]) for path in paths]


def _gathered(
    project: Project,
    rule: Rule,
    severity: Severity,
    title: str,
    groups: Mapping[str, Sequence[Place]],
    detail: str = "",
) -> Iterator[Finding]:
    """An audit gets one finding for all groups. The hook gets one a group, so that each can be silenced alone.

    `title` takes the number of files. A group is a file or a folder.
    """
    parts = [list(groups)] if project.focus is None and groups else [[name] for name in groups]
    for names in parts:
        first, *others = (place for name in names for place in groups[name])
        shown = ", ".join(f"{quote(name)} ({groups[name][0].note})" for name in names[:5])
        if len(names) > 5:
            shown += f" 외 {len(names) - 5}곳"
        yield rule.finding(
            first,
            title=title.format(count=len(others) + 1),
            severity=severity,
            detail=f"{shown}. {detail}".rstrip(),
            related=tuple(others[:_MOST_PLACES]),
        )


JUNK = Rule(
    id="committed-junk",
    name="커밋된 부산물",
    why="편집기와 운영체제가 만든 파일은 과제와 상관없이 바뀌어 변경 내역을 흐리고, 개인 컴퓨터의 경로를 담기도 한다.",
    remedy="`git rm -r --cached`로 추적을 멈추고 `.gitignore`에 적는다.",
    theme="hygiene",
    minutes=3,
    blocks_from=None,
    firing=(
        {".idea/workspace.xml": "<project/>"},
        {"hw1/.DS_Store": b"\0\0\0\1Bud1"},
        {"venv/pyvenv.cfg": "home = /usr/bin"},
    ),
    silent=({".gitignore": ".idea/", ".vscode/launch.json": "{}", "my.idea/plan.md": "계획"},),
)


# The first group is the file, or the folder that is litter as a whole. Shared settings such as .vscode are not.
_KINDS = {
    "편집기의 작업 상태": r"(?:\.idea|\.vs|xcuserdata)/|[^/]*(?:\.iml|\.suo|~)$|(?:\.[^/]*\.sw[op]|~\$[^/]*)$",
    "노트북의 자동 저장본": r"\.ipynb_checkpoints/",
    "운영체제가 만든 파일": r"__MACOSX/|(?:\.DS_Store|[Tt]humbs\.db|[Dd]esktop\.ini|\._[^/]*|Icon\r)$",
    "자동으로 만들어지는 캐시": r"(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|CMakeFiles)/|[^/]*\.py[co]$",
    "설치된 패키지": r"(?:node_modules|site-packages)/",
}
_LITTER = re.compile("(?:^|/)(?:" + "|".join(f"({pattern})" for pattern in _KINDS.values()) + ")")


@JUNK.checks
def check_junk(project: Project) -> Iterator[Finding]:
    """What editors, operating systems and interpreters leave behind."""
    groups: dict[str, list[Place]] = {}
    for path in project.focused:
        if found := _litter(project, path):
            groups.setdefault(found[0], []).append(Place(path, note=found[1]))
    return _gathered(project, JUNK, "minor", "편집기나 운영체제 등이 만든 파일 {count}개가 커밋되어 있다", groups)


def _litter(project: Project, path: str) -> tuple[str, str] | None:
    """The file or folder to remove, and what it is."""
    if environment := next((folder for folder in project.derived(_environments) if path.startswith(folder)), None):
        return environment, "가상 환경"
    match = _LITTER.search(path)
    return (path[: match.end()], list(_KINDS)[(match.lastindex or 1) - 1]) if match else None


def _environments(project: Project) -> list[str]:
    """The folders of virtual environments. Of one that was made beside the student's code, only its own parts."""
    found = []
    for home in (path.removesuffix("pyvenv.cfg") for path in project.files if path.endswith("/pyvenv.cfg")):
        if any(source.startswith(home) for source in project.sources):
            parts = {path.removeprefix(home).partition("/")[0] for path in project.files if path.startswith(home)}
            found += [f"{home}{part}/" for part in sorted(parts) if part.lower() in VENV_FOLDERS]
        else:
            found.append(home)
    return found


BINARY = Rule(
    id="committed-binary",
    name="커밋된 실행 파일",
    why="실행 파일은 내용을 검토할 수 없고 어느 소스에서 나왔는지도 알 수 없다. 한번 커밋하면 지워도 이력에 남는다.",
    remedy="`git rm --cached`로 추적을 멈추고 `.gitignore`에 적는다. 받은 채점 도구라면 받는 곳을 README에 적는다. "
    "과제가 실행 파일을 요구했다면 그대로 둔다.",
    theme="hygiene",
    minutes=3,
    blocks_from=None,
    firing=({"bin/solver": b"\x7fELF\x02\x01\x01"}, {"checker.exe": b"MZ".ljust(60, b"\0") + b"\x40\0\0\0PE\0\0"}),
    silent=({"report.pdf": b"%PDF-1.7"}, {"notes.exe": "MZ is the start of this text."}),
)


_MACH_O = (b"\xfe\xed\xfa\xce", b"\xfe\xed\xfa\xcf", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe")
_FIRST_CLASS_VERSION = 45  # a universal Mach-O file has the same magic, then its small count of architectures


@BINARY.checks
def check_binaries(project: Project) -> Iterator[Finding]:
    """Executables in the repository, known by their content."""
    kinds = ((item.path, _kind(item)) for item in project.derived(_inventory))
    groups = {path: [Place(path, note=kind)] for path, kind in kinds if kind}
    return _gathered(project, BINARY, "minor", "실행 파일 {count}개가 커밋되어 있다", groups)


def _kind(item: _Item) -> str | None:
    head = item.head
    if head.startswith(b"MZ") and head.startswith(b"PE\0\0", int.from_bytes(head[60:64], "little")):
        return "Windows 실행 파일"
    if head.startswith(b"\x7fELF"):
        return "Linux 실행 파일"
    if head.startswith(b"\xca\xfe\xba\xbe"):
        return "Java 클래스 파일" if int.from_bytes(head[4:8]) >= _FIRST_CLASS_VERSION else "macOS 실행 파일"
    if head.startswith(b"PK") and item.path.endswith(".jar") and not item.path.endswith("-wrapper.jar"):
        return "Java 실행 파일"
    return "macOS 실행 파일" if head.startswith(_MACH_O) else None


_LARGE = bytes(3 * 2**20)

DATASET = Rule(
    id="committed-dataset",
    name="커밋된 원본 데이터",
    why="큰 데이터는 저장소를 받는 모든 사람이 함께 내려받아야 하고, 지워도 이력에 남는다. "
    "재배포를 금지하는 데이터도 있다.",
    remedy="데이터는 `.gitignore`에 적고, 받는 곳과 놓을 위치를 README에 적는다.",
    theme="hygiene",
    minutes=5,
    blocks_from=None,
    firing=({"data/ratings.npy": _LARGE},),
    silent=({"data/sample.txt": b"1\t20\t5\n" * 100}, {"predictions.npy": _LARGE}),
)


_LEAST_FOLDER = 2 * 2**20
_LEAST_FILE = 100 * 2**10
_PACKED = (".npy", ".npz", ".parquet", ".feather", ".arff", ".mat", ".jsonl", ".xlsx", ".sqlite")
_ARCHIVES = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z")


@DATASET.checks
def check_datasets(project: Project) -> Iterator[Finding]:
    """Megabytes of raw data in the repository."""
    raw = (item for item in project.derived(_inventory) if item.size >= _LEAST_FILE and _is_raw_data(item))
    folders = grouped(raw, lambda item: posixpath.dirname(item.path) + "/")
    large = {folder: items for folder, items in folders.items() if sum(i.size for i in items) >= _LEAST_FOLDER}
    groups = {folder: [Place(i.path, note="원본 데이터") for i in items] for folder, items in large.items()}
    total = sum(item.size for items in large.values() for item in items) / 2**20
    title = "큰 원본 데이터 파일 {count}개가 커밋되어 있다"
    return _gathered(project, DATASET, "note", title, groups, f"모두 합해 {total:.1f} MiB다.")


def _is_raw_data(item: _Item) -> bool:
    name = item.path.lower()
    if looks_like_output(name):
        return False
    if name.endswith(_PACKED) or (name.endswith(_ARCHIVES) and "data" in name):
        return True
    rows = item.head.splitlines()[1:-1]
    if b"\0" in item.head or not rows:
        return False
    return name.endswith((".csv", ".tsv")) or all(re.fullmatch(rb"[\d\s.,;:|eE+-]*", row) for row in rows)
