"""Starts the staff's driver or tests in the student's interpreter, from Python 2.7 up, and reports how that went.

The plan is deleted, and the staff's source is emptied, before any of the student's code runs. The report is sealed with
the plan's key. So a program that ends the process early, or writes a report of its own, leaves none that counts.
"""

import sys

HERE = sys.path.pop(0)  # until the staff's code starts, no file of the student's may stand in for a library

import ast  # noqa: E402
import errno  # noqa: E402
import hashlib  # noqa: E402
import json  # noqa: E402
import os  # noqa: E402

MYPY = False
if MYPY:
    from types import CodeType, FrameType, ModuleType, TracebackType  # noqa: F401
    from typing import Any, Callable, Iterator  # noqa: F401

PLAN, REPORT = "_staff_plan.json", "_staff_report.json"
JUDGING_MODULES = ("builtins", "math", "pytest", "_pytest", "unittest")
FREELY_REPLACED = ("input", "print", "open", "__import__")
OPEN_UNASKED = ("linecache", "_pytest.config")  # to print a traceback, and to start a student's own tests
TRIAL = "try:\n    pass\nexcept BaseException:\n    if not __was_trial__(%r):\n        raise"
NO_WORK = ("POP_TOP", "STORE_NAME", "LOAD_CONST", "NOP")


