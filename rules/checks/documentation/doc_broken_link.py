"""A link or an image points at the writer's own drive, or at a file that is not in the repository."""

import posixpath
import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.document import Document, Link, clean
from rules.documents.library import library
from rules.finding import Finding, Skip
from rules.rule import Rule
from rules.source.imports import folders_above
from rules.source.project import Project

RULE = Rule(
    id="doc-broken-link",
    name="깨진 링크와 그림",
    why="내 컴퓨터의 경로나 커밋하지 않은 파일을 가리키는 그림과 링크는 작성한 사람에게만 보인다.",
    remedy="파일을 저장소에 커밋하고, 문서가 있는 폴더에서 시작하는 상대 경로로 가리킨다. 대소문자도 맞춘다.",
    theme="docs",
    minutes=5,
    blocks_from=None,
    firing=(
        {"README.md": r"![결과](C:\Users\me\Desktop\result.png)"},
        {"README.md": "![결과](/Users/me/Library/Application Support/editor/result.png)"},
        {"README.md": '<img src="images/Result.png">', "images/result.png": b"\x89PNG"},
    ),
    silent=(
        {"docs/report.md": "![결과](../images/final%20run.png) [폴더](../images)", "images/final run.png": b"\x89PNG"},
        {"README.md": "[문서](https://example.org/a.png), [위로](#top), [이슈](../../issues), f[i](x)"},
        {"README.md": "Python은 `C:\\Python311`에 설치한다.\n\n```\n![예시](missing.png)\n```"},
    ),
)


_LOCAL = r"(?i)file:|[a-z]:(?:[\\/]|%5c)|~/|/(?:users|home|volumes|var/folders|private|mnt|tmp)/"
_ELSEWHERE = r"(?i)[a-z][a-z0-9+.-]*:|//|www\.|[\w.-]+\.(?:com|org|net|io|edu|kr)(?:/|$)|.*[{}$@]"
_LIKE_A_PATH = r"\.\.?/|.*\.[A-Za-z]\w{1,4}$"
_BUILT_PAGE = (".html", ".htm")


@RULE.checks
def check(project: Project) -> Iterator[Finding | Skip]:
    """Also lists, for all the rules on documents, those that could not be read."""
    yield from library(project).skips()
    for report in library(project).checked:
        missing = [link for link in report.links if not _resolves(project, report, link.target)]
        if local := [link for link in missing if re.match(_LOCAL, link.target)]:
            yield _finding(project, report, local, "local", "작성한 컴퓨터 안의 경로를 가리킨다")
        if absent := [link for link in missing if link not in local and _is_a_file_here(report, link.target)]:
            yield _finding(project, report, absent, "missing", "저장소에 없는 파일을 가리킨다")


def _present(project: Project) -> set[str]:
    files = [*project.files, *getattr(project.files, "unreadable", ())]
    return {".", *files, *(folder for path in files for folder in folders_above(path))}


def _joined(report: Document, target: str) -> str:
    folder = "" if target.startswith("/") else posixpath.dirname(report.path)
    from urllib.parse import unquote

    return posixpath.normpath(posixpath.join(folder, clean(unquote(target)).replace("\\", "/").lstrip("/")))


def _bare(target: str) -> str:
    return re.split("[#?]", target)[0]


def _resolves(project: Project, report: Document, target: str) -> bool:
    return any(_joined(report, spelling) in project.derived(_present) for spelling in (target, _bare(target)))


def _is_a_file_here(report: Document, target: str) -> bool:
    """Not a web address, a page of the hosting site, or `a[i](x)` in a formula."""
    if re.match(_ELSEWHERE, target) or _bare(target).endswith(_BUILT_PAGE):
        return False
    return bool(re.match(_LIKE_A_PATH, _bare(target))) and not _joined(report, target).startswith("..")


def _finding(project: Project, report: Document, links: list[Link], key: str, fault: str) -> Finding:
    first, *others = links
    are_images = all(link.image for link in links)
    what, effect = ("그림", "그림이 보이지") if are_images else ("링크", "링크가 열리지")
    detail = f"다른 사람이 이 문서를 열면 {effect} 않는다."
    detail += f" {'첫 ' if others else ''}대상: {quote(first.target)}."
    copy = next((other.path for other in library(project).checked if other.copy_of == report.path), None)
    if copy:
        detail += f" 같은 내용의 PDF({quote(copy)})가 함께 있으며, 이 지적은 그 PDF에는 해당하지 않는다."
    return RULE.finding(
        report.place(first.line),
        key=key,
        title=f"문서의 {what} {len(links)}개가 {fault}",
        severity="minor",
        scope="hygiene" if copy or not are_images else "required",
        detail=detail,
        related=tuple(report.place(link.line) for link in others),
    )
