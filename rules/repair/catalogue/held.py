"""The types that an expression may hold, worked out from those that a traced run saw in the variables."""

import ast
from collections.abc import Callable

from rules.source.syntax import called, receiver, word_set

Held = frozenset[str]  # names of types; it is empty where nothing is known

INTEGERS = word_set("int long int64 int32")
FLOATS = word_set("float float64 float32 Decimal Fraction")
NUMBERS = INTEGERS | FLOATS
TRUTHS = word_set("bool bool_")
TEXTS = word_set("str unicode str_")
MAPPINGS = word_set("dict defaultdict Counter OrderedDict")
SETS = word_set("set frozenset")
ARRAYS = word_set("ndarray Series DataFrame")
SEQUENCES = word_set("list tuple deque ndarray Series Index")
SIZED = MAPPINGS | SETS | SEQUENCES | ARRAYS
FILES = word_set("TextIOWrapper BufferedWriter BufferedReader file")
CODE = word_set("module function type builtin_function_or_method")

_DISPLAYS = {
    ast.List: "list",
    ast.ListComp: "list",
    ast.GeneratorExp: "generator",
    ast.Tuple: "tuple",
    ast.Set: "set",
    ast.SetComp: "set",
    ast.Dict: "dict",
    ast.DictComp: "dict",
    ast.JoinedStr: "str",
    ast.Compare: "bool",
    ast.Lambda: "function",
}
_RETURNED = {
    name: result
    for result, names in {
        "int": "int len ord count index find floor ceil argmax argmin",
        "float": "float sum round abs sqrt log log2 exp pow mean",
        "str": "str chr bin repr input join format lower upper strip rstrip lstrip replace read readline",
        "list": "list sorted split splitlines readlines tolist",
        "generator": "range map filter zip enumerate reversed keys values items combinations",
        "bool": "bool any all isinstance startswith endswith isdigit isalpha isupper islower issubset issuperset",
        "tuple": "tuple",
        "set": "set union intersection difference",
        "frozenset": "frozenset",
        "dict": "dict Counter defaultdict",
        "ndarray": "array asarray zeros ones arange dot reshape",
    }.items()
    for name in names.split()
}


def held_by(node: ast.AST, seen: Callable[[ast.expr, str], Held]) -> Held:
    """`seen` looks a variable or an attribute up. With the suffix `[]` it gives the types of that one's items."""
    if isinstance(node, (ast.Name, ast.Attribute)):
        return seen(node, "")
    if isinstance(node, ast.Constant):
        return frozenset((type(node.value).__name__,))
    if isinstance(node, ast.UnaryOp):
        return frozenset(("bool",)) if isinstance(node.op, ast.Not) else held_by(node.operand, seen)
    if isinstance(node, ast.IfExp):
        return held_by(node.body, seen) | held_by(node.orelse, seen)
    if isinstance(node, ast.BinOp):
        left, right = held_by(node.left, seen), held_by(node.right, seen)
        if isinstance(node.op, ast.Div):
            return (left | right) & ARRAYS or frozenset(("float",))
        return (left | right) - NUMBERS or left | right
    if isinstance(node, ast.Subscript):
        whole = held_by(node.value, seen)
        return whole if isinstance(node.slice, ast.Slice) or whole & TEXTS else seen(node.value, "[]")
    if isinstance(node, ast.Call):
        return _returned(node, seen)
    return frozenset((_DISPLAYS[type(node)],)) if type(node) in _DISPLAYS else frozenset()


def _returned(call: ast.Call, seen: Callable[[ast.expr, str], Held]) -> Held:
    name, first = called(call), next(iter(call.args), receiver(call))
    if first and name in ("min", "max"):
        return held_by(first, seen) if len(call.args) > 1 else seen(first, "[]")
    if first and _RETURNED.get(name) == "float" and held_by(receiver(call) or first, seen) & ARRAYS:
        return frozenset(("float", "ndarray"))
    return frozenset((_RETURNED[name],)) if name in _RETURNED else frozenset()


def are_alike(first: Held, second: Held) -> bool:
    """Say whether a value of one type could stand for one of the other."""
    groups = (NUMBERS, TEXTS, SETS, MAPPINGS, frozenset(("list", "tuple", "generator")))
    return bool(first & second) or any(first & group and second & group for group in groups)
