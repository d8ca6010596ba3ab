"""Asks the staff's solution what `_order.json` says, in a sandbox that no student's code enters."""

import ast
import builtins
import contextlib
import doctest
import functools
import inspect
import json
import math
import os
import random
import signal
import sys
import traceback
import types
import warnings
from typing import Any

from _staff_calls import RESULTS, Printed, Program, as_call, raised, read, varied, write  # type: ignore[import-not-found]
from _staff_values import PROGRAM, encode  # type: ignore[import-not-found]

SEEDS = ("seed", "random_state", "random_seed")
LIBRARIES = {"np": "numpy", "pd": "pandas"}
MODULES = ("collections", "datetime", "decimal", "fractions", "math", "random")  # that a call may name unimported
LIBRARY_CALL = 12  # a call inside a library is about as much work as this many lines
SMALL_WORK = 100_000  # that a generated call may take
SAMPLING_WORK, REPEATS = 600_000, (2000, 200, 50, 12)
STATEMENT_SECONDS = 3
MOST_RECORDED = 3000
LARGEST_NAMED = 20_000  # items of a variable that a call may name


class TooLong(BaseException):
    """The solution was stopped."""


class Meter:
    """Counts work in lines, which is the same on every machine."""

    def __init__(self, limit: float) -> None:
        self.work, self.limit = 0, limit

    def __call__(self, frame: Any, event: str, argument: Any) -> Any:
        is_own = frame.f_globals.get("__name__") == "_program"
        self.work += 1 if is_own else LIBRARY_CALL
        if self.work > self.limit:
            raise TooLong
        return self if is_own else None


def as_code(program: Any, text: str) -> "dict[str, Any]":
    """Return a lambda of the course file, with the values of the names that it takes from the solution."""
    names = {node.id for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)}
    own = {node.arg for node in ast.walk(ast.parse(text)) if isinstance(node, ast.arg)}
    taken = {name: encode(program.names[name]) for name in sorted(names - own) if name in program.names}
    return {"t": "code", "v": text, "names": taken}


def read_call(program: Any, order: Any, text: str) -> "dict[str, Any]":
    """Return the arguments of a call in the course file, and what it does with the result."""
    function, whole = order["function"], ast.parse(text.strip(), mode="eval").body
    inner = next(n for n in ast.walk(whole) if isinstance(n, ast.Call) and getattr(n.func, "id", "") == function)

    def argument(node: Any) -> Any:
        value = eval(compile(ast.Expression(node), "<call>", "eval"), program.names)
        if isinstance(node, ast.Lambda):
            value._as_written = as_code(program, ast.unparse(node))
        return value

    args = [v for n in inner.args for v in (argument(n.value) if isinstance(n, ast.Starred) else [argument(n)])]
    kwargs: dict[str, Any] = {}
    for keyword in inner.keywords:
        kwargs.update({keyword.arg: argument(keyword.value)} if keyword.arg else argument(keyword.value))
    signature = inspect.signature(program.find(function))
    signature.bind(*args, **kwargs)
    positions = [one.name for one in signature.parameters.values() if one.kind <= one.POSITIONAL_OR_KEYWORD]
    names = [positions[n] if n < len(positions) else f"arg{n + 1}" for n in range(len(args))]
    call = dict(as_call(args, kwargs), names=[*names, *kwargs])
    if inner is not whole:
        around = ast.unparse(whole).replace(ast.unparse(inner), "_result", 1)
        call["then"] = as_code(program, f"lambda _result: {around}")
    return call


def is_valid(program: Any, order: Any, call: Any) -> bool:
    values = program.made(call["args"])
    first_named = len(values) - len(call["keywords"])
    named = dict(zip(call["keywords"], values[first_named:], strict=True))
    bound = inspect.signature(program.find(order["function"])).bind(*values[:first_named], **named)
    bound.apply_defaults()
    return all(eval(text.strip(), {**program.names, **bound.arguments}) for text in order["requires"])


def random_states() -> str:
    numpy = sys.modules.get("numpy")
    return repr((random.getstate(), numpy and numpy.random.get_state()[1:3]))


