"""The toolchains of C, C++ and Java programs. They meet `rules.lab.Toolchain`."""

import json
import posixpath
import re
import shutil
import signal
import sys
import weakref
from array import array
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

from auditor.cache.storage import digest
from auditor.lab import instrumentation
from auditor.lab.execution import placeless
from auditor.lab.recipe import Product, Recipe
from auditor.lab.warm import as_files, product_of, server_variables
from auditor.lab.warm_server import Launch, Reply, WarmServer
from auditor.lab.workshop import Workshop
from auditor.runtimes import sanitizers
from auditor.runtimes.builds import PRODUCTS
from auditor.runtimes.interpreters import Interpreter
from auditor.runtimes.java import CLASSES, MACHINE, JavaRuntime, as_compiled
from auditor.runtimes.native import PROGRAM, NativeRuntime
from auditor.runtimes.runtime import Runtime
from auditor.runtimes.shelf import shelved
from auditor.sandbox.disk import disk_errors_named
from auditor.sandbox.job import Job, Limits, Outcome
from auditor.sandbox.workspace import Workspace, workspace
from reference_impls.common.task import Case, Files
from rules.finding import Place
from rules.lab import Experiment, Inspection, Run, SchemaBuild, SchemaRun, Strictness

_START = "from _auditor_agent.warm_compiled import serve; serve()"
_BUILD_LIMITS = Limits(cpu=60, wall=60)
_LEAST_WAIT, _WORST_LOAD = 5, 30  # seconds that a run may wait, and how many more for each of its CPU seconds
_MARK = re.compile(r"/\*@(\d*)\*/")
_DECLARATIONS = b"""\
#ifdef __cplusplus
extern "C" {
#endif
int _Schema_at(int), _Schema_on(int);
#ifdef __cplusplus
}
#endif
"""
_STRICTNESS: dict[Strictness, tuple[str, ...]] = {
    "zeros": ("-ftrivial-auto-var-init=zero",),
    "pattern": ("-ftrivial-auto-var-init=pattern",),
    "sanitizers": ("-ftrivial-auto-var-init=pattern", *sanitizers.FLAGS),
}
_IN_VARIANT = re.compile(r"^variant-(\d+):\d+:\d+: (?:error|  required from|note: in expansion of macro)", re.MULTILINE)
_ERROR = re.compile(r"^(.+?):(\d{1,9}):\d+: (?:fatal )?error: ", re.MULTILINE)
_UNDECLARED = re.compile(r"error: '(\w+)' (?:was not declared|undeclared)")
_WHOLE_LIBRARY = "bits/stdc++.h"
_JAVA_SERVER = "_Schema.java"
_JAVA_CALL = re.compile(r"\b_Schema_(?=at\(|on\()|\b(?:java\.lang\.)?System\s*\.\s*(?=exit\s*\()")
# Each run loads its classes anew, so only the quick compiler pays off, and they need no second check after javac's.
_JVM = (
    "-Xmx256m",
    "-XX:TieredStopAtLevel=1",
    "-XX:-OmitStackTraceInFastThrow",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:-PrintWarnings",
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
)


@dataclass(frozen=True)
class Bench:
    """What a toolchain needs of its lab. `tiny` is any public case."""

    workshop: Workshop
    recipe: Callable[[Experiment], Recipe]
    as_run: Callable[[Recipe, Experiment, Product], Run]
    tiny: Case


