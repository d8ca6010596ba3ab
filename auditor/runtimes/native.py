"""C and C++, with GCC or Clang. Code written for another compiler is met halfway by flags, never by edits."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from auditor.runtimes.builds import PRODUCTS, Build, cached_build, compile_in
from auditor.runtimes.dialects import EMPTY_HEADERS, PRELUDE, VOID_MAIN, own_fault, repeats_error
from auditor.runtimes.runtime import MESSAGE_LENGTH
from auditor.runtimes.sources import UNITS, code_of, includes, locate, native_sources, text_of
from auditor.runtimes.tools import ToolFailed, ask, describe
from auditor.sandbox.job import Sandbox
from auditor.sandbox.workspace import workspace
from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.finding import Place
from rules.lab import Failure, NotChecked

OPTIMISATION = "optimisation"  # its name among an environment's packages
PROGRAM = f"{PRODUCTS}/program"
_COMPILERS = {"c": ("gcc", "clang"), "c++": ("g++", "clang++")}
_STANDARDS = {"c": ("gnu17", "gnu89"), "c++": ("gnu++17", "gnu++11", "gnu++2a")}
_THROWN = re.compile(r"terminate called after throwing an instance of '(.+)'(?:\n\s*what\(\):\s*(.*))?")
_ASSERTION = re.compile(r"^[^:\n]*: ([^:\n]+):(\d{1,9}): .*Assertion (.*) failed", re.MULTILINE)
_MET_HALFWAY = "그대로는 컴파일되지 않아, 소스는 고치지 않고 표준 헤더와 다른 컴파일러의 확장을 보충해 빌드했다"


@dataclass(frozen=True)
class Compiler:
    program: Path
    version: str

    @property
    def readable(self) -> tuple[Path, ...]:
        prefix = self.program.resolve().parents[1]
        return (self.program, *(prefix / name for name in ("bin", "lib", "lib64", "libexec", "include")))


def find_compiler(language: str) -> Compiler:
    for program in (Path(found).absolute() for found in map(shutil.which, _COMPILERS[language]) if found):
        try:
            return Compiler(program, ask(program, "-dumpfullversion", "-dumpversion"))
        except ToolFailed:
            continue
    raise NotChecked(
        f"{language.upper()} 컴파일러(`{_COMPILERS[language][0]}`)가 이 컴퓨터에 없다.",
        "컴파일러를 설치한다(`sudo apt install build-essential`).",
    )


class NativeRuntime:
    def __init__(self, sandbox: Sandbox, language: str, optimised: bool = True) -> None:
        self._sandbox, self._language, self._compiler = sandbox, language, find_compiler(language)
        self._level = "-O2" if optimised else "-O0"
        tools = {self._compiler.program.name: self._compiler.version, OPTIMISATION: self._level}
        self.environment = describe(language, self._compiler.version, tools)
        self.readable = self._compiler.readable
        self.variables: Mapping[str, str] = {}

    def noting(self, files: Files, entry: str) -> "NativeRuntime":
        """Build now, so that the environment's record says what the build needed."""
        notes = list(self._cached(files, entry).notes)
        if self._level == "-O0":
            notes.append("최적화한 빌드는 오류로 끝나, 최적화 없이 빌드했다.")
        self.environment = self.environment.model_copy(update={"notes": notes})
        return self

    def build(self, files: Files, entry: str) -> Files:
        return self._cached(files, entry).products()

    def command(self, root: Path, entry: str) -> tuple[str, ...]:
        return (str(root / PROGRAM),)

    def typed(self, entry: str) -> str:
        return shlex.quote(f"./{posixpath.splitext(posixpath.basename(entry))[0]}")

    def failure(self, stderr: str, root: Path, files: Files) -> Failure | None:
        return native_failure(stderr, files)

    def takes(self, flag: str) -> bool:
        """Say whether the compiler knows an option."""
        try:
            ask(self._compiler.program, flag, "-fsyntax-only", "-x", "c", os.devnull)
        except ToolFailed:
            return False
        return True

    def unoptimised(self, files: Files, changed: Files, entry: str, flags: list[str]) -> tuple[Files, list[str]]:
        """Return the tree and the command that build `changed` quickly, in the dialect that `files` needed."""
        sources = {path: files[path] for path in native_sources(files, entry)}
        needed = set(self._cached(files, entry).notes)
        dialect = [options for options, notes in self._dialects(sources) if needed.issuperset(notes)][-1]
        tree = _as_compiled({path: changed[path] for path in sources})
        return tree, self._command(sources, ["-O0", "-pipe", *dialect, *flags])

    def precompiling(self, header: str) -> tuple[str, ...]:
        """Return the command that precompiles a header for `unoptimised` builds in the usual dialect."""
        return str(self._compiler.program), f"-std={_STANDARDS[self._language][0]}", "-pthread", header

    def _cached(self, files: Files, entry: str) -> Build:
        sources = {path: files[path] for path in native_sources(files, entry)}
        return cached_build([self.environment.fingerprint, entry, PRELUDE], sources, lambda: self._build(sources))

    def _build(self, sources: Files) -> Build:
        logs = []
        with workspace(_as_compiled(sources)) as space:
            attempt = partial(compile_in, self._sandbox, space, readable=self.readable, variables={"LC_ALL": "C"})
            for flags, notes in self._dialects(sources):
                built, log = attempt(self._command(sources, [self._level, *flags]))
                if built and "-Wreturn-type" in log and self._level != "-O0":
                    # Optimised, a function that lacks its `return` runs on into whatever follows it.
                    built, log = attempt(self._command(sources, ["-O0", *flags]))
                    notes = (*notes, "값을 반환하지 않고 끝나는 함수가 있어 최적화 없이 빌드했다.")
                if built and (program := space.changes().get(PROGRAM)):
                    return Build({PROGRAM: program}, notes)
                logs.append(log)
        log = logs[1]  # the first one that had every help
        # An older standard may first stumble over newer code. It excuses the error only if it accepts that code.
        failure = own_fault(log, sources)
        if failure and all(own_fault(other, sources) or repeats_error(other, log) for other in logs[2:]):
            return Build(failure=failure, log=log)
        complaint = next((line for line in log.splitlines() if re.search("error|undefined", line)), log[-200:])
        reason = (
            f"이 컴퓨터의 컴파일러({self._compiler.program.name} {self._compiler.version})로는 빌드되지 않는다. "
            f"컴파일러나 운영체제의 차이일 수 있다: {quote(complaint)}"
        )
        return Build(obstacle=(reason, "조교가 학생이 쓴 컴파일러로 빌드해 확인하고 점수를 정한다."))

    def _dialects(self, sources: Files) -> Iterator[tuple[list[str], tuple[str, ...]]]:
        standards = _STANDARDS[self._language]
        yield [f"-std={standards[0]}"], ()
        helped = ["-fpermissive", "-fms-extensions", "-include", f"{PRODUCTS}/prelude.h"]
        helped += ["-idirafter", f"{PRODUCTS}/headers"]
        if self._language == "c++" and (
            main := re.search(r"\bvoid\s+main\s*\(\s*(int)?", code_of(sources[next(iter(sources))]))
        ):
            helped += ["-Dmain=void_main", *(["-DWITH_ARGUMENTS"] if main[1] else []), f"{PRODUCTS}/main.cpp"]
        for standard in standards:
            yield [f"-std={standard}", *helped], (f"{_MET_HALFWAY}(`-std={standard}`).",)

    def _command(self, sources: Files, flags: list[str]) -> list[str]:
        included = {name: path for source in sources for name, path in includes(sources, source).items() if path}
        folders = {path[: -len(name)] for name, path in included.items() if f"/{path}".endswith(f"/{name}")}
        units = [f"./{path}" for path in sources if path.lower().endswith(UNITS) and path not in included.values()]
        command = [str(self._compiler.program), *flags, *(f"-I./{folder}" for folder in sorted(folders))]
        openmp = ["-fopenmp"] if any(b"omp.h" in data for data in sources.values()) else []
        return [*command, "-fcommon", "-pthread", *openmp, *units, "-o", PROGRAM, "-lm"]


