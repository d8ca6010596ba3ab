"""Small runs of one Python program, each forked from an interpreter that stays warm in the sandbox."""

import ast
import posixpath
import signal
import tempfile
import unicodedata
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from auditor.agent import warm_reuse
from auditor.agent.warm_run import FILE_LIMIT
from auditor.cache.storage import digest
from auditor.lab import instrumentation, store
from auditor.lab.execution import placeless, run_variables
from auditor.lab.recipe import Product, Recipe
from auditor.lab.warm_server import Launch, Reply, WarmServer
from auditor.lab.warm_store import WarmStore
from auditor.lab.workshop import Workshop
from auditor.runtimes.runtime import BuildFailed, Runtime
from auditor.sandbox.disk import require_room
from auditor.sandbox.workspace import Workspace
from reference_impls.common.task import Files
from rules.lab import Ending
from rules.source.project import Project

_START_UP = 5.0  # CPU seconds that a cold run gets on top of a warm run's limit
_TIMERS = (-signal.SIGVTALRM, -signal.SIGALRM, -signal.SIGXCPU, -signal.SIGPROF)
# Python 3.13 imports `traceback` to print an error.
_OWN_IMPORTS = (
    "from _auditor_agent import no_plots, shallow, trail",
    "import sys\nif sys.version_info >= (3, 13): import traceback",
)
_AGENT_MODULES = ("warm", "warm_keeper", "warm_reuse", "warm_run")


class WarmRunner:
    """Gives what a cold run would give. It runs cold where it must: in another language, or if no server answers."""

    def __init__(self, workshop: Workshop, entry: str) -> None:
        self._workshop, self._entry = workshop, entry
        # By whether its runs share a process. What those leave behind must never reach a run that counts.
        self._servers: dict[bool, tuple[object, WarmServer]] = {}
        self._store: WarmStore | None = None

    def perform(self, recipe: Recipe, runtime: Runtime, cpu_limit: float) -> Product:
        """Run a recipe, unless the cache knows how it ends."""
        product = None
        if recipe.entry.endswith(".py"):
            product = self._stored().load(recipe.key, cpu_limit)
            if product is None and (product := self._fork(recipe, runtime, cpu_limit)):
                self._stored().save(recipe.key, product)
        return product or self._workshop.perform(recipe, runtime, cpu_limit + _START_UP)

    def close(self) -> None:
        """Stop the servers now. Each also stops when it has been idle for a while, or when this runner is dropped."""
        for is_reused in list(self._servers):
            self._close(is_reused)

    def _close(self, is_reused: bool) -> None:
        if is_reused in self._servers:
            self._servers.pop(is_reused)[1].close()

    def _stored(self) -> WarmStore:
        if self._store is None:
            code = {path: digest(data) for path, data in self._workshop.code(self._entry, None)[1].items()}
            self._store = WarmStore(digest([code, instrumentation.version(_AGENT_MODULES)]))
        return self._store

    def _fork(self, recipe: Recipe, runtime: Runtime, cpu_limit: float) -> Product | None:
        try:
            files = {**recipe.code, **runtime.build(recipe.code, recipe.entry), **recipe.inputs}
        except BuildFailed:
            return None
        request = {
            "entry": recipe.entry,
            "args": recipe.args,
            "stdin": recipe.stdin.decode("latin-1"),
            "folders": recipe.folders,
            "instruments": recipe.instruments,
            "cpu_limit": cpu_limit,
        }
        for _ in range(2):  # the first server may have ended since its last run
            server = self._serving(recipe, runtime)
            if reply := server.ask(files, request):
                self._workshop.fresh_cpu += reply.cpu
                require_room(Path(tempfile.gettempdir()))
                return store.within(product_of(reply, recipe, runtime, server.space, cpu_limit), cpu_limit)
            self._close(warm_reuse.NAME in recipe.instruments)
        return None

    def _serving(self, recipe: Recipe, runtime: Runtime) -> WarmServer:
        is_reused = warm_reuse.NAME in recipe.instruments
        fixed = (recipe.instruments, recipe.folders) if is_reused else ()
        setting = recipe.environment.fingerprint, recipe.conditions, recipe.import_root, fixed
        if is_reused not in self._servers or setting != self._servers[is_reused][0]:
            self._close(is_reused)
            launch = Launch(
                interpreter=runtime.command(Path(), recipe.entry)[:-1],
                imports=[*library_imports(recipe.code, (recipe.entry, self._entry)), *_OWN_IMPORTS],
                variables=partial(server_variables, recipe, runtime),
                readable=(*runtime.readable, *instrumentation.READABLE),
                memory=self._workshop.limits.memory_mib << 20,
                random_addresses=bool(recipe.conditions.addresses),
            )
            self._servers[is_reused] = setting, WarmServer(self._workshop.sandbox, launch)
        return self._servers[is_reused][1]


def library_imports(code: Files, entries: tuple[str, ...]) -> list[str]:
    """Return the import statements that the program's modules start with, less those of its own files."""
    project = Project(code)
    own = {part.partition(".")[0] for path in code for part in PurePosixPath(path).parts}
    statements = []
    for module in (module for entry in entries for module in project.closure(entry)):
        for node in module.tree.body:
            if isinstance(node, ast.Import):
                statements += [f"import {alias.name}" for alias in node.names if alias.name.split(".")[0] not in own]
            elif isinstance(node, ast.ImportFrom) and not node.level and str(node.module).split(".")[0] not in own:
                statements.append(ast.unparse(node))
    return list(dict.fromkeys(statements))


def server_variables(recipe: Recipe, runtime: Runtime, space: Workspace) -> dict[str, str]:
    """Return a cold run's variables, less the one that starts the agent: each fork starts its own."""
    variables = run_variables(replace(recipe, instruments=()), runtime, space)
    del variables["AUDITOR_AGENT"]
    return variables


def product_of(reply: Reply, recipe: Recipe, runtime: Runtime, space: Workspace, cpu_limit: float) -> Product:
    if reply.exit_code in _TIMERS:
        return Product(ending="timed-out", cpu=cpu_limit)

    here = posixpath.dirname(recipe.entry) or "."
    logs = {f"{name}.jsonl": b"" for name in recipe.instruments} | as_files(reply.logs)
    stdout, stderr = (logs.get(name, b"").decode(errors="replace") for name in ("stdout", "stderr"))
    ending = _ending(reply)
    failure = None if ending == "ok" else runtime.failure(stderr, space.root, recipe.code)
    return Product(
        ending=ending,
        cpu=reply.cpu,
        memory=reply.memory,
        written={posixpath.relpath(path, here): data for path, data in as_files(reply.written).items()},
        stdout=placeless(stdout, space),
        stderr=placeless(stderr, space),
        failure=failure and replace(failure, message=placeless(failure.message, space)),
        observations=instrumentation.summarise(logs),
    )


def _ending(reply: Reply) -> Ending:
    if any(len(text) >= FILE_LIMIT for text in (*reply.written.values(), *reply.logs.values())):
        return "output-limit"
    return "crashed" if reply.exit_code else "ok"


def as_files(texts: dict[str, str]) -> dict[str, bytes]:
    return {
        unicodedata.normalize("NFC", name): text.encode("latin-1", "replace") for name, text in texts.items() if name
    }
