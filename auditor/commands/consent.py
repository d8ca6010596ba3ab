"""Asks a student, once for each folder, whether their own program may run where the machine has no sandbox."""

import sys
from pathlib import Path

import platformdirs

from auditor.cache.storage import digest
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.text import printable
from rules.lab import NotChecked

_QUESTION = (
    "이 컴퓨터에는 프로그램을 격리할 샌드박스가 없다. 검사하려면 {folder} 폴더의 프로그램과, 원인을 찾으려고 "
    "조금씩 고친 사본을 내 계정의 권한으로 여러 번 실행해야 한다. 그 코드는 이 컴퓨터의 파일을 읽고 지울 수 있다.\n"
    "직접 쓴 코드라면 y를 입력한다. 이 폴더에는 다시 묻지 않는다. [y/N] "
)


def may_run_uncontained(folder: Path) -> bool:
    """Say whether the user has agreed, now or earlier. Only a person at a terminal is asked."""
    try:
        choose_sandbox()
    except NotChecked:
        return folder.is_dir() and _agreed(folder.resolve())
    return False


def _agreed(folder: Path) -> bool:
    note = platformdirs.user_state_path("auditor") / "consent" / digest(str(folder))
    if not note.exists() and sys.stdin.isatty():
        print(_QUESTION.format(folder=printable(str(folder))), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"{folder}\n", encoding="utf-8")
    return note.exists()
