"""One recorded run, made again without the cache, and set beside its record."""

from dataclasses import dataclass
from typing import Literal

from auditor.cache.storage import digest
from auditor.lab.execution import execute
from auditor.lab.recipe import Product
from auditor.replay.manifest import results_of
from auditor.replay.reading import Recorded
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.job import Sandbox
from reports.record.model import Environment
from rules.lab import Failure
from rules.numerics.difference import Difference, compare_bytes

Verdict = Literal["same", "varies", "differs"]
_SLOWER_MACHINE = 3


@dataclass(frozen=True)
class Repeat:
    """`varies` means that it differs from the record, but just as much from itself."""

    recorded: Recorded
    environment: Environment
    product: Product
    differences: dict[str, Difference]
    verdict: Verdict


def repeat(recorded: Recorded, runtime: Runtime, sandbox: Sandbox) -> Repeat:
    expected = recorded.expected
    limit = recorded.cpu_limit * (1 if expected.ending == "timed-out" else _SLOWER_MACHINE)
    product = execute(recorded.recipe, runtime, sandbox, limit, recorded.memory_mib)
    results = results_of(product)
    names = sorted(results.keys() | expected.results.keys())
    differences = {name: _difference(recorded, name, results.get(name)) for name in names}
    unlike = [name for name in names if differences[name] == Difference.DIFFERENT]
    verdict: Verdict = "same"
    if product.ending != expected.ending or _signature(product.failure) != _signature(expected.failure):
        verdict = "differs"
    elif unlike:
        again = results_of(execute(recorded.recipe, runtime, sandbox, limit, recorded.memory_mib))
        verdict = "varies" if all(again.get(name) != results.get(name) for name in unlike) else "differs"
    return Repeat(recorded, runtime.environment, product, differences, verdict)


def _difference(recorded: Recorded, name: str, data: bytes | None) -> Difference:
    if data is not None and digest(data) == recorded.expected.results.get(name):
        return Difference.IDENTICAL
    if data is None or name not in recorded.results or recorded.results[name].startswith(b"PK"):
        return Difference.DIFFERENT  # an archive from a bundle is not unpacked
    return compare_bytes(recorded.results[name], data)


def _signature(failure: Failure | None) -> object:
    return failure and (failure.kind, failure.place and (failure.place.path, failure.place.line))
