from auditor.cohort import job as local
from auditor.cohort.job import Job
from auditor.pipeline.request import Request
from tests.support.word_count import COURSE


def test_a_worker_has_its_next_job_before_its_result_is_handed_over(tmp_path, monkeypatch):
    submitted, submit = [], local._submit

    def recorded(pool, job, request):
        submitted.append(job.name)
        return submit(pool, job, request)

    monkeypatch.setattr(local, "_submit", recorded)
    jobs = [Job(name, str(tmp_path / name)) for name in "abc"]
    seen = [(done.name, "".join(submitted)) for done in local.run_locally(jobs, Request.build(COURSE), 1)]
    assert seen == [("a", "ab"), ("b", "abc"), ("c", "abc")]
