"""Jobs in local processes. Each worker has a pool of its own, so that one that dies takes only its job with it."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from auditor.cohort.job import Done, Job, crashed, perform
from auditor.pipeline.request import Request


def run_locally(jobs: Iterable[Job], request: Request, workers: int) -> Iterator[Done]:
    """Results as they come. A job whose worker dies gets one more try."""
    pending = [(job, False) for job in jobs][::-1]
    idle: list[ProcessPoolExecutor] = []
    running: dict[Future[Done], tuple[Job, bool, ProcessPoolExecutor]] = {}
    ended: list[Done] = []
    others = set(multiprocessing.active_children())
    try:
        while pending or running or ended:
            while pending and len(running) < workers:
                job, retried = pending.pop()
                pool = idle.pop() if idle else _pool()
                running[_submit(pool, job, request)] = job, retried, pool
            yield from ended  # only now, so that no worker waits while the caller saves a result
            ended.clear()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, retried, pool = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    idle.append(pool)
                    ended.append(future.result())
                elif retried:
                    ended.append(crashed(job.name, "작업 프로세스가 두 번 강제 종료됨"))
                else:
                    pending.append((job, True))
    finally:
        if running:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
        for pool in idle:
            pool.shutdown()


def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)


def _submit(pool: ProcessPoolExecutor, job: Job, request: Request) -> Future[Done]:
    try:
        return pool.submit(perform, job, request)
    except BrokenProcessPool as error:
        failed: Future[Done] = Future()
        failed.set_exception(error)
        return failed


def _follow_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and ends when the parent does, however that ends."""
    signal.signal(signal.SIGINT, lambda number, frame: None)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
