"""Executables in the repository, known by their content."""

from collections.abc import Iterator

from rules.checks.repository.committed_junk import litter
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.inventory import Item, gathered, inventory
from rules.source.project import Project

RULE = Rule(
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


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    kinds = ((item.path, _kind(item)) for item in project.derived(inventory))
    groups = {path: [Place(path, note=kind)] for path, kind in kinds if kind and not litter(project, path)}
    return gathered(project, RULE.id, "minor", "실행 파일 {count}개가 커밋되어 있다", groups)


def _kind(item: Item) -> str | None:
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
