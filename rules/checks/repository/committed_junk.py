"""What editors, operating systems and interpreters leave behind."""

import re
from collections.abc import Iterator

from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.inventory import gathered
from rules.source.project import VENV_FOLDERS, Project

RULE = Rule(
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


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    groups: dict[str, list[Place]] = {}
    for path in project.focused:
        if found := litter(project, path):
            groups.setdefault(found[0], []).append(Place(path, note=found[1]))
    return gathered(project, RULE.id, "minor", "편집기나 운영체제 등이 만든 파일 {count}개가 커밋되어 있다", groups)


def litter(project: Project, path: str) -> tuple[str, str] | None:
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
