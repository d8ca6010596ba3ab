"""Each statement that ran, with the values that it read and wrote. `rules/experiments/history.py` reads the summary.

The summary has the tables `values` (see `snapshots`), `statements` and `functions`, the `events`, and `is_complete`.
An event is `[CALL, function, arguments]`, `[STEP, statement, reads, writes]` or `[RETURN, result]`. A step is noted
when it ends, so it follows the calls that it made. Values are positions in their table, and -1 is no value.
Comprehensions and lambdas count as a part of their statement. Only the main thread is watched.
"""

import atexit
import inspect
import os
import sys

from .session import Any, Callable, CodeType, FrameType, Session  # noqa: F401
from .snapshots import LARGE, SMALL, Snapshots
from .statements import MISSING, Statement, Variable, statements_by_line  # noqa: F401

CALL, STEP, RETURN = 0, 1, 2
# Past any of these the program runs on unwatched, which keeps the log small and the run short.
_MOST_EVENTS, _MOST_VALUES, _MOST_WORK, _DEEPEST = 50000, 40000, 1200000, 40
_WORK_OF_ONE_PLACE = 60000  # beyond this, only the small values of a statement or a function are copied


class _Activation(object):
    def __init__(self, statements):
        # type: (dict[int, Statement]) -> None
        self.statements = statements
        self.running = None  # type: Statement | None
        self.reads = []  # type: list[int]
        self.is_raising = False


class _Recorder(object):
    def __init__(self, session):
        # type: (Session) -> None
        self._session = session
        self._snapshots = Snapshots(os.path.join(session.settings["root"], ""))
        self._files = {}  # type: dict[str, dict[int, Statement]]
        self._statements = {}  # type: dict[Statement, int]
        self._functions = {}  # type: dict[tuple[str, str, int, tuple[str, ...]], int]
        self._work = {}  # type: dict[Any, int]
        self._events = []  # type: list[list[Any]]
        self._stack = []  # type: list[_Activation]
        self._is_watching = True

    def on_event(self, frame, event, argument):
        # type: (FrameType, str, Any) -> Any
        """Whatever goes wrong in here, such as a stack that runs out, ends the watch and never the program."""
        try:
            if event == "call" and not self._is_watched(frame):
                return None
            if self._is_watching:
                self._note(frame, event, argument)
        except Exception:
            self._is_watching = False
        if not self._is_watching:
            sys.settrace(None)
        return self.on_event

    def report(self):
        # type: () -> list[Any]
        sys.settrace(None)
        for activation in reversed(self._stack):
            if activation.running:
                self._events.append([STEP, self._number(activation.running), activation.reads, []])
            self._events.append([RETURN, -1])
        statements = [each.facts() for each in sorted(self._statements, key=self._statements.__getitem__)]
        functions = sorted(self._functions, key=self._functions.__getitem__)
        return [self._snapshots.table, statements, functions, self._events, self._is_watching]

    def _is_watched(self, frame):
        # type: (FrameType) -> bool
        name = frame.f_code.co_name
        return self._session.path(frame) is not None and (name == "<module>" or not name.startswith("<"))

    def _note(self, frame, event, argument):
        # type: (FrameType, str, Any) -> None
        if event == "call":
            self._enter(frame)
        activation = self._stack[-1]
        if event == "line":
            statement = activation.statements.get(frame.f_lineno)
            # A statement of several lines is one step, but each turn of a loop on one line is a new one.
            is_new_turn = statement and statement.kind == "loop" and statement.last_line == statement.line
            if statement and (statement is not activation.running or is_new_turn):
                self._end_step(frame, activation, frame.f_lineno)
                activation.running = statement
                activation.reads = [self._copy(statement, each.values(frame)[-1]) for each in statement.reads]
        elif event == "return":
            self._end_step(frame, activation, 0)
            result = frame.f_locals.get("self") if frame.f_code.co_name == "__init__" else argument
            self._snapshots.forget(result)
            self._events.append([RETURN, -1 if activation.is_raising else self._copy(frame.f_code, result)])
            self._stack.pop()
        activation.is_raising = event == "exception" and not issubclass(argument[0], StopIteration)
        self._is_watching = (
            len(self._events) < _MOST_EVENTS
            and len(self._snapshots.table) < _MOST_VALUES
            and self._snapshots.work < _MOST_WORK
            and len(self._stack) < _DEEPEST
        )

    def _enter(self, frame):
        # type: (FrameType) -> None
        code, path = frame.f_code, str(self._session.path(frame))
        if path not in self._files:
            self._files[path] = statements_by_line(os.path.join(self._session.settings["root"], path))
        count = code.co_argcount + getattr(code, "co_kwonlyargcount", 0) + bool(code.co_flags & inspect.CO_VARARGS)
        names = code.co_varnames[:count]
        arguments = [self._copy(code, frame.f_locals.get(name, MISSING)) for name in names]
        function = self._functions.setdefault((path, code.co_name, code.co_firstlineno, names), len(self._functions))
        self._events.append([CALL, function, arguments])
        self._stack.append(_Activation(self._files[path]))

    def _end_step(self, frame, activation, next_line):
        # type: (FrameType, _Activation, int) -> None
        statement = activation.running
        if statement is None:
            return
        is_loop_over = statement.kind == "loop" and not statement.line <= next_line <= statement.last_line
        has_written = not (is_loop_over or activation.is_raising)
        writes = [self._written(statement, each, frame) for each in statement.writes] if has_written else []
        self._events.append([STEP, self._number(statement), activation.reads, writes])
        activation.running = None

    def _written(self, statement, variable, frame):
        # type: (Statement, Variable, FrameType) -> int
        values = variable.values(frame)
        for value in values:
            self._snapshots.forget(value)
        return self._copy(statement, values[-1])

    def _copy(self, place, value):
        # type: (Any, Any) -> int
        if value is MISSING:
            return -1
        spent, before = self._work.get(place, 0), self._snapshots.work
        position = self._snapshots.take(value, LARGE if spent < _WORK_OF_ONE_PLACE else SMALL)
        self._work[place] = spent + self._snapshots.work - before
        return position

    def _number(self, statement):
        # type: (Statement) -> int
        return self._statements.setdefault(statement, len(self._statements))


def install(session, emit):
    # type: (Session, Callable[[list[Any]], None]) -> None
    recorder = _Recorder(session)

    def finish():
        # type: () -> None
        emit(recorder.report())

    atexit.register(finish)
    sys.settrace(recorder.on_event)


def summarise(rows):
    # type: (list[Any]) -> dict[str, Any]
    """The program's first process ends after those that it started, so the last row is its own."""
    values, statements, functions, events, is_complete = rows[-1]
    tables = {"values": values, "statements": statements, "functions": functions}
    return dict(tables, events=events, is_complete=is_complete)
