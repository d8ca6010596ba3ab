"""Packaging declares an entry point in a module that is not in the repository."""

import posixpath
import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.coverage import inside
from rules.documents.dependencies import MANIFEST
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.packaging import declarations, packaging_files, text_of
from rules.source.project import Project

_SETUP = "from setuptools import setup\nsetup(entry_points={'console_scripts': ['rank = ranker.cli:main']})\n"

RULE = Rule(
    id="foreign-entry-point",
    name="저장소에 없는 진입점",
    why="없는 모듈을 가리키는 진입점은 동작하지 않는다. "
    "다른 프로젝트에서 가져온 설정일 수 있으므로 사실만 알리고 감점하지 않는다.",
    remedy="진입점을 지우거나 실제 모듈로 고친다. 참고한 프로젝트가 있다면 README에 출처를 밝힌다.",
    theme="copying",
    minutes=3,
    blocks_from=None,
    firing=(
        {"setup.py": _SETUP, "main.py": "print(1)"},
        {"pyproject.toml": '[project.scripts]\nrank = "ranker.cli:main"', "main.py": "print(1)"},
    ),
    silent=(
        {"setup.py": _SETUP, "src/ranker/cli.py": "def main(): ..."},
        {"setup.py": _SETUP, "requirements.txt": "ranker==1.2"},
    ),
)


_TARGET = r"(?m)(?:^|=)\s*([A-Za-z_]\w*)[\w.]*:[\w.]+\s*(?:\[.*\])?\s*$"


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for path in filter(project.in_focus, packaging_files(project)):
        for declared in declarations(project, path):
            if declared.field != "entry_points":
                continue
            for top in re.findall(_TARGET, declared.text):
                if not _is_here(project, path, top) and not _is_provided(project, path, top):
                    yield RULE.finding(
                        Place(path, declared.place.line, "이 저장소에 없는 모듈"),
                        key=top,
                        title=f"패키지 설정이 저장소에 없는 {quote(top)} 모듈을 진입점으로 가리킨다",
                        severity="minor",
                        detail="패키지를 설치해도 이 진입점은 동작하지 않는다. "
                        "다른 프로젝트의 설정을 가져오거나 모듈 이름을 "
                        "바꾼 뒤에 남는 흔적이다. 이것만으로 코드의 출처를 판단할 수는 없으며, 감점하지 않는다.",
                    )


def _is_here(project: Project, path: str, top: str) -> bool:
    paths = (other for other in project.files if inside(other, posixpath.dirname(path)))
    return any(part.partition(".")[0] == top for other in paths for part in other.split("/"))


def _is_provided(project: Project, path: str, top: str) -> bool:
    """Whether it is a dependency, an extension that is built, or a folder mapped to this name."""
    beside = (p for p in project.files if posixpath.dirname(p) == posixpath.dirname(path) and MANIFEST.search(p))
    pattern = (
        rf"(?im)(?:^\s*|[\[,(]\s*['\"]|^\s*['\"]){top}(?:\s*$|\s*[<>~!]=|==|[\w.]*['\"])|\{{\s*['\"]{top}['\"]\s*:"
    )
    return any(re.search(pattern, text_of(project, other)) for other in beside)