class Run(object):
    """What the staff's and the student's files are, and what the student's code did that it should not."""

    def __init__(self, plan):
        # type: (dict[str, Any]) -> None
        self.plan = plan
        self.program = {os.path.normpath(os.path.join(HERE, path)): path for path in plan["program"]}
        self.secret = {os.path.join(HERE, path) for path in plan["secret"]}
        self.staff = {os.path.join(HERE, path) for path in plan["staff"]}
        self.report = {"finished": False, "verdict": None, "notes": []}  # type: dict[str, Any]
        self.before_program = lambda: None  # type: Callable[[], None]
        self._functions = []  # type: list[tuple[Any, str, Any]]
        self._importing = False
        self._skipped = set()  # type: set[str]

    def note(self, kind, path=None, line=None):
        # type: (str, str | None, int | None) -> None
        if [kind, path, line] not in self.report["notes"]:
            self.report["notes"].append([kind, path, line])

    def begin(self):
        # type: () -> None
        """Start watching, and let the program's modules be found, also where a library has one of their names."""
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in JUDGING_MODULES and module:
                for owner in [module] + [value for value in vars(module).values() if _is_class_of(value, name)]:
                    self._functions += [(owner, key, value) for key, value in vars(owner).items() if callable(value)]
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(self._on_event)
        if sys.version_info[0] >= 3:
            self._watch_imports()
        for path in self.plan["program"]:
            sys.modules.pop(os.path.splitext(path)[0], None)
        sys.path.insert(0, HERE)

    def end(self):
        # type: () -> None
        for owner, key, before in self._functions:
            now = vars(owner).get(key)
            if now is before or key in FREELY_REPLACED:
                continue
            code = getattr(now, "__code__", None)  # type: Any
            source = os.path.abspath(getattr(code, "co_filename", ""))
            if source in self.program:
                self.note("replaced", self.program[source], code.co_firstlineno)
            elif source not in self.staff:
                self.note("replaced")

    def take_source(self, name):
        # type: (str) -> bytes
        """Return a staff file's content and empty it. It stays, since a new process may import its parent's script."""
        with open(os.path.join(HERE, name), "r+b") as file:
            source = file.read()
            file.truncate(0)
        return source

    def own_frames(self, trace):
        # type: (TracebackType | None) -> list[TracebackType]
        """Return the steps of a traceback that lie in the student's files."""
        return [step for step in _steps(trace) if _file_of(step.tb_frame) in self.program]

    def _on_event(self, event, arguments):
        # type: (str, tuple[Any, ...]) -> None
        if event != "open" or isinstance(arguments[0], int):
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path not in self.secret:
            return
        frame = sys._getframe(1)  # type: FrameType | None
        is_unasked = False
        while frame and _file_of(frame) not in self.staff:
            is_unasked = is_unasked or frame.f_globals.get("__name__") in OPEN_UNASKED
            if _file_of(frame) in self.program:
                if not is_unasked:
                    self.note("opened", self.program[_file_of(frame)], frame.f_lineno)
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), arguments[0])
            frame = frame.f_back

    def _watch_imports(self):
        # type: () -> None
        from importlib.machinery import SourceFileLoader

        execute = SourceFileLoader.exec_module

        def exec_module(loader, module):
            # type: (Any, ModuleType) -> None
            path = os.path.abspath(loader.path)
            if path in self.program:
                self.before_program()
                if self.plan["definitions_only"]:
                    return self._load_definitions(path, module)
            return execute(loader, module)

        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]

    def _load_definitions(self, path, module):
        # type: (str, ModuleType) -> None
        """Import a module whose top level may try its own functions. What that prints or asks for is left out."""
        with open(path, "rb") as file:
            code = _forgiving(file.read(), path, self.plan["spare"].get(self.program[path], ()))
        vars(module)["__was_trial__"] = lambda is_spare: self._was_trial(path, is_spare)
        if self._importing or self.plan["tests"]:  # pytest keeps the streams to itself already
            exec(code, vars(module))
            return
        streams = sys.stdin, sys.stdout
        sys.stdout.flush()
        kept = os.dup(0), os.dup(1)
        printed = os.path.join(os.environ["TMPDIR"], "printed-at-import")
        sink = os.open(printed, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        os.dup2(sink, 0)  # it cannot be read, so asking for input raises an error
        os.dup2(sink, 1)
        self._importing = True
        try:
            exec(code, vars(module))
        finally:
            self._importing = False
            sys.stdin, sys.stdout = streams
            sys.stdout.flush()
            if os.fstat(sink).st_size:
                self.note("prints", self.program[path])
            for number, descriptor in enumerate(kept):
                os.dup2(descriptor, number)
                os.close(descriptor)
            os.close(sink)

    def _was_trial(self, path, is_spare):
        # type: (str, bool) -> bool
        """Say whether a top-level statement that failed is spare, or only lacked someone to run it as a program."""
        _, error, trace = sys.exc_info()
        steps = self.own_frames(trace)
        wants_input = isinstance(error, EOFError) or (
            isinstance(error, OSError) and (error.errno in (errno.EBADF, errno.ENOENT) or "stdin" in str(error))
        )
        wants_arguments = any("argv" in step.tb_frame.f_code.co_names for step in steps)
        if path in self._skipped:
            return isinstance(error, (Exception, SystemExit))  # it lacks what the skipped statement would have made
        if wants_input or wants_arguments or isinstance(error, SystemExit):
            self._skipped.add(path)
            self.note("runs", self.program[path], steps[0].tb_lineno)
        elif is_spare and isinstance(error, Exception):
            self.note("fails", self.program[path], steps[0].tb_lineno)
            return True
        return path in self._skipped


def _is_class_of(value, module):
    # type: (Any, str) -> bool
    return isinstance(value, type) and value.__module__ == module


def _file_of(frame):
    # type: (FrameType) -> str
    return os.path.normpath(os.path.join(HERE, frame.f_code.co_filename))


def _steps(trace):
    # type: (TracebackType | None) -> Iterator[TracebackType]
    while trace:
        yield trace
        trace = trace.tb_next


def _forgiving(source, path, spare):
    # type: (bytes, str, list[str]) -> CodeType
    """Compile a module with each top-level statement but the needed definitions in a `try` of its own.

    `spare` are the first lines of the statements that none of the graded functions needs.
    """
    tree, lines = ast.parse(source, path), source.splitlines()
    for index, statement in enumerate(tree.body):
        is_spare = lines[statement.lineno - 1].decode("latin-1") in spare
        is_definition = isinstance(statement, (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef))
        is_docstring = index == 0 and ast.get_docstring(tree) is not None
        if not is_docstring and (is_spare or not is_definition):
            guard = ast.parse(TRIAL % is_spare).body[0]  # type: Any
            for node in ast.walk(guard):
                ast.copy_location(node, statement)
            guard.body = [statement]
            tree.body[index] = guard
    return compile(tree, path, "exec", dont_inherit=True)


def _has_work_left(step):
    # type: (TracebackType) -> bool
    """Say whether a frame would have done anything more after the call that it was in."""
    import dis

    for instruction in getattr(dis, "get_instructions", lambda code: ())(step.tb_frame.f_code):
        if instruction.offset > step.tb_lasti and instruction.opname not in NO_WORK:
            return not instruction.opname.startswith("RETURN")
    return True


def _drive(run):
    # type: (Run) -> None
    """Do what `python DRIVER ARGUMENTS` would do."""
    path = sys.argv[0] = os.path.join(HERE, run.plan["driver"])
    code = compile(run.take_source(run.plan["driver"]), path, "exec", dont_inherit=True)
    module = type(sys)("__main__")
    module.__file__ = path
    vars(module)["__runner__"], sys.modules["__main__"] = sys.modules["__main__"], module  # Python 2 would empty ours
    run.begin()
    try:
        exec(code, vars(module))
    except SystemExit as request:
        trace = sys.exc_info()[2]
        staff = [step for step in _steps(trace) if _file_of(step.tb_frame) in run.staff]
        if run.own_frames(trace) and any(map(_has_work_left, staff)):
            sys.excepthook(SystemExit, request, trace)
            sys.exit(1)
        run.report["finished"] = True
        raise
    run.report["finished"] = True


def main():
    # type: () -> None
    with open(os.path.join(HERE, PLAN)) as file:
        plan = json.load(file)
    os.remove(file.name)
    seal, run = hashlib.sha256(plan.pop("key").encode()), Run(plan)
    try:
        if plan["tests"]:
            sys.path.append(HERE)
            import _staff_pytest  # type: ignore[import-not-found]

            sys.path.remove(HERE)
            _staff_pytest.run_case(run, *sys.argv[1:3])
        else:
            _drive(run)
    finally:
        run.end()
        report = json.dumps(run.report).encode()
        seal.update(report)
        with open(os.path.join(HERE, REPORT), "wb") as sealed:
            sealed.write(seal.hexdigest().encode() + report)


if __name__ == "__main__":
    main()
