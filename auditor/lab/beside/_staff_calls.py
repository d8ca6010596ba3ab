"""Makes the calls in `_calls.json` on a program's function, and writes down what came of each. From Python 3.6 up.

It knows no answer and judges nothing, so a program that takes it over gains nothing.
"""
# ruff: noqa: B905

import ast
import builtins
import collections
import contextlib
import importlib
import io
import json
import os
import pickle
import random
import sys
import traceback
import types
import warnings
from typing import Any

from _staff_values import PROGRAM, decode, encode, label_of, secret_of, veiled  # type: ignore[import-not-found]

CALLS, HELPERS, RESULTS, ASKED = "_calls.json", "_helpers.json", "_results.jsonl", "_asked.json"
LONGEST_PRINT = 20_000
MOST_ASKED = 2000


class CannotCall(Exception):
    """The arguments could not be made in this environment, which is no fault of the program's."""


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text) if self.tell() < LONGEST_PRINT else len(text)


class Program:
    """The definitions in a file. Each statement is run by itself, and one that fails only leaves its names unset."""

    def __init__(self, path: str) -> None:
        self.tracer = sys.gettrace()  # an instrument follows the program, and not this file
        sys.settrace(None)
        warnings.simplefilter("ignore")
        vars(builtins).setdefault("display", print)
        module = sys.modules["_program"] = types.ModuleType("_program")
        self.names = vars(module)
        self.names.update({"__file__": os.path.abspath(path), PROGRAM: True})
        self.errors: list[BaseException] = []
        with open(path, encoding="utf-8") as file:
            self.statements = ast.parse(file.read(), self.names["__file__"]).body

    def load(self) -> None:
        for statement in self.statements:
            self.execute(statement)
        for name in os.listdir("."):
            if name.endswith(".py") and not name.startswith("_staff") and name[:-3] in sys.modules:
                setattr(sys.modules[name[:-3]], PROGRAM, True)

    def execute(self, statement: ast.stmt) -> None:
        tree = ast.parse("")
        tree.body = [s for s in self.statements if s is statement or getattr(s, "module", "") == "__future__"]
        try:
            self.traced(Printed(), lambda: exec(compile(tree, self.names["__file__"], "exec"), self.names))
        except (Exception, SystemExit) as error:
            self.errors.append(error)

    def traced(self, printed: Printed, action: Any) -> Any:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(Printed()):
            sys.settrace(self.tracer)
            try:
                return action()
            finally:
                sys.settrace(None)

    def find(self, name: str) -> Any:
        if name not in self.names:
            raise self.errors[-1] if self.errors else NameError(f"name {name!r} is not defined")
        return self.names[name]

    def made(self, data: Any) -> Any:
        return decode(data, self._resolve)

    def _resolve(self, data: Any) -> Any:
        tag, content = data["t"], data["v"]
        if tag == "function":
            return lambda *args, **kwargs: self.find(content)(*args, **kwargs)
        if tag == "object":
            value = object.__new__(self.find(data["name"]))
            for name, field in content:
                object.__setattr__(value, name, self.made(field))
            return value
        if tag == "code":
            return eval(content, {name: self.made(value) for name, value in data["names"].items()})
        if tag == "tuple":
            return collections.namedtuple(data["name"], data["fields"])(*self.made(content))
        if tag == "defaultdict":
            return collections.defaultdict(self.made(data["factory"]), content)
        return iter(self.made(content)) if tag == "iterator" else _of_library(data)

    def answer(self, function: str, call: Any) -> "dict[str, Any]":
        """Return what came of a call. A call that has `repeats` is made so often, and gives all its results."""
        if not call.get("repeats"):
            return self.once(function, call)
        with own_seeds_ignored():
            return {"draws": [self.once(function, varied(call, n))["value"] for n in range(call["repeats"])]}

    def once(self, function: str, call: Any) -> "dict[str, Any]":
        target = self.find(function)
        try:
            values, then = self.made(call["args"]), self.made(call.get("then")) or (lambda result: result)
        except (ImportError, TypeError, ValueError) as error:
            raise CannotCall(str(error)) from None
        before = [None if _is_used_up(data) else json.dumps(encode(v)) for data, v in zip(call["args"], values)]
        first_named = len(values) - len(call["keywords"])
        named, printed = dict(zip(call["keywords"], values[first_named:])), Printed()
        result = self.traced(printed, lambda: _drained(then(target(*values[:first_named], **named))))
        after = {str(n): encode(value) for n, value in enumerate(values) if before[n]}
        changed = {n: data for n, data in after.items() if json.dumps(data) != before[int(n)]}
        answer = {"value": encode(result), "changed": changed}
        return dict(answer, printed=printed.getvalue()) if result is None else answer


def _of_library(data: Any) -> Any:
    tag, content = data["t"], data["v"]
    if tag == "library":
        module = importlib.import_module(content[0])
        return getattr(module, content[1]) if content[1] else module
    if tag == "tensor":
        module = importlib.import_module("scipy.sparse" if "sparse" in data else "torch")
        return getattr(module, data.get("sparse", "tensor"))(content)
    if tag == "random":
        home = random if content == "Random" else importlib.import_module("numpy.random")
        return getattr(home, "default_rng" if content == "Generator" else content)(random.getrandbits(32))
    raise TypeError(data.get("name", tag))