def answer_listed(program: Any, order: Any, call: Any) -> "dict[str, Any]":
    """Return the answer to a call of the course file, which also says whether the function samples, and how often."""
    function, program.tracer = order["function"], Meter(float("inf"))
    first = program.once(function, call)
    work, program.tracer, states = program.tracer.work + len(json.dumps(first)), None, random_states()
    repeats = next((count for count in REPEATS if count * work <= SAMPLING_WORK), REPEATS[-1])
    seeds = [n for n, name in enumerate(call["names"]) if name in SEEDS and isinstance(call["args"][n], int)]
    sampled = dict(call, seed=next(iter(seeds), None))
    for number in range(repeats):
        if json.dumps(program.once(function, varied(sampled, number))) != json.dumps(first):
            return dict(program.answer(function, dict(sampled, repeats=repeats)), seed=sampled["seed"])
        if number and states == random_states() and not seeds:
            break
    return dict(first)


def answer_generated(program: Any, order: Any, call: Any) -> "dict[str, Any]":
    """An input on which the solution fails, warns of its arithmetic or takes long raises, and so is dropped."""
    if not is_valid(program, order, call):
        raise ValueError("requires")
    program.tracer = Meter(SMALL_WORK)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        return dict(program.once(order["function"], call))


def helper_calls(program: Any, order: Any, call: Any) -> "dict[str, Any]":
    """Return the calls that the function makes on its helpers."""
    seen: dict[str, Any] = {}

    def note(name: str, args: Any, kwargs: Any, depth: int) -> None:
        if len(seen) < MOST_RECORDED:
            made = [name, as_call(args, kwargs)]
            seen[json.dumps(made)] = made

    with watching(program, order["helpers"], note):
        program.once(order["function"], call)
    return {"calls": list(seen.values())}


@contextlib.contextmanager
def watching(program: Any, names: Any, note: Any, depth: "list[int] | None" = None) -> Any:
    """Call `note` before each call of these functions, with the number of those that it lies within."""
    originals, depth = {name: program.names[name] for name in names}, depth or [0]

    def watched(name: str, function: Any) -> Any:
        step = 1 if inspect.signature(function).parameters else 0  # a `main` is no more than a cell

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            note(name, args, kwargs, depth[0])
            depth[0] += step
            try:
                return function(*args, **kwargs)
            finally:
                depth[0] -= step

        return call

    watchers = {name: watched(name, function) for name, function in originals.items()}
    program.names.update(watchers)
    try:
        yield
    finally:
        program.names.update({name: f for name, f in originals.items() if program.names.get(name) is watchers[name]})


