"""One recipe, built and run in a fresh folder inside the sandbox."""

import os
import posixpath
import signal
from dataclasses import replace

from auditor.lab import instrumentation
from auditor.lab.recipe import Product, Recipe
from auditor.runtimes.languages import language_of
from auditor.runtimes.runtime import BuildFailed, Runtime
from auditor.sandbox.job import Job, Limits, Sandbox
from auditor.sandbox.workspace import Workspace, workspace
from rules.lab import Failure

_IDLE_GRACE = 10  # the wall limit counts only the time in which a program sleeps or waits
_SIGNALS: dict[int, Failure] = {
    signal.SIGSEGV: Failure("SIGSEGV", "잘못된 메모리 접근(범위 밖 인덱스, 널 포인터, 너무 깊은 재귀 등)"),
    signal.SIGFPE: Failure("SIGFPE", "잘못된 정수 연산(0으로 나누기 등)"),
}


def execute(recipe: Recipe, runtime: Runtime, sandbox: Sandbox, cpu_limit: float, memory_mib: int) -> Product:
    """Run without looking at the cache."""
    try:
        built = runtime.build(recipe.code, recipe.entry)
    except BuildFailed as error:
        return Product(ending="build-failed", stderr=error.log, failure=error.failure)
    here = posixpath.dirname(recipe.entry) or "."
    with workspace({**recipe.code, **built, **recipe.inputs}) as space:
        for folder in (here, *recipe.folders):
            (space.root / folder).mkdir(parents=True, exist_ok=True)
        job = Job(
            argv=(*runtime.command(space.root, recipe.entry), *recipe.args),
            workspace=space.path,
            cwd=space.root / here,
            limits=Limits(cpu=cpu_limit, wall=cpu_limit + _IDLE_GRACE, memory=memory_mib << 20),
            env=run_variables(recipe, runtime, space),
            stdin=recipe.stdin,
            readable=(*runtime.readable, *instrumentation.READABLE),
            random_addresses=bool(recipe.conditions.addresses),
        )
        outcome = sandbox.run(job)
        is_native = outcome.ending == "crashed" and language_of(recipe.entry) in ("c", "c++")
        product = Product(
            ending=outcome.ending,
            cpu=outcome.cpu,
            memory=outcome.memory,
            written=space.changes(),
            failure=_SIGNALS.get(outcome.exit_code - 128) if is_native else None,
            observations=instrumentation.collect(space.path),
        )
        return with_streams(product, outcome.stdout, outcome.stderr, recipe, runtime, space)


def with_streams(
    product: Product, stdout: bytes, stderr: bytes, recipe: Recipe, runtime: Runtime, space: Workspace
) -> Product:
    """Add what a run printed and the failure that this tells of. Paths become those that the program itself used."""
    here, said = posixpath.dirname(recipe.entry) or ".", stderr.decode(errors="replace")
    failure = None if product.ending == "ok" else runtime.failure(said, space.root, recipe.code) or product.failure
    return replace(
        product,
        written={posixpath.relpath(path, here): data for path, data in product.written.items()},
        stdout=placeless(stdout.decode(errors="replace"), space),
        stderr=placeless(said, space),
        failure=failure and replace(failure, message=placeless(failure.message, space)),
    )


def run_variables(recipe: Recipe, runtime: Runtime, space: Workspace) -> dict[str, str]:
    """Return the environment variables of a run, with those that start the agent."""
    agent = instrumentation.prepare(space.path, space.root, recipe.conditions, recipe.instruments)
    own = None if recipe.import_root is None else str(space.root / recipe.import_root)
    search = filter(None, (agent["PYTHONPATH"], own, runtime.variables.get("PYTHONPATH")))
    return {**runtime.variables, **agent, "PYTHONPATH": os.pathsep.join(search)}


def placeless(text: str, space: Workspace) -> str:
    """Return the text without the temporary folder's name, which differs in every run."""
    return text.replace(f"{space.root}{os.sep}", "").replace(str(space.root), ".").replace(str(space.path), "..")