class _Schemas:
    """Builds are kept in a folder that the server can only read, so that no run can change a later one."""

    def __init__(self, bench: Bench, runtime: Runtime) -> None:
        self._bench, self._workshop, self._runtime = bench, bench.workshop, runtime
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._units: dict[str, int] = {}  # by build
        self._server: WarmServer | None = None
        self._has_sanitizers = False

    def close(self) -> None:
        """Stop the server now. It also stops when it has been idle for a while, or when this object is dropped."""
        if self._server:
            self._server.close()
        self._server = None

    def adapted(self) -> Files:
        return self._original.code

    def run(self, build: str, case: Case, chosen: Mapping[int, int], cpu_limit: float, most_visits: int) -> SchemaRun:
        assert not case.secret, "a run could leave its input in the sandbox for a later one"
        experiment = Experiment(case)
        recipe = self._bench.recipe(experiment)
        limits = self._units[build], most_visits, 1 + cpu_limit * 1000, _LEAST_WAIT + _WORST_LOAD * cpu_limit
        order = " ".join(str(int(number)) for number in (*limits, *(n for pair in chosen.items() for n in pair)))
        reply = self._ask(recipe, {**recipe.code, **recipe.inputs}, self._request(build, recipe, order))
        if reply is None or self._server is None:  # the run took the server down with it
            return SchemaRun(self._bench.as_run(recipe, experiment, Product(ending="crashed", cpu=cpu_limit)), {})
        counts = reply.logs.pop("visits", "").encode("latin-1", "replace")
        visits = array("I", counts[: len(counts) // 4 * 4])
        if reply.exit_code in (-signal.SIGPROF, -signal.SIGALRM, -signal.SIGXFSZ):
            product = Product(ending="timed-out", cpu=reply.cpu)
        else:
            product = product_of(reply, recipe, self._runtime, self._server.space, cpu_limit)
        run = replace(self._bench.as_run(recipe, experiment, product), key="")
        return SchemaRun(run, {unit: count for unit, count in enumerate(visits) if count})

    def _request(self, build: str, recipe: Recipe, order: str) -> dict[str, Any]:
        raise NotImplementedError

    @cached_property
    def _original(self) -> Recipe:
        return self._bench.recipe(Experiment(self._bench.tiny))

    @cached_property
    def _shelf(self) -> Workspace:
        return self._cleanup.enter_context(workspace({}))

    def _keep(self, products: Files, units: int) -> str:
        name = str(len(self._units))
        self._shelf.lay({f"{name}/{path}": data for path, data in products.items()})
        self._units[name] = units
        return name

    def _ask(self, recipe: Recipe, files: Files, request: dict[str, Any]) -> Reply | None:
        here = posixpath.dirname(recipe.entry) or "."
        request = {"here": here, "folders": recipe.folders, "stdin": recipe.stdin.decode("latin-1"), **request}
        for _ in range(2 if self._server else 1):  # an old server may have ended since its last run
            self._server = self._server or WarmServer(self._workshop.sandbox, self._launch(recipe))
            if reply := self._server.ask(files, request):
                self._workshop.fresh_cpu += reply.cpu
                return reply
            self.close()
        return None

    def _launch(self, recipe: Recipe) -> Launch:
        python = Interpreter(Path(sys.executable).resolve(), Path(sys.base_prefix), "", sys.version_info[:2])
        runtime = self._runtime
        return Launch(
            interpreter=(str(python.executable), "-s"),
            start=_START,
            imports=(),
            variables=lambda space: server_variables(recipe, runtime, space) | sanitizers.variables(with_lines=False),
            readable=(*runtime.readable, *python.readable, *instrumentation.READABLE, self._shelf.root),
            memory=self._workshop.limits.memory_mib << 20,
            random_addresses=False,
            reserves_addresses=self._has_sanitizers,
        )


class NativeToolchain(_Schemas):
    def __init__(self, bench: Bench, runtime: NativeRuntime) -> None:
        super().__init__(bench, runtime)
        self._native = runtime
        self._sanitized: dict[object, tuple[bytes | None, str, float]] = {}  # by patch

    def build(self, texts: Files, units: int, strictness: Strictness) -> SchemaBuild:
        if strictness == "sanitizers" and not self._has_sanitizers:
            self._has_sanitizers = True
            self.close()
        marked = {path: _with_line_directives(path, text.decode()).encode() for path, text in texts.items()}
        ours = {f"{PRODUCTS}/schema.h": _DECLARATIONS, f"{PRODUCTS}/schema.c": _beside("schema.c")}
        # A compiler that cannot fill unset variables leaves them as they are.
        flags = [flag for flag in _STRICTNESS[strictness] if "auto-var-init" not in flag or self._native.takes(flag)]
        # Only GCC reads the plain header where a build's options differ from those of the precompiled one.
        is_gcc = "g++" in self._runtime.environment.packages
        if is_gcc and any(f"<{_WHOLE_LIBRARY}>".encode() in text for text in texts.values()):
            flags += ["-include", str(self._precompiled / "all.h")]
        flags += ["-w", "-include", f"{PRODUCTS}/schema.h", f"{PRODUCTS}/schema.c"]
        program, log, cpu = self._compile(marked, ours, flags)
        if program:
            return SchemaBuild(self._keep({PROGRAM: program}, units), cpu)
        stray = tuple(Place(posixpath.normpath(path), int(line)) for path, line in _ERROR.findall(log))
        refused = frozenset(map(int, _IN_VARIANT.findall(log)))
        return SchemaBuild("", cpu, refused, stray, frozenset(_UNDECLARED.findall(log)))

    def inspect(self, case: Case, patch: Files, cpu_limit: float) -> Inspection:
        """The compiler warns before it links, so its warnings come even where the sanitizers' libraries are missing."""
        is_first = (key := tuple(patch.items())) not in self._sanitized
        if is_first:
            code = self._bench.recipe(Experiment(self._bench.tiny, patch=patch)).code
            self._sanitized[key] = self._compile(code, {}, ["-g1", *sanitizers.FLAGS, *sanitizers.WARNINGS])
        program, log, build_cpu = self._sanitized[key]
        own, recipe = self._workshop.project.files, self._bench.recipe(Experiment(case))
        seen = Inspection(None, sanitizers.warnings_in(log, own), build_cpu * is_first)
        if not program:
            return seen
        here = posixpath.dirname(recipe.entry) or "."
        with workspace({**recipe.code, **recipe.inputs, PROGRAM: program}) as space:
            for folder in (here, *recipe.folders):
                (space.root / folder).mkdir(parents=True, exist_ok=True)
            memory = self._workshop.limits.memory_mib << 20
            limits = Limits(cpu=cpu_limit, wall=cpu_limit + _LEAST_WAIT, memory=memory, reserves_addresses=True)
            argv, variables = (str(space.root / PROGRAM), *recipe.args), sanitizers.variables(with_lines=True)
            job = Job(argv, space.path, space.root / here, limits, variables, recipe.stdin, self._runtime.readable)
            outcome = self._perform(job)
        error = sanitizers.sanitizer_error(outcome.stderr.decode(errors="replace"), own)
        return replace(seen, error=error, cpu=seen.cpu + outcome.cpu)

    def _request(self, build: str, recipe: Recipe, order: str) -> dict[str, Any]:
        return {"argv": [str(self._shelf.root / build / PROGRAM), *recipe.args], "order": order}

    @cached_property
    def _precompiled(self) -> Path:
        """The folder of a header that saves each build a second."""
        header = f"#include <{_WHOLE_LIBRARY}>\n"

        def make(draft: Path) -> None:
            with workspace({"all.h": header.encode()}) as space:
                argv = self._native.precompiling("all.h")
                job = Job(argv, space.path, space.root, _BUILD_LIMITS, readable=self._runtime.readable)
                if self._perform(job).ending != "ok":
                    (space.root / "all.h.gch").unlink(missing_ok=True)
                shutil.copytree(space.root, draft, dirs_exist_ok=True)

        with disk_errors_named():
            return shelved("packages", f"header-{digest([self._runtime.environment.fingerprint, header])[:16]}", make)

    def _compile(self, texts: Files, ours: Files, flags: list[str]) -> tuple[bytes | None, str, float]:
        code, entry = self._original.code, self._original.entry
        tree, command = self._native.unoptimised(code, {**code, **texts}, entry, flags)
        readable = (*self._runtime.readable, *(Path(flag).parent for flag in flags if flag.endswith("/all.h")))
        with workspace({**tree, **ours}) as space:
            argv = (*command, f"-fdebug-prefix-map={space.root}=.")
            job = Job(argv, space.path, space.root, _BUILD_LIMITS, {"LC_ALL": "C"}, readable=readable)
            outcome = self._perform(job)
            program = space.changes().get(PROGRAM) if outcome.ending == "ok" else None
            return program, placeless(outcome.stderr.decode(errors="replace"), space), outcome.cpu

    def _perform(self, job: Job) -> Outcome:
        outcome = self._workshop.sandbox.run(job)
        self._workshop.fresh_cpu += outcome.cpu
        return outcome


class JavaToolchain(_Schemas):
    def __init__(self, bench: Bench, runtime: JavaRuntime) -> None:
        super().__init__(bench, runtime)
        self._java = runtime
        self._main = ""

    def build(self, texts: Files, units: int, strictness: Strictness) -> SchemaBuild:
        recipe = self._original
        self._main, paths, sources = as_compiled({**recipe.code, **texts}, recipe.entry)
        sources = {name: _JAVA_CALL.sub("_auditor._Schema.", text) for name, text in sources.items()}
        here = posixpath.dirname(recipe.entry) or "."
        names = {posixpath.relpath(name, here): name for name in sources}
        fields = [posixpath.relpath(CLASSES, here), *names]
        request = {"jvm": self._jvm, "verb": "compile", "fields": fields, "folders": [CLASSES]}
        reply = self._ask(recipe, {name: text.encode() for name, text in sources.items()}, request)
        if reply is None:
            return SchemaBuild("", 1)
        if reply.exit_code == 0:
            classes = {path: data for path, data in as_files(reply.written).items() if path.startswith(f"{CLASSES}/")}
            return SchemaBuild(self._keep(classes, units), reply.cpu)
        refused, stray = set(), []
        for offset, name in re.findall(r"(?m)^(\d{1,9}) (.*)$", as_files(reply.logs)["stderr"].decode()):
            text = sources[names[name]]
            before = text.encode("utf-16-le")[: 2 * int(offset)].decode("utf-16-le", "replace")  # as Java counts
            mark = _MARK.match(before, max(before.rfind("/*@"), 0))
            if mark and mark[1]:
                refused.add(int(mark[1]))
            else:
                word = re.match(r"\w*", text[len(before) :])
                stray.append(Place(paths[names[name]], before.count("\n") + 1, word[0] if word else ""))
        return SchemaBuild("", reply.cpu, frozenset(refused), tuple(stray))

    def inspect(self, case: Case, patch: Files, cpu_limit: float) -> Inspection:
        """The JVM checks every run, and its stack trace is in the run's failure."""
        return Inspection()

    def _request(self, build: str, recipe: Recipe, order: str) -> dict[str, Any]:
        fields = [order, str(self._shelf.root / build / CLASSES), self._main, *recipe.args]
        return {"jvm": self._jvm, "verb": "run", "fields": fields}

    @cached_property
    def _jvm(self) -> list[str]:
        self._shelf.lay(self._java.build({_JAVA_SERVER: _beside(_JAVA_SERVER)}, _JAVA_SERVER))
        java, *_, option, classes, main = self._java.command(self._shelf.root, _JAVA_SERVER)
        return [java, *MACHINE, *_JVM, option, classes, main]


def toolchain_for(bench: Bench, runtime: Runtime) -> NativeToolchain | JavaToolchain:
    if isinstance(runtime, JavaRuntime):
        return JavaToolchain(bench, runtime)
    assert isinstance(runtime, NativeRuntime), "an interpreted program has no toolchain"
    return NativeToolchain(bench, runtime)


def _with_line_directives(path: str, text: str) -> str:
    """Give each variant a file name of its own, under which the compiler reports its errors."""
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        parts = _MARK.split(line)
        names = (f"variant-{mark}" if mark else path for mark in parts[1::2])
        parts[1::2] = [f"\n#line {number} {json.dumps(name, ensure_ascii=False)}\n" for name in names]
        lines.append("".join(parts))
    return "\n".join(lines)


def _beside(name: str) -> bytes:
    return (package_files("auditor.lab.beside") / name).read_bytes()
