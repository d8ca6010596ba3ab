import threading

import pytest

from auditor.cohort import cluster
from auditor.cohort.job import Job
from reference_impls.common.errors import InputError

distributed = pytest.importorskip("distributed")
JOB = Job("kim", "file:///nowhere")


def local_cluster(workers):
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "processes": False}
    return distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **options)


def test_waiting_for_a_worker_is_said_and_ends(monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_WORKERLESS_SECONDS", cluster._POLL_SECONDS)
    with local_cluster(0) as running, pytest.raises(InputError, match="하나도 없었다"):
        list(cluster.run_on_cluster([JOB], None, running.scheduler_address))
    assert "기다린다" in capsys.readouterr().err


def test_a_scheduler_that_dies_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 5)

    def jobs():
        yield JOB
        running.close()

    with local_cluster(0) as running, pytest.raises(InputError, match="연결이 끊겼다"):
        list(cluster.run_on_cluster(jobs(), None, running.scheduler_address))


def test_a_worker_of_another_version_grades_nothing(monkeypatch):
    with pytest.raises(InputError, match="같은 버전"):
        cluster._perform(JOB, None, None, "another version")
    monkeypatch.setattr(cluster, "own_code", lambda: threading.current_thread().name)
    with local_cluster(1) as running, pytest.raises(InputError, match="같은 버전"):
        list(cluster.run_on_cluster([], None, running.scheduler_address))
