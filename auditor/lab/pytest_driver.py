"""Runs one case of the staff's pytest file: `python run_test.py TEST_FILE CASE_ID`.

The auditor never imports this file. It is laid beside the student's program, so it must run on Python 3.6.
It prints `passed`, or else `failed`, the failing line and the reason. An exception that the student's code raised ends
the run with its traceback, as in any other program. With `--list` for the id, it prints the name of every test.
"""

import contextlib
import io
import os
import re
import sys
import traceback
from typing import Any

import pytest

STAFF_FILES = ("conftest.py", os.path.basename(__file__), *sys.argv[1:2])


class PytestFailed(Exception):
    """pytest itself could not run. The auditor knows this name, and charges the student nothing."""


class OneCase:
    """A pytest plugin that keeps only the tests of one case, and notes how they end."""

    def __init__(self, case_id: str) -> None:
        self.name, _, self.number = case_id.partition("-")
        self.collected = ""
        self.passed = 0
        self.failure = ""
        self.crash = ""

    def pytest_collection_modifyitems(self, items: Any) -> None:
        graded = [item for item in items if not any(map(item.get_closest_marker, ("skip", "xfail")))]
        self.collected = "\n".join(map(name_of, graded))
        items[:] = [item for item in items if name_of(item) == self.name]
        if self.number:
            items[:] = items[int(self.number) - 1 : int(self.number)]

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" and report.passed:
            self.passed += 1

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        error = call.excinfo.value
        if report.when == "collect":
            error = error.__cause__ or error.__context__ or error
        asserted = isinstance(error, (AssertionError, pytest.fail.Exception))
        if report.when != "collect" and (asserted or not through_student_code(error)):
            self.failure = failing_line(error) + "\n" + (str(error) or type(error).__name__)
        else:
            self.crash = formatted(error)

    def pytest_internalerror(self, excinfo: Any) -> None:
        """A module that calls `sys.exit` while it is imported ends up here."""
        if through_student_code(excinfo.value):
            self.crash = formatted(excinfo.value)


def failing_line(error: BaseException) -> str:
    """Return the last line of the staff's test file that the error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if os.path.basename(frame.filename) == sys.argv[1] and frame.line]
    return lines[-1] if lines else ""


def formatted(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, error.__traceback__))


def name_of(item: Any) -> str:
    parts = item.nodeid.partition("::")[2].partition("[")[0].split("::")
    return ".".join(part for part in parts if part != "()")


def through_student_code(error: BaseException) -> bool:
    here = os.path.join(os.getcwd(), "")
    paths = [os.path.abspath(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
    own = [path[len(here) :] for path in paths if path.startswith(here) and os.path.isfile(path)]
    return any(path not in STAFF_FILES for path in own)


def main(test_file: str, case_id: str) -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    case, log = OneCase(case_id), io.StringIO()
    options = ["-qx", "--tb=no", "-p", "no:cacheprovider", "-c", "pytest.ini", "--confcutdir=."]
    with contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
        status = pytest.main([test_file, *options], plugins=[case])
    if case.crash:
        sys.exit(case.crash.rstrip())
    if case_id == "--list":
        print(case.collected)
    elif case.failure:
        print("failed")
        print(re.sub(r" at 0x[0-9a-f]+", "", case.failure))
    elif status != 0 and status != 5:  # 5 means that no test was left to run
        raise PytestFailed(" ".join(log.getvalue().strip().splitlines()[-2:]))
    else:
        print("passed" if case.passed else "skipped")


if __name__ == "__main__":
    main(*sys.argv[1:3])