def _is_used_up(data: Any) -> bool:
    return isinstance(data, dict) and data["t"] in ("iterator", "code", "function", "library", "random")


def _drained(result: Any) -> Any:
    """A generator does its work only when it is read."""
    if isinstance(result, types.GeneratorType):
        return iter([item for _, item in zip(range(10_000), result)])
    return result


def varied(call: Any, number: int) -> Any:
    """Return the call with this number for its seed, if it takes one."""
    return dict(call, args=[number if n == call.get("seed") else value for n, value in enumerate(call["args"])])


@contextlib.contextmanager
def own_seeds_ignored() -> Any:
    """A function that seeds a generator would give one result however often it is called."""
    numpy = sys.modules.get("numpy")
    changes: list[tuple[Any, str, Any]] = [(random, "seed", lambda *args, **kwargs: None)]
    if numpy:
        changes.append((numpy.random, "seed", lambda *args, **kwargs: None))
    if numpy and hasattr(numpy.random, "default_rng"):
        fresh = numpy.random.default_rng
        changes.append((numpy.random, "default_rng", lambda seed=None: fresh(random.getrandbits(64))))
    originals = [(module, name, getattr(module, name)) for module, name, _ in changes]
    try:
        for change in changes:
            setattr(*change)
        yield
    finally:
        for change in originals:
            setattr(*change)


def as_call(args: Any, kwargs: Any) -> "dict[str, Any]":
    return {"args": [encode(value) for value in (*args, *kwargs.values())], "keywords": list(kwargs)}


class StandIn:
    """Answers for a helper as the solution's does, where the table has this very call.

    The table is encrypted with the calls, so it tells no more than calling would. A call that it lacks is noted, for
    the auditor to look up before the next round.
    """

    def __init__(self, program: Program, name: str, table: "dict[str, str]", asked: "dict[str, Any]") -> None:
        self.program, self.name, self.table, self.asked = program, name, table, asked
        self.own = program.names.get(name)
        self.known: dict[Any, Any] = {}
        self.latest = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(None)
        try:
            answer = self._looked_up(args, kwargs)
            if answer:
                for number, data in answer["changed"].items():
                    _overwrite((*args, *kwargs.values())[int(number)], self.program.made(data))
                self.latest = answer["value"]
                return self.program.made(self.latest)
        finally:
            sys.settrace(tracer)
        with contextlib.suppress(Exception):
            result = self.own(*args, **kwargs)  # type: ignore[misc]
            if result is not None:
                return result
        return self.program.made(self.latest)  # any value of the right type lets this round reach the further calls

    def _looked_up(self, args: Any, kwargs: Any) -> Any:
        try:
            key: Any = pickle.dumps((args, kwargs))  # only as a quick name for the arguments
        except Exception:
            key = object()
        if key not in self.known:
            call = as_call(args, kwargs)
            secret = secret_of(self.name, call)
            entry = self.table.get(label_of(secret))
            self.known[key] = entry and json.loads(veiled(secret, bytes.fromhex(entry)))
            if entry is None and len(self.asked) < MOST_ASKED:
                self.asked[label_of(secret)] = [self.name, call]
        return self.known[key]


def _overwrite(target: Any, value: Any) -> None:
    if isinstance(target, (dict, set)):
        target.clear()
        target.update(value)
    elif hasattr(target, "_update_inplace"):
        target._update_inplace(value)
    elif hasattr(target, "__setitem__"):
        target[:] = value
    else:
        vars(target).update(vars(value))


def raised(error: BaseException) -> "dict[str, Any]":
    return {"raised": [kind.__name__ for kind in type(error).__mro__], "message": str(error)[:300]}


def read(name: str) -> Any:
    with open(name, encoding="utf-8") as file:
        return json.load(file)


def write(name: str, rows: Any) -> None:
    with open(name, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def main(path: str) -> None:
    """An error in a lone call is also printed, and fails the run, as it would under plain Python."""
    order, home = read(CALLS), os.getcwd()
    helpers = read(HELPERS) if os.path.exists(HELPERS) else {"names": []}
    program = Program(path)
    program.load()
    asked: dict[str, Any] = {}
    for name in helpers["names"]:
        stand_in = StandIn(program, name, helpers["table"], asked)
        for names in (program.names, getattr(program.names.get(order["function"]), "__globals__", {})):
            names[name] = stand_in
    answers, failure = [], None
    for call in order["calls"]:
        try:
            answers.append(program.answer(order["function"], call))
        except CannotCall:
            raise
        except BaseException as error:
            answers.append(raised(error))
            failure = error
    os.chdir(home)
    write(RESULTS, answers)
    if asked:
        write(ASKED, [list(asked.values())])
    if failure is not None and len(answers) == 1:
        traceback.print_exception(type(failure), failure, failure.__traceback__, chain=False)
        sys.exit(1)
