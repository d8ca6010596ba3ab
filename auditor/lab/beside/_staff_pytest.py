"""Runs one case of the staff's pytest file, on Python 3.6 and up.

The verdict is `passed`, `skipped`, `excused`, or else `failed` with the failing line and the reason. An exception that
the student's code raised ends the run with its traceback, as in any other program. With `--list` for the case's id,
the verdict is the name of every test.
"""

import contextlib
import io
import os
import pdb  # noqa: F401  # pytest imports it late, when a student's `code.py` or `cmd.py` would be found first
import re
import sys
import traceback
import unittest  # so that its functions are watched
from importlib.util import decode_source
from typing import Any

import pytest

NO_TEST_LEFT = 5  # pytest's exit status


class PytestFailed(Exception):
    """pytest itself could not run. The auditor knows this name, and charges the student nothing."""


class OneCase:
    """A pytest plugin that keeps only the tests of one case, and notes how they end."""

    def __init__(self, run: Any, test_file: str, case_id: str) -> None:
        self.run, self.test_file = run, test_file
        self.name, _, self.number = case_id.partition("-")
        self.lines = None  # type: list[str] | None
        self.collected = self.failure = self.crash = ""
        self.passed = self.excused = False

    def hide_tests(self) -> None:
        """Empty the test file, as soon as pytest has read it."""
        loaded = (os.path.basename(getattr(module, "__file__", None) or "") for module in list(sys.modules.values()))
        if self.lines is None and self.test_file in loaded:
            self.lines = decode_source(self.run.take_source(self.test_file)).splitlines()

    def pytest_collection_modifyitems(self, items: Any) -> None:
        self.hide_tests()
        graded = [item for item in items if not any(map(item.get_closest_marker, ("skip", "xfail")))]
        self.collected = "\n".join(map(name_of, graded))
        items[:] = [item for item in items if name_of(item) == self.name]
        if self.number:
            items[:] = items[int(self.number) - 1 : int(self.number)]

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.passed = self.passed or (report.when == "call" and report.passed)

    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo and isinstance(call.excinfo.value, (pytest.skip.Exception, unittest.SkipTest)):
            self.excused = self.name in self.run.plan["excusable"] and not self.run.own_frames(call.excinfo.tb)

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        error = call.excinfo.value
        if report.when == "collect":
            error = error.__cause__ or error.__context__ or error
        asserted = isinstance(error, (AssertionError, pytest.fail.Exception))
        if report.when != "collect" and (asserted or not self.run.own_frames(error.__traceback__)):
            self.failure = self._failing_line(error) + "\n" + (str(error) or type(error).__name__)
        else:
            self.crash = formatted(error)

    def pytest_internalerror(self, excinfo: Any) -> None:
        """A module that calls `sys.exit` while it is imported ends up here."""
        if self.run.own_frames(excinfo.tb):
            self.crash = formatted(excinfo.value)

    pytest_keyboard_interrupt = pytest_internalerror  # and here one that calls `pytest.exit`

    def _failing_line(self, error: BaseException) -> str:
        """Return the last line of the staff's test file that the error passed through."""
        steps = traceback.walk_tb(error.__traceback__)
        numbers = [line for frame, line in steps if os.path.basename(frame.f_code.co_filename) == self.test_file]
        return self.lines[numbers[-1] - 1].strip() if numbers and self.lines else ""


def formatted(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, error.__traceback__))


def name_of(item: Any) -> str:
    parts = item.nodeid.partition("::")[2].partition("[")[0].split("::")
    return ".".join(part for part in parts if part != "()")


def run_case(run: Any, test_file: str, case_id: str) -> None:
    """Put the verdict into the report of `run`, which is a `_staff_run.Run`."""
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    case, log = OneCase(run, test_file, case_id), io.StringIO()
    options = ["-qx", "--tb=no", "-p", "no:cacheprovider", "-c", "pytest.ini", "--confcutdir=."]
    run.before_program = case.hide_tests
    run.begin()
    with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
        status = pytest.main([test_file, *options], plugins=[case])
    if case.crash:
        sys.exit(case.crash.rstrip())
    if case_id == "--list":
        verdict = case.collected
    elif case.failure:
        verdict = "failed\n" + re.sub(r" at 0x[0-9a-f]+", "", case.failure)
    elif status not in (0, NO_TEST_LEFT):
        raise PytestFailed(" ".join(log.getvalue().strip().splitlines()[-2:]))
    else:
        verdict = "passed" if case.passed else "excused" if case.excused else "skipped"
    run.report.update(finished=True, verdict=verdict + "\n")
