"""What it takes to repeat an audit's runs elsewhere: code, environment, data, settings and expected results.

A bundle goes to the student. It is made from the runs of public cases alone, and a run's recipe holds only what went
into the sandbox, so no answer file can reach it. A staff file that students may not have is named by its digest only.
"""

import os
import platform
import statistics
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from auditor.cache.storage import digest, zipped
from auditor.lab.workshop import Performed
from auditor.replay.manifest import FILES, MANIFEST, Code, Data, Expected, Manifest, Score, Settings, results_of
from reference_impls.common.task import Files
from reports.record.environments import ENVIRONMENTS, Environments, Machine
from reports.record.model import Audit

_PRINTED_CHARACTERS = 3000
_OUTPUT_BYTES = 32 << 20  # beyond this, outputs are recorded by digest alone


def bundle_files(audit: Audit, performed: Mapping[str, Performed], memory_mib: int) -> dict[str, bytes]:
    """env.json names the environment of every run. The bundle holds the runs that the report cites."""
    if not performed:
        return {}
    machine = _machine()
    used = {run.recipe.environment.fingerprint: run.recipe.environment for _, run in sorted(performed.items())}
    environments = Environments(
        auditor=audit.settings.version,
        sandbox=audit.settings.sandbox,
        machine=machine,
        assignments={result.id: result.environment for result in audit.assignments if result.environment},
        environments=used,
        runs={key: run.recipe.environment.fingerprint for key, run in sorted(performed.items())},
    )
    cited = [evidence.run for finding in audit.findings for evidence in finding.evidence]
    cited += [case.run for result in audit.assignments for case in result.cases if case.run]
    runs = {key: performed[key] for key in cited if key in performed}
    blobs = _Blobs()
    manifest = Manifest(
        commit=audit.submission.commit,
        machine=machine,
        code={key: _code(run, blobs) for key, run in runs.items()},
        environment={key: run.recipe.environment for key, run in runs.items()},
        data={
            key: Data(files=blobs.named(run.recipe.inputs), stdin=blobs.add(run.recipe.stdin))
            for key, run in runs.items()
        },
        settings={key: _settings(run, memory_mib) for key, run in runs.items()},
        expected={key: _expected(run, blobs) for key, run in runs.items()},
        scores=tuple(_scores(audit)),
    )
    return {
        ENVIRONMENTS: environments.model_dump_json(indent=1).encode(),
        MANIFEST: manifest.model_dump_json(indent=1).encode(),
        FILES: zipped(dict(sorted(blobs.items()))),
    }


class _Blobs(dict[str, bytes]):
    """Files by digest, so that each is kept once however many runs use it."""

    def add(self, data: bytes) -> str:
        self[name := digest(data)] = data
        return name

    def named(self, files: Files) -> dict[str, str]:
        return {path: self.add(data) for path, data in sorted(files.items())}

    def offer(self, data: bytes) -> str:
        return self.add(data) if sum(map(len, self.values())) + len(data) <= _OUTPUT_BYTES else digest(data)


def _code(run: Performed, blobs: _Blobs) -> Code:
    code = run.recipe.code
    shared = {path: data for path, data in code.items() if path not in run.withheld}
    withheld = {path: digest(code[path]) for path in sorted(run.withheld)}
    return Code(entry=run.recipe.entry, files=blobs.named(shared), withheld=withheld)


def _settings(run: Performed, memory_mib: int) -> Settings:
    recipe = run.recipe
    return Settings(
        args=recipe.args,
        folders=recipe.folders,
        import_root=recipe.import_root,
        conditions=recipe.conditions,
        instruments=recipe.instruments,
        cpu_limit=run.cpu_limit,
        memory_mib=memory_mib,
    )


def _expected(run: Performed, blobs: _Blobs) -> Expected:
    product = run.product
    return Expected(
        ending=product.ending,
        cpu=round(product.cpu, 2),
        failure=product.failure,
        results={name: blobs.offer(data) for name, data in results_of(product).items()},
        printed="" if run.withheld else product.stdout[:_PRINTED_CHARACTERS],  # it may quote a withheld file
    )


def _scores(audit: Audit) -> Iterator[Score]:
    """Each case's score, and the mean and spread of every set of repeated runs that a finding shows."""
    for result in audit.assignments:
        for case in result.cases:
            if result.metric in case.metrics:
                yield Score(assignment=result.id, of=f"{case.id} {result.metric}", mean=case.metrics[result.metric])
    for finding in audit.findings:
        for figure in (figure for figure in finding.figures if figure.kind == "spread"):
            for series in (series for series in figure.series if len(series.x) > 1):
                yield Score(
                    assignment=finding.assignment,
                    of=f"{figure.caption} {series.label}",
                    runs=len(series.x),
                    mean=statistics.fmean(series.x),
                    spread=statistics.stdev(series.x),
                )


def _machine() -> Machine:
    processor = platform.machine()
    with suppress(OSError, StopIteration), Path("/proc/cpuinfo").open(errors="replace") as lines:
        processor = next(line for line in lines if line.startswith("model name")).partition(":")[2].strip()
    memory = psutil.virtual_memory().total
    return Machine(
        system=f"{platform.system()} {platform.release()}",
        processor=processor,
        cores=os.cpu_count() or 1,
        memory_gib=round(memory / 2**30),
    )
