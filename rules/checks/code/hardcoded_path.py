"""A path that works only on its author's machine, or only in a fixed folder."""

import posixpath
import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.files import Access, accesses, fixed_start, other_paths, string_parts
from rules.source.module import Module
from rules.source.origins import options_behind, origins
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_graded, is_tooling
from rules.source.scopes import position
from rules.source.syntax import literal
from rules.source.usage import Usage

RULE = Rule(
    id="hardcoded-path",
    name="고정된 경로",
    why="코드에 적힌 폴더는 작성한 컴퓨터에만 있다. 다른 사람이 안내대로 실행하면 파일을 찾지 못한다.",
    remedy="명령행으로 받은 경로를 그대로 쓴다. 출력 폴더가 필요하면 `os.makedirs(..., exist_ok=True)`로 만든다.",
    theme="portability",
    minutes=5,
    firing=(
        """
        import sys

        rows = open("./inputs/" + sys.argv[1]).readlines()
        """,
        """
        import pandas as pd

        FOLDER = "C:/Users/me/homework"
        table = pd.read_csv(f"{FOLDER}/train.csv")
        """,
        """
        import os

        os.chdir("/content/drive/MyDrive/homework")
        """,
    ),
    silent=(
        """
        import sys

        rows = open("./" + sys.argv[1]).readlines()
        """,
        """
        import os
        import sys

        os.makedirs("plots", exist_ok=True)
        open(os.path.join("plots", sys.argv[1]), "w").close()
        """,
        {"main.py": 'import sys\nprint(open("data/%s.txt" % sys.argv[1]).read())', "data/movies.txt": "1 2"},
    ),
)


# Every computer has the system's own folders.
_ABSOLUTE = r"[A-Za-z]:/|~/|/(?!(dev|proc|sys|tmp|etc|usr|var|bin|run|System|Library)/)[^/]+/"


def _is_committed(project: Project, module: Module, folder: str) -> bool:
    bases = (posixpath.dirname(module.path), "")
    folders = tuple(posixpath.normpath(posixpath.join(base, folder)) + "/" for base in bases)
    return any(path.startswith(folders) for path in project.files)


def _is_whole_name(project: Project, access: Access) -> bool:
    """`"data/" + name` takes a file's name from the user. `"data/%s.txt" % name` takes the name of a data set."""
    parts = (value for _, value in origins(project, access.module, access.path, string_parts))
    return not any(re.search(r"(%s|\}|^|_\w*)\.\w+$", text) for part in parts if isinstance(text := literal(part), str))


def _folder(project: Project, access: Access) -> str | None:
    """The fixed folder of a path that is absolute, or that is put in front of the user's own."""
    start = fixed_start(project, access.module, access.path).replace("\\", "/")
    folder = posixpath.normpath(start.rpartition("/")[0])
    if re.match(_ABSOLUTE, start):
        return folder
    if (
        access.mode == "look"
        or folder == "."
        or start.startswith("/")
        or "://" in start
        or not is_graded(project, access.module.path)
    ):
        return None
    if access.mode != "r" and {"mkdir", "makedirs"} & project.derived(Usage).mentions(access.module):
        return None
    if not options_behind(project, access.module, access.path, string_parts):
        return None
    names_data_set = (
        access.mode == "r" and _is_committed(project, access.module, folder) and not _is_whole_name(project, access)
    )
    return None if names_data_set else folder


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    grouped: dict[bool, dict[Access, str]] = {}
    if is_tooling(module.path):
        return
    for access in (*accesses(project, module), *other_paths(project, module)):
        if folder := _folder(project, access):
            grouped.setdefault(bool(re.match(_ABSOLUTE, folder + "/")), {})[access] = folder
    yield from (_finding(module, folders, absolute) for absolute, folders in grouped.items())


def _finding(module: Module, folders: dict[Access, str], absolute: bool) -> NodeFinding:
    first, *others = sorted(folders, key=lambda access: position(access.call))
    names = ", ".join(map(quote, dict.fromkeys(folders[access] for access in (first, *others))))
    if absolute:
        title, detail = "특정 컴퓨터의 절대 경로에 의존한다", "다른 컴퓨터에는 이 폴더가 없어 파일을 열지 못한다."
    else:
        title = "명령행으로 받은 파일 이름 앞에 고정된 폴더를 붙인다"
        detail = "이 폴더가 없는 곳에서 실행하거나 다른 위치의 파일을 주면 실패한다."
    return NodeFinding(
        first.call,
        key="absolute" if absolute else "folder",
        title=title,
        severity="major" if absolute else "minor",
        note="고정된 경로",
        detail=f"코드에 적힌 폴더: {names}. {detail}",
        related=[module.place(other.call, "여기도 고정된 경로다") for other in others],
    )
