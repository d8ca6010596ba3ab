"""Small runs of one Python program, each forked from an interpreter that stays warm in the sandbox."""

import ast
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
from auditor.lab.execution import run_variables, with_streams
from auditor.lab.recipe import Product, Recipe
from auditor.lab.warm_server import Launch, Reply, WarmServer
from auditor.runtimes.runtime import BuildFailed, Runtime
from auditor.sandbox.disk import require_room
from auditor.sandbox.job import Sandbox
from auditor.sandbox.workspace import Workspace
from reference_impls.common.task import Files
from rules.source.project import Project

_TIMERS = (-signal.SIGVTALRM, -signal.SIGALRM, -signal.SIGXCPU, -signal.SIGPROF)
# Python 3.13 imports `traceback` to print an error.
_OWN_IMPORTS = (
    "from _auditor_agent import no_plots, shallow, trail",
    "import sys\nif sys.version_info >= (3, 13): import traceback",
)
_AGENT_MODULES = ("warm", "warm_keeper", "warm_reuse", "warm_run")


class WarmRunner:
    """Gives what a cold run would give. Two invariants decide which of its servers takes a run.

    No run that may be shown follows a secret one in one sandbox, where it could find traces of it. And what runs that
    share a process leave behind never reaches a run that counts.
    """

    def __init__(self, sandbox: Sandbox, memory_mib: int, entry: str, code: Files) -> None:
        self._sandbox, self._memory, self._entry = sandbox, memory_mib << 20, entry
        # By whether it has seen a secret and whether its runs share a process, each with the setting that it serves.
        self._servers: dict[tuple[bool, bool], tuple[object, WarmServer]] = {}
        contents = {path: digest(data) for path, data in code.items()}
        self.store = store.WarmStore(digest([contents, instrumentation.version(_AGENT_MODULES)]))

    def fork(self, recipe: Recipe, runtime: Runtime, cpu_limit: float, is_secret: bool) -> Product | None:
        """Return None where the recipe must run cold: if it does not build, or if no server answers."""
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
        kind = is_secret, warm_reuse.NAME in recipe.instruments
        for _ in range(2):  # the first server may have ended since its last run
            server = self._serving(kind, recipe, runtime)
            if reply := server.ask(files, request):
                require_room(Path(tempfile.gettempdir()))
                return product_of(reply, recipe, runtime, server.space, cpu_limit)
            self._servers.pop(kind)[1].close()
        return None

    def close(self) -> None:
        """Stop the servers now. Each also stops when it has been idle for a while, or when this runner is dropped."""
        while self._servers:
            self._servers.popitem()[1][1].close()

    def _serving(self, kind: tuple[bool, bool], recipe: Recipe, runtime: Runtime) -> WarmServer:
        _, is_reused = kind
        if kind not in self._servers and (False, is_reused) in self._servers:
            # Hidden cases come after the public ones, so they take over that interpreter and its imports.
            self._servers[kind] = self._servers.pop((False, is_reused))
        fixed = (recipe.instruments, recipe.folders) if is_reused else ()
        setting = recipe.environment.fingerprint, recipe.conditions, recipe.import_root, fixed
        if kind in self._servers and setting != self._servers[kind][0]:
            self._servers.pop(kind)[1].close()
        if kind not in self._servers:
            launch = Launch(
                interpreter=runtime.command(Path(), recipe.entry)[:-1],
                imports=[*library_imports(recipe.code, (recipe.entry, self._entry)), *_OWN_IMPORTS],
                variables=partial(server_variables, recipe, runtime),
                readable=(*runtime.readable, *instrumentation.READABLE),
                memory=self._memory,
                random_addresses=bool(recipe.conditions.addresses),
            )
            self._servers[kind] = setting, WarmServer(self._sandbox, launch)
        return self._servers[kind][1]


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
    logs = {f"{name}.jsonl": b"" for name in recipe.instruments} | as_files(reply.logs)
    is_too_long = any(len(text) >= FILE_LIMIT for text in (*reply.written.values(), *reply.logs.values()))
    product = Product(
        ending="output-limit" if is_too_long else "crashed" if reply.exit_code else "ok",
        cpu=reply.cpu,
        memory=reply.memory,
        written=as_files(reply.written),
        observations=instrumentation.summarise(logs),
    )
    return with_streams(product, logs.get("stdout", b""), logs.get("stderr", b""), recipe, runtime, space)


def as_files(texts: dict[str, str]) -> dict[str, bytes]:
    return {
        unicodedata.normalize("NFC", name): text.encode("latin-1", "replace") for name, text in texts.items() if name
    }
