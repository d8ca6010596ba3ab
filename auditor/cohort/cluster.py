"""The same jobs on a Dask cluster. No disk is shared: a submission travels with its job, and its report comes back."""

import pickle
import sys
import time
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from auditor.cohort.job import Done, Job, failure_of, own_code, perform
from auditor.intake.limits import MAX_TOTAL_BYTES
from auditor.intake.snapshot import regular_files
from auditor.intake.submission import is_url
from auditor.pipeline.request import Request
from auditor.sandbox.workspace import workspace
from reference_impls.common.errors import InputError, os_errors_as

_CONNECT_SECONDS = 15
_WORKERLESS_SECONDS = 600
_POLL_SECONDS = 0.2
_QUEUED_PER_THREAD = 2
_RESUME = "끝난 제출물은 저장했으니 같은 명령을 다시 실행하면 이어서 한다."
_OTHER_VERSION = "Dask 워커의 auditor가 이 컴퓨터의 것과 다르다. 모든 컴퓨터에 같은 버전을 설치해야 점수가 같다."


def run_on_cluster(jobs: Iterable[Job], request: Request, address: str) -> Iterator[Done]:
    """Yield results as they come. Dask gives a lost worker's jobs to the others."""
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
        try:
            yield from _results(client, jobs, request)
        except InputError:
            raise
        except Exception as error:
            if client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(f"{address}: Dask 스케줄러와의 연결이 끊겼다. {_RESUME}") from error


def _results(client: Any, jobs: Iterable[Job], request: Request) -> Iterator[Done]:
    # A worker of another version may not even know the function, and then it answers with an error.
    if any(version != own_code() for version in client.run(own_code, on_error="return").values()):
        raise InputError(_OTHER_VERSION)
    # As a task and not as scattered data, so that the scheduler can make it again when a worker is lost.
    shared = client.submit(_unpack, zlib.compress(pickle.dumps(request), 1))
    running: dict[Any, str] = {}
    for job in jobs:
        while len(running) >= _QUEUED_PER_THREAD * max(sum(client.nthreads().values()), 1):
            yield _next_finished(client, running)
        try:
            parcel = _parcel(job)
        except InputError as error:
            yield Done(job.name, failure=str(error))
            continue
        running[client.submit(_perform, job, parcel, shared, own_code(), pure=False)] = job.name
    while running:
        yield _next_finished(client, running)


def _next_finished(client: Any, running: dict[Any, str]) -> Done:
    workerless = 0.0
    while (future := next((future for future in running if future.done()), None)) is None:
        if client.status != "running":
            raise ConnectionError
        if client.nthreads():
            workerless = 0
        elif workerless >= _WORKERLESS_SECONDS:
            raise InputError(f"Dask 워커가 {_WORKERLESS_SECONDS // 60}분 동안 하나도 없었다. {_RESUME}")
        else:
            if not workerless:
                print("Dask 워커가 하나도 없어 기다린다. `dask worker` 명령으로 워커를 띄운다.", file=sys.stderr)
            workerless += _POLL_SECONDS
        time.sleep(_POLL_SECONDS)
    name = running.pop(future)
    if future.status != "error":
        done: Done = future.result()
        return done
    error = future.exception()
    if isinstance(error, InputError):
        raise error
    return Done(name, failure=failure_of(name, error))


def _parcel(job: Job) -> bytes | None:
    """Return a submission's regular files with its git folder. A worker fetches a URL for itself."""
    if is_url(job.source):
        return None
    path = Path(job.source)
    with os_errors_as("읽을 수 없다", job.name):
        roots = [root for root in (path, path / ".git", *path.glob("*/.git")) if root.is_dir()]
        inside = [root for root in roots if root.resolve().is_relative_to(path.resolve())]
        files = [file for root in inside for file in regular_files(root)] if inside else [path]
        if sum(file.stat().st_size for file in files) > MAX_TOTAL_BYTES:
            raise InputError(f"{job.name}: 전체 크기가 한도 {MAX_TOTAL_BYTES >> 30} GiB를 넘는다.")
        return pickle.dumps({str(file.relative_to(path.parent)): file.read_bytes() for file in files})


def _unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def _perform(job: Job, parcel: bytes | None, request: Request, version: str) -> Done:
    if version != own_code():  # a worker that joined after the run began
        raise InputError(_OTHER_VERSION)
    if parcel is None:
        return perform(job, request)
    with workspace(pickle.loads(parcel)) as space:
        source = space.root / Path(job.source).name
        if not source.exists():
            source.mkdir()
        return perform(replace(job, source=str(source)), request)