class Recorder:
    """Runs the whole solution, its doctests and its tests, and keeps the calls that they make on its functions."""

    def __init__(self, program: Any, order: Any) -> None:
        self.program, self.order = program, order
        self.calls: dict[str, dict[str, Any]] = {name: {} for name in order["functions"]}
        self.counts = dict.fromkeys(self.calls, 0)
        self.depth = [0]
        self.step: list[Any] = []

    def run(self) -> "dict[str, Any]":
        signal.signal(signal.SIGPROF, self._stop)
        self.program.names["__name__"] = "__main__"
        setattr(sys.modules["__main__"], PROGRAM, True)  # which is where its classes will say that they are from
        for statement in self.program.statements:
            self._attempt(functools.partial(self.program.execute, statement))
        self.program.names["__name__"] = "_program"
        documented = [self.program.names.get("__doc__"), *(f.__doc__ for f in self._functions().values())]
        for text in filter(None, documented):
            self._attempt(functools.partial(self._doctest, text))
        if self.order["tests"]:
            self._attempt(self._tests, 10 * STATEMENT_SECONDS)
        values: dict[str, str] = {}  # the first name of each value
        for name, value in list(self.program.names.items()):
            with contextlib.suppress(Exception):  # then no call can name it
                if _is_data(name, value):
                    values.setdefault(json.dumps(encode(value)), name)
        calls = [call for group in self.calls.values() for call in group.values()]
        for call in calls:
            call["known_as"] = [values.get(json.dumps(argument)) for argument in call["args"]]
        return {"calls": calls}

    def _functions(self) -> "dict[str, Any]":
        found = {name: self.program.names.get(name) for name in self.calls}
        return {name: value for name, value in found.items() if isinstance(value, types.FunctionType)}

    def _attempt(self, action: Any, seconds: float = STATEMENT_SECONDS) -> None:
        """The outermost call of a step that takes too long is a training loop, and no example."""
        self.step, self.depth[0] = [], 0
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            with (
                watching(self.program, self._functions(), self._note, self.depth),
                contextlib.redirect_stdout(Printed()),
            ):
                action()
        except TooLong:
            for name, key in self.step[-1:]:
                del self.calls[name][key]
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _stop(self, number: int, frame: Any) -> None:
        if not any("importlib" in step.f_code.co_filename for step, _ in traceback.walk_stack(frame)):
            raise TooLong
        signal.setitimer(signal.ITIMER_PROF, STATEMENT_SECONDS)

    def _note(self, name: str, args: Any, kwargs: Any, depth: int) -> None:
        self.counts[name] += bool(depth)
        is_spent = any(hasattr(value, "__next__") for value in (*args, *kwargs.values()))
        if (depth and self.counts[name] > 20) or len(self.calls[name]) > 100 or is_spent:
            return
        call = as_call(args, kwargs)
        key = json.dumps(call)
        if key not in self.calls[name] or depth < self.calls[name][key]["depth"]:
            self.calls[name][key] = dict(call, function=name, depth=depth)
            self.step += [] if depth else [(name, key)]

    def _doctest(self, text: str) -> None:
        names = dict(self.program.names)
        with contextlib.suppress(ValueError):
            for example in doctest.DocTestParser().get_examples(text):
                with contextlib.suppress(Exception):
                    exec(example.source, names)

    def _tests(self) -> None:
        import pytest

        for name in self.order["modules"]:
            sys.modules[name] = sys.modules["_program"]
        own = {name: value for name, value in self.program.names.items() if name.lower().startswith("test")}
        vars(builtins)["_own_tests"] = own
        with open("test__own.py", "w") as file:
            file.write("globals().update(_own_tests)\n")
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        files = [name for name in self.order["tests"] if os.path.exists(name)]
        pytest.main(["-q", "-s", "--tb=no", "-p", "no:cacheprovider", "--continue-on-collection-errors", *files])


def _is_data(name: str, value: Any) -> bool:
    if hasattr(value, "shape") and not callable(value) and not isinstance(value, types.ModuleType):
        return name[0] != "_" and math.prod(value.shape) <= LARGEST_NAMED
    return name[0] != "_" and isinstance(value, (list, dict, set, tuple, str)) and len(value) <= LARGEST_NAMED


def told(error: BaseException) -> "dict[str, Any]":
    """Return an error, with the last line that it passed in a function of the solution."""
    steps = [(frame, n) for frame, n in traceback.walk_tb(error.__traceback__) if PROGRAM in frame.f_globals]
    inside = [n for frame, n in steps if frame.f_code.co_name != "<module>" and frame.f_code.co_filename[0] != "<"]
    return dict(raised(error), line=inside[-1] if inside else None)


def main(path: str) -> None:
    order, home = read("_order.json"), os.getcwd()
    program = Program(path)
    if order["step"] == "record":
        rows = [Recorder(program, order).run()]
    else:
        program.load()
        for name in order["named"]:
            if name not in program.names and (name in LIBRARIES or name in MODULES):
                program.names[name] = __import__(LIBRARIES.get(name, name))
        # A student's function chooses what a helper is called with, and a helper may read the file that it is given.
        for name in order["sources"]:
            os.remove(name)
        steps: dict[str, Any] = {
            "read": read_call,
            "listed": answer_listed,
            "generated": answer_generated,
            "valid": lambda *asked: {"value": is_valid(*asked)},
            "helpers": helper_calls,
            "plain": lambda program, order, call: program.once(order["function"], call),
        }
        rows = []
        for call in order["calls"]:
            try:
                rows.append(steps[order["step"]](program, order, call))
            except BaseException as error:
                is_unset = isinstance(error, NameError) and program.errors
                rows.append(told(program.errors[0] if is_unset else error))
    os.chdir(home)
    write(RESULTS, rows)
