"""A path that works only on its author's machine, or only in a fixed folder."""

import ast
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
from rules.source.roles import is_graded
from rules.source.scopes import position
from rules.source.syntax import literal

RULE = Rule(
    id="hardcoded-path",
    name="고정된 경로",
    why="폴더를 코드에 고정하면, 파일을 다른 곳에 둔 사람은 안내대로 실행해도 파일을 찾지 못한다.",
    remedy="명령행으로 받은 경로를 그대로 쓴다. 출력 폴더가 필요하면 `os.makedirs(..., exist_ok=True)`로 만든다.",
    theme="portability",
    minutes=5,
    blocks_from="major",
    explains=("run-failure", "edge-crash", "option-crash"),
    reads_tooling=False,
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
        from pathlib import Path

        FOLDER = Path() / "figures" / "first"
        open(FOLDER / "note.txt", "w").close()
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
# Colab and Kaggle give these folders to every notebook that they run.
_HOSTED = ("/content/", "/kaggle/")
_LOOKS_FIRST = r"(?i)exists|is_?dir|is_?file|colab|kaggle|platform|os\.name|environ|getenv|hostname"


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
    is_relative = folder != "." and not start.startswith("/") and "://" not in start
    if access.mode == "look" or not is_relative or not is_graded(project, access.module.path):
        return None
    if access.mode != "r" and {"mkdir", "makedirs"} & access.module.mentions:
        return None
    if not options_behind(project, access.module, access.path, string_parts):
        return None
    is_here = access.mode == "r" and _is_committed(project, access.module, folder)
    return None if is_here and not _is_whole_name(project, access) else folder


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    paths = sorted((*accesses(project, module), *other_paths(project, module)), key=lambda one: position(one.call))
    folders = {access: folder for access in paths if (folder := _folder(project, access))}
    if absolute := {access: folder for access, folder in folders.items() if re.match(_ABSOLUTE, folder + "/")}:
        yield _absolute(project, module, absolute)
    if prefixed := {access: folder for access, folder in folders.items() if access not in absolute}:
        yield _prefixed(project, module, prefixed)


def _prefixed(project: Project, module: Module, folders: dict[Access, str]) -> NodeFinding:
    if all(_is_committed(project, module, folder) for folder in folders.values()):
        is_read = any(access.mode in ("r", "?") for access in folders)
        failure = (
            "그 밖에 있는 파일을 주면 열지 못한다" if is_read else "그것이 없는 곳에서 실행하면 파일을 쓰지 못한다"
        )
        effect = f"이 폴더는 저장소에 있지만, {failure}."
    else:
        effect = "이 폴더가 없는 곳에서 실행하거나 다른 위치의 파일을 주면 실패한다."
    first, *others = folders
    return NodeFinding(
        first.call,
        key="folder",
        title="명령행으로 받은 파일 이름 앞에 고정된 폴더를 붙인다",
        severity="minor",
        note="고정된 경로",
        detail=f"코드에 적힌 폴더: {_listed(folders)}. {effect}",
        related=[module.place(other.call, "여기도 고정된 경로다") for other in others],
    )


def _absolute(project: Project, module: Module, folders: dict[Access, str]) -> NodeFinding:
    """The path that is reported is the first that is sure to be used, and to fail on another computer."""
    in_notebook = module.kind == "notebook"
    hosted = {access for access, folder in folders.items() if in_notebook and f"{folder}/".startswith(_HOSTED)}
    guarded = {access for access in folders if _is_guarded(module, access.call)}
    first, *others = sorted(folders, key=lambda access: (access in hosted, access in guarded))
    title, effect = "특정 컴퓨터의 절대 경로에 의존한다", "이 폴더가 없는 컴퓨터에서는 파일을 열지 못한다."
    if first in hosted:
        title, effect = "Colab이나 Kaggle의 경로에 의존한다", "그 서비스 밖에서 실행하려면 경로를 고쳐야 한다."
    if copy := _committed_copy(project, module, first):
        remedy = f"같은 이름의 파일이 저장소에 있으므로 상대 경로 {quote(copy)}처럼 적는다."
    elif in_notebook:
        remedy = "노트북이 있는 폴더에서 시작하는 상대 경로를 쓴다. 바꿔야 하는 경로는 첫 셀의 변수 하나에 모은다."
    else:
        remedy = "스크립트가 있는 폴더에서 시작하는 상대 경로를 쓰거나, 경로를 명령행 인자로 받는다."
    return NodeFinding(
        first.call,
        key="absolute",
        title=title,
        severity="note" if first in hosted else "major",
        basis="suspected" if first in guarded and first not in hosted else "read",
        note="고정된 경로",
        detail=f"코드에 적힌 폴더: {_listed(folders)}. {effect}",
        remedy=remedy,
        related=[module.place(other.call, "여기도 고정된 경로다") for other in others],
    )


def _listed(folders: dict[Access, str]) -> str:
    return ", ".join(map(quote, dict.fromkeys(folders.values())))


def _is_guarded(module: Module, call: ast.Call) -> bool:
    """Whether the code first looks where it is running, or is ready for the path to be missing."""
    tests = map(module.source, module.conditions(call))
    return module.expects_failure(call) or any(re.search(_LOOKS_FIRST, test) for test in tests)


def _committed_copy(project: Project, module: Module, access: Access) -> str | None:
    """The way from the module's folder to the one committed file that has the name which is read."""
    name = fixed_start(project, module, access.path).replace("\\", "/").rpartition("/")[2]
    copies = [path for path in project.files if posixpath.basename(path) == name] if access.mode == "r" else []
    return posixpath.relpath(f"/{copies[0]}", f"/{posixpath.dirname(module.path)}") if len(copies) == 1 else None
