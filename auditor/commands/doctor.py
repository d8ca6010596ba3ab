"""What this machine can do, and how to mend what it cannot."""

import argparse
import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from auditor.cache.storage import cache_root
from auditor.runtimes import sanitizers
from auditor.runtimes.eras import OLDEST, PYTHON2, dotted
from auditor.runtimes.index import run_uv
from auditor.runtimes.interpreters import Interpreters
from auditor.runtimes.java import find_jdk
from auditor.runtimes.native import find_compiler
from auditor.runtimes.tools import ToolFailed, run_tool
from auditor.sandbox.choose import CONTAINED, REMEDIES, choose_sandbox, obstacle
from auditor.sandbox.job import Tier
from reference_impls.common.text import printable, quote
from rules.lab import NotChecked

_TIERS: dict[Tier, str] = {
    "bubblewrap": "허용한 파일만 보이고, 네트워크와 다른 프로세스는 보이지 않는다.",
    "landlock": "허용하지 않은 파일의 읽기와 쓰기, 네트워크를 막는다. 파일과 프로세스의 이름은 숨기지 못한다.",
}
_NEEDED_BY = {
    "Python": "Python 제출물",
    "uv": "라이브러리를 쓰는 Python 제출물",
    "C": "C 제출물과 Cython 제출물",
    "C++": "C++ 제출물",
    "Java": "Java 제출물",
}
_LEAST_ROOM = 2 << 30


def configure(parser: argparse.ArgumentParser) -> None:
    """It takes no options."""


def run(args: argparse.Namespace) -> int:
    failed = []
    for name, check in _checks():
        try:
            print(printable(f"[정상] {name}: {check()}"))
        except (NotChecked, ToolFailed, OSError, ImportError) as error:
            unknown = NotChecked(f"확인하지 못했다: {quote(error, 300)}", "캐시 폴더를 확인하고 다시 설치한다.")
            problem = error if isinstance(error, NotChecked) else unknown
            failed.append(name)
            print(printable(f"[문제] {name}: {problem.reason}"))
            if problem.remedy:
                print(f"       고치는 법: {problem.remedy}")
    print(f"\n{' '.join(_verdict(failed))}")
    return 0


def _checks() -> Iterator[tuple[str, Callable[[], str]]]:
    """Each says what it found, or raises `NotChecked`."""
    if sys.platform == "linux":
        yield from ((tier, partial(_tier, tier)) for tier in CONTAINED)
    yield "캐시", _cache
    yield "git", _git
    yield "uv", lambda: run_uv(["--version"]).strip()
    yield "Python", _pythons
    yield "예전 Python", _old_pythons
    yield from ((language.upper(), partial(_compiler, language)) for language in ("c", "c++"))
    yield "새니타이저", _sanitizers
    yield "Java", lambda: str(find_jdk())


def _tier(tier: Tier) -> str:
    if reason := obstacle(tier):
        raise NotChecked(reason, REMEDIES[tier])
    return _TIERS[tier]


def _cache() -> str:
    root, remedy = cache_root(), "`AUDITOR_CACHE` 환경 변수로 여유가 있고 쓸 수 있는 폴더를 지정한다."
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError as error:
        raise NotChecked(f"{quote(root)} 폴더에 쓸 수 없다.", remedy) from error
    free = shutil.disk_usage(root).free
    if free < _LEAST_ROOM:
        raise NotChecked(f"{quote(root)} 폴더의 남은 공간이 {free >> 20:,} MiB뿐이다.", remedy)
    return f"{root} (남은 공간 {free >> 30:,} GiB)"


def _git() -> str:
    if program := shutil.which("git"):
        return run_tool([Path(program).absolute(), "--version"]).strip()
    raise NotChecked("`git` 명령이 없어 저장소와 그 이력을 읽을 수 없다.", "git을 설치한다(`sudo apt install git`).")


def _pythons() -> str:
    interpreters = Interpreters()
    interpreters.newest()
    return ", ".join(interpreters.versions())


def _old_pythons() -> str:
    """uv fetches 3.8 and later; older ones must be installed, or come from conda-forge."""
    interpreters = Interpreters()
    missing = ", ".join(dotted(minor) for minor in (PYTHON2, OLDEST, (3, 7)) if not interpreters.installed(minor))
    if not missing:
        return "2.7, 3.6, 3.7 버전이 모두 있다."
    if importlib.util.find_spec("rattler"):
        return f"{missing} 버전은 필요할 때 py-rattler로 내려받는다."
    raise NotChecked(
        f"{missing} 버전이 없다. 그 시기의 Python 3 제출물은 가장 가까운 버전으로 실행한다.",
        'pyenv로 설치하거나, auditor를 `conda` 추가 기능과 함께 설치한다(`pip install ".[conda]"`).',
    )


def _compiler(language: str) -> str:
    compiler = find_compiler(language)
    return f"{compiler.program} {compiler.version}"


def _sanitizers() -> str:
    """Link an empty program of our own with them."""
    program = find_compiler("c").program
    try:
        run_tool([program, *sanitizers.FLAGS, "empty.c"], files={"empty.c": "int main(void) { return 0; }\n"})
    except ToolFailed as error:
        raise NotChecked(
            "AddressSanitizer와 UndefinedBehaviorSanitizer로 빌드할 수 없다. "
            "C와 C++ 프로그램의 메모리 오류에 줄 번호를 붙이지 못할 뿐, 점수는 달라지지 않는다.",
            "컴파일러의 새니타이저 라이브러리를 설치한다(GCC는 `libasan`과 `libubsan`, Clang은 `compiler-rt`).",
        ) from error
    return "C와 C++ 프로그램의 메모리 오류가 나는 줄을 찾을 수 있다."


def _verdict(failed: list[str]) -> Iterator[str]:
    try:
        tier = choose_sandbox().tier
    except NotChecked as error:
        yield f"제출물을 실행할 수 없다. 정적 검사(`check`, `audit --no-run`)만 된다. {error.remedy}"
        return
    chosen = " `AUDITOR_SANDBOX` 환경 변수로 고른 것이다." if os.environ.get("AUDITOR_SANDBOX") else ""
    yield f"제출물은 {tier} 샌드박스에서 실행한다.{chosen}"
    if held := [_NEEDED_BY[name] for name in failed if name in _NEEDED_BY]:
        yield f"{', '.join(held)}은 실행할 수 없어 감점 없이 보류한다."
