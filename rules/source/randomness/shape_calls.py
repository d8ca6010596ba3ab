"""The shapes that builtins, common libraries and the methods of built-in types return."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from rules.source.randomness.shapes import (
    LINES,
    NOTHING,
    NUMBER,
    TABLE,
    TEXT,
    Order,
    Shape,
    element,
    indexed,
    join,
    of,
    record,
)
from rules.source.syntax import argument, is_call, last_name, word_set


class Call(NamedTuple):
    """A call, and the means to ask about its parts."""

    node: ast.Call
    shape: Callable[[ast.expr], Shape]
    order: Callable[[ast.expr], Order]  # of iterating over the expression
    shown: Callable[[ast.expr], Order]  # of turning it into text

    def arg(self, index: int = 0) -> Shape:
        return self.shape(self.node.args[index]) if index < len(self.node.args) else NOTHING

    def elements(self) -> list[Shape]:
        """What iterating over each argument gives."""
        return [element(self.shape(arg)) for arg in self.node.args]

    def orders(self, start: int = 0, stop: int | None = None) -> Order:
        return frozenset().union(*map(self.order, self.node.args[start:stop]))

    def sequence(self, item: Shape, start: int = 0, stop: int | None = 1) -> Shape:
        """A sequence that runs in the order of these arguments."""
        return of("list", item=item, order=self.orders(start, stop))

    def text(self, *more: ast.expr) -> Shape:
        parts = (*more, *self.node.args, *(keyword.value for keyword in self.node.keywords))
        return of("text", order=frozenset().union(*map(self.shown, parts)))


def _map(call: Call) -> Shape:
    name = last_name(argument(call.node, 0))
    inner = element(call.arg(1))
    if name in ("set", "frozenset", "list", "tuple", "sorted"):
        kinds = {"list": ("list",), "tuple": ("list",), "sorted": ("list", "sorted")}.get(name, ("set",))
        return call.sequence(of(*kinds, item=element(inner)), 1, None)
    return call.sequence(_CASTS.get(name, NOTHING), 1, None)


def _range(call: Call) -> Shape:
    """`range(len(items))` walks the items in their order."""
    lengths = [arg for arg in call.node.args if is_call(arg, "len") and arg.args]
    sized = [shape for arg in lengths if "list" in (shape := call.shape(arg.args[0])).kinds]
    orders = (shape.order for shape in sized if "sorted" not in shape.kinds)
    return of("list", item=NUMBER, order=frozenset().union(*orders))


def _dict(call: Call) -> Shape:
    if "dict" in call.arg().kinds:
        return call.arg()
    pair = element(call.arg())
    return of("dict", key=indexed(pair, 0), item=indexed(pair, 1), order=call.orders(0, 1))


def _array(call: Call) -> Shape:
    typed = argument(call.node, 1, "dtype")
    return call.sequence(element(call.arg())) if typed is None or last_name(typed) in ("str", "object") else NOTHING


def _pick(call: Call) -> Shape:
    return element(call.arg()) if len(call.node.args) == 1 else join(*map(call.shape, call.node.args))


def _each(*entries: tuple[str, str, Callable[[Call], Shape]]) -> dict[str, Callable[[Call], Shape]]:
    return {f"{owner}.{name}": result for owner, names, result in entries for name in names.split()}


_CASTS = {"int": NUMBER, "float": NUMBER, "len": NUMBER, "str": TEXT, "strip": TEXT, "rstrip": TEXT, "split": LINES}
_MADE = {"set": of("set"), "list": of("list"), "dict": of("dict"), "int": NUMBER, "float": NUMBER}
RESULTS = _each(
    ("builtins", "int float len round abs ord bool eval", lambda call: NUMBER),
    ("builtins", "input raw_input chr", lambda call: TEXT),
    ("builtins", "str repr", Call.text),
    ("builtins", "open", lambda call: LINES),
    ("builtins", "set frozenset", lambda call: of("set", item=element(call.arg()), order=call.orders())),
    ("builtins", "list tuple iter reversed", lambda call: call.sequence(element(call.arg()))),
    ("builtins", "sorted", lambda call: of("list", "sorted", item=element(call.arg()))),
    ("builtins", "filter", lambda call: call.sequence(element(call.arg(1)), 1, 2)),
    ("builtins", "enumerate", lambda call: call.sequence(record([NUMBER, element(call.arg())]))),
    ("builtins", "zip", lambda call: call.sequence(record(call.elements()), 0, None)),
    ("builtins", "map", _map),
    ("builtins", "range", _range),
    ("builtins", "dict", _dict),
    ("builtins", "min max next", _pick),
    ("collections", "OrderedDict", _dict),
    ("collections", "deque", lambda call: call.sequence(element(call.arg()))),
    ("collections", "defaultdict", lambda call: of("dict", item=_MADE.get(last_name(argument(call.node, 0))))),
    ("collections", "Counter", lambda call: of("dict", key=element(call.arg()), item=NUMBER, order=call.orders())),
    ("copy", "copy deepcopy", Call.arg),
    ("csv", "reader", lambda call: of("list", item=LINES)),
    ("itertools", "combinations permutations", lambda call: call.sequence(call.sequence(element(call.arg())))),
    ("itertools", "chain", lambda call: call.sequence(join(*call.elements()), 0, None)),
    ("itertools", "chain.from_iterable", lambda call: call.sequence(element(element(call.arg())))),
    ("json", "dumps", lambda call: TEXT if argument(call.node, None, "sort_keys") else call.text()),
    ("numpy", "array asarray", _array),
    ("numpy", "unique sort", lambda call: of("list", "sorted", item=element(call.arg()))),
    ("os", "listdir", lambda call: LINES),
    ("pandas", "read_csv read_table", lambda call: TABLE),
    ("re", "split findall", lambda call: LINES),
    ("tqdm", "tqdm", lambda call: call.sequence(element(call.arg()))),
)
_TEXT_METHODS = word_set("strip rstrip lstrip lower upper readline read")
_LINES_METHODS = word_set("split rsplit splitlines readlines")
_SET_METHODS = word_set("union intersection difference symmetric_difference")
_SAME_METHODS = word_set("copy tolist to_numpy drop dropna reset_index unique replace")


def method_result(call: Call, owner: ast.expr, name: str) -> Shape:
    """What a method of a string, container or table returns."""
    if name in _LINES_METHODS:
        return LINES if "cell" not in call.shape(owner).kinds else NOTHING
    if name == "join":
        items = element(call.arg())
        return of("text", order=call.orders(0, 1) | (items.order if "text" in items.kinds else frozenset()))
    if name == "format":
        return call.text(owner)
    if name in _TEXT_METHODS:
        return of("text", order=call.shape(owner).order)
    if name in _SET_METHODS and "set" in (shape := call.shape(owner)).kinds:
        others = call.elements() if name in ("union", "symmetric_difference") else ()
        return of("set", item=join(element(shape), *others))
    if name in _SAME_METHODS:
        return call.shape(owner)
    if name in ("get", "pop", "popleft", "setdefault"):
        return call.shape(owner).item or NOTHING
    if name in ("keys", "values", "items", "most_common") and "dict" in (shape := call.shape(owner)).kinds:
        key, value = shape.key or NOTHING, shape.item or NOTHING
        viewed = {"keys": key, "values": value}.get(name) or record([key, value])
        return of("list", *(["view"] if name == "keys" else []), item=viewed, order=call.order(owner))
    return NOTHING