def _as_compiled(sources: Files) -> dict[str, bytes]:
    """The sources in UTF-8, and the headers that stand in for another system's."""
    tree = {path: text_of(data).encode() for path, data in sources.items()}
    for source in sources:
        for name, path in includes(sources, source).items():
            if path and not f"/{path}".endswith(f"/{name}") and ".." not in name.split("/") and name[0] != "/":
                relative = posixpath.relpath(path, posixpath.dirname(spelt := f"{PRODUCTS}/headers/{name}"))
                tree[spelt] = f'#include "{relative}"\n'.encode()
    tree = {f"{PRODUCTS}/headers/{name}": b"" for name in EMPTY_HEADERS} | tree
    return tree | {f"{PRODUCTS}/prelude.h": PRELUDE.encode(), f"{PRODUCTS}/main.cpp": VOID_MAIN.encode()}


def native_failure(stderr: str, files: Files) -> Failure | None:
    if thrown := _THROWN.search(stderr):
        return Failure(thrown[1][:MESSAGE_LENGTH], (thrown[2] or "")[:MESSAGE_LENGTH])
    if assertion := _ASSERTION.search(stderr):
        path = locate(posixpath.normpath(assertion[1]), files)
        return Failure("assert", assertion[3][:MESSAGE_LENGTH], (Place(path, int(assertion[2])),) if path else ())
    return None
