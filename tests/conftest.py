import itertools
import os
from contextlib import ExitStack

import pytest

from tests.support.repositories import commit_trees


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for the whole test run, shared by xdist's workers, and never the user's."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUDITOR_CACHE", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"))
        yield


@pytest.fixture(scope="session", autouse=True)
def log_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "errors.log"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUDITOR_LOG", str(path))
        yield path


@pytest.fixture(autouse=True)
def no_hidden_error(request, log_file):
    """Fails a test in which the auditor survived an internal error, unless the test asks for `error_log`."""
    yield
    logged = log_file.read_text() if log_file.exists() else ""
    log_file.unlink(missing_ok=True)
    if "error_log" not in request.fixturenames:
        assert not logged, f"the auditor hid an internal error:\n{logged}"


@pytest.fixture(scope="session")
def report_problems():
    """What is wrong with the reports of the audits made so far, also by fixtures of a wider scope than a test."""
    from tests.support.invariants import check_every_audit

    with pytest.MonkeyPatch.context() as patch:
        yield check_every_audit(patch)


@pytest.fixture(autouse=True)
def sound_reports(report_problems):
    """Fails a test that made an audit whose report breaks an invariant."""
    yield
    problems = report_problems.copy()
    report_problems.clear()
    assert not problems


@pytest.fixture
def error_log(log_file):
    """The log's path, for a test that provokes an internal error."""
    return log_file


@pytest.fixture
def subject_of(tmp_path):
    """Makes a real, sandboxed `Subject` of a tree. `earlier` are the trees of older commits; data is generated."""
    from auditor.pipeline.request import Request
    from auditor.pipeline.session import open_session

    numbers = itertools.count()
    with ExitStack() as stack:

        def make(assignment, tree, budget=30, earlier=(), **settings):
            folder = tmp_path / f"submission{next(numbers)}"
            commit_trees(folder, [*earlier, tree])
            request = Request.build(only=[assignment], budget=budget, **settings)
            return stack.enter_context(open_session(folder, request)).subject(assignment)

        yield make
