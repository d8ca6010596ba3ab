import shutil
import threading

import pytest
import waitress
from playwright.sync_api import expect

from auditor.desk.app import create_app
from auditor.desk.board import Board
from auditor.results.class_folder import ClassFolder
from tests.support import desk
from tests.support.browser import chromium

PATIENCE = 120_000


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    return desk.small_class(tmp_path_factory.mktemp("term"))


@pytest.fixture
def term(audited, tmp_path):
    """A copy of the small class, with its course and its downloads."""
    return desk.Term(shutil.copytree(audited.root, tmp_path / "term"))


@pytest.fixture(scope="module")
def browser():
    """While it is open, no other test of this process can start Playwright or an event loop."""
    expect.set_options(timeout=PATIENCE)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    context, problems = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("console", lambda message: "Failed to load" in message.text or problems.append(message.text))
    yield context.new_page()
    context.close()
    assert not problems


@pytest.fixture
def serve():
    """Serve a class in this process, and return its address. A second call is a restart, on the same port."""
    apps = []
    server = waitress.create_server(lambda *call: apps[-1](*call), host="127.0.0.1", port=0, threads=1)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()

    def start(term):
        apps.append(create_app(Board(ClassFolder.open(term.out), "조교"), f"token-{len(apps)}", lambda: None))
        return f"http://127.0.0.1:{server.effective_port}/?token=token-{len(apps) - 1}"

    yield start
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(server._map))
    thread.join()
