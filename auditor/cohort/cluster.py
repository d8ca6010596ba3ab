"""The same jobs on a Dask cluster. No disk is shared: a submission travels with its job, and its report comes back."""

import pickle
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditor.cohort.job import Done, Job, crashed, perform
from auditor.intake.folder import regular_files
from auditor.intake.limits import MAX_TOTAL_BYTES
from auditor.intake.submission import is_url
from auditor.pipeline.request import Request
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError

_CONNECT_SECONDS = 15
_QUEUED_PER_THREAD = 2


def run_on_cluster(jobs: Iterable[Job], request: Request, address: str) -> Iterator[Done]:
    """Results as they come. Dask gives a lost worker's jobs to the others."""
    try:
        import dask
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler 옵션에는 Dask가 필요하다. 프로젝트 폴더에서 `pip install '.[dask]'` 명령으로 설치한다."
        ) from error
    library: Any = distributed
    try:
        client = library.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: Dask 스케줄러에 연결할 수 없다 ({error}).") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": MAX_TOTAL_BYTES}):
        # As a task and not as scattered data, so that the scheduler can make it again when a worker is lost.
        shared = client.submit(_unpack, zlib.compress(pickle.dumps(request), 1))
        running = library.as_completed(loop=client.loop)
        names: dict[str, str] = {}
        for job in jobs:
            while len(names) >= _QUEUED_PER_THREAD * max(sum(client.nthreads().values()), 1):
                yield _finished(next(running), names)
            try:
                future = client.submit(_perform, job, _parcel(job), shared, pure=False)
            except InputError as error:
                yield Done(job.name, failure=str(error))
                continue
            names[future.key] = job.name
            running.add(future)
        yield from (_finished(future, names) for future in running)


def _finished(future: Any, names: dict[str, str]) -> Done:
    name = names.pop(future.key)
    try:
        done: Done = future.result()
    except Exception as error:
        return crashed(name, log_error(error, f"audit of {name}"))
    return done


def _parcel(job: Job) -> bytes | None:
    """A submission's regular files with its git folder. A worker fetches a URL for itself."""
    if is_url(job.source):
        return None
    path = Path(job.source)
    try:
        roots = [root for root in (path, path / ".git", *path.glob("*/.git")) if root.is_dir()]
        inside = [root for root in roots if root.resolve().is_relative_to(path.resolve())]
        files = [file for root in inside for file in regular_files(root)] if inside else [path]
        if sum(file.stat().st_size for file in files) > MAX_TOTAL_BYTES:
            raise InputError(f"{job.name}: 전체 크기가 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다.")
        return pickle.dumps({str(file.relative_to(path.parent)): file.read_bytes() for file in files})
    except OSError as error:
        raise InputError(f"{job.name}: 읽을 수 없다 ({error.strerror}).") from error


def _unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def _perform(job: Job, parcel: bytes | None, request: Request) -> Done:
    if parcel is None:
        return perform(job, request)
    with tempfile.TemporaryDirectory(prefix="auditor-parcel-") as folder:
        source = Path(folder, Path(job.source).name)
        for name, content in pickle.loads(parcel).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        if not source.exists():
            source.mkdir()
        return perform(replace(job, source=str(source)), request)
