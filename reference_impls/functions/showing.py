"""Encoded values as Python expressions, for a report and for a course file."""

import math
from typing import Any

from reference_impls.functions.values import SIMPLE, decode, tag_of

_USUAL_TYPES = ("float64", "int64", "bool", "str")  # which NumPy and pandas tell from the values
_MODULES = {"Fraction": "fractions.", "Decimal": "decimal."}


def show(data: Any) -> str:
    """Return an expression that makes the value, given `np`, `pd` and the standard modules that it names."""
    tag = tag_of(data)
    if tag == "float" and not math.isfinite(data):
        return f"float('{data}')"
    if tag == "list":
        return f"[{_listed(data)}]"
    if not isinstance(data, dict):
        return repr(data)
    if tag in SIMPLE:
        return _MODULES.get(tag, "") + repr(decode(data, None))
    return str(_SHOWN[tag](data) if tag in _SHOWN else data["v"])


def show_call(function: str, call: Any, arguments: list[str]) -> str:
    """Return a call with these texts for its arguments, inside whatever the course does with its result."""
    first_named = len(arguments) - len(call["keywords"])
    named = (f"{name}={text}" for name, text in zip(call["keywords"], arguments[first_named:], strict=True))
    text = f"{function}({', '.join([*arguments[:first_named], *named])})"
    around = call["then"]["v"] if call.get("then") else "_result"
    return str(around).removeprefix("lambda _result: ").replace("_result", text)


def _listed(items: list[Any]) -> str:
    return ", ".join(map(show, items))


def _tuple(data: Any) -> str:
    if "fields" in data:
        return f"{data['name']}({_listed(data['v'])})"
    return f"({_listed(data['v'])}{',' if len(data['v']) == 1 else ''})"


def _mapping(data: Any) -> str:
    text = "{" + ", ".join(f"{show(key)}: {show(value)}" for key, value in data["v"]) + "}"
    if "factory" in data:
        return f"collections.defaultdict({show(data['factory'])}, {text})"
    return text if data["t"] == "dict" else f"collections.{data['t']}({text})"


def _nested(items: list[Any], shape: list[int]) -> Any:
    if len(shape) < 2:
        return items if shape else items[0]
    step = len(items) // shape[0]
    return [_nested(items[start : start + step], shape[1:]) for start in range(0, len(items), step)]


def _array(data: Any) -> str:
    dtype = "" if data["dtype"] in _USUAL_TYPES and data["v"] else f", dtype={data['dtype']!r}"
    if not data["v"]:
        return f"np.zeros({tuple(data['shape'])}{dtype})"
    text = f"np.array({show(_nested(data['v'], data['shape']))}{dtype})"
    return f"torch.tensor({text})" if "tensor" in data else text


def _column(data: Any) -> str:
    if data["dtype"] == "category":
        return f"pd.Categorical({show(data['v'])}, {show(data['categories'])}, {data['ordered']})"
    is_plain = data["dtype"] in (*_USUAL_TYPES, "object") or data["dtype"].startswith(("datetime", "timedelta"))
    return show(data["v"]) if is_plain else f"pd.array({show(data['v'])}, dtype={data['dtype']!r})"


def _index(data: Any) -> str:
    if len(data["names"]) > 1:
        return f"pd.MultiIndex.from_tuples({show(data['v'])}, names={show(data['names'])})"
    return f"pd.Index({_column(data)}{_named(data['names'][0])})"


def _named(name: Any) -> str:
    return "" if name is None else f", name={show(name)}"


def _labelled(index: Any) -> str:
    if index["names"] != [None]:
        return f", index={_index(index)}"
    return "" if index["v"] == list(range(len(index["v"]))) else f", index={_column(index)}"


def _frame(data: Any) -> str:
    columns = zip(data["columns"]["v"], data["v"], strict=True)
    content = ", ".join(f"{show(name)}: {_column(column)}" for name, column in columns)
    return f"pd.DataFrame({{{content}}}{_labelled(data['index'])})"


def _library(data: Any) -> str:
    module, name = data["v"]
    return ".".join(filter(None, ({"builtins": "", "numpy": "np", "pandas": "pd"}.get(module, module), name)))


_GENERATORS = {"Generator": "np.random.default_rng()", "RandomState": "np.random.RandomState()"}
_SHOWN: dict[str, Any] = {
    "tuple": _tuple,
    "set": lambda data: f"{{{_listed(data['v'])}}}" if data["v"] else "set()",
    "frozenset": lambda data: f"frozenset({show(data['v'])})",
    "deque": lambda data: f"collections.deque({show(data['v'])})",
    "iterator": lambda data: f"iter({show(data['v'])})",
    **dict.fromkeys(("dict", "Counter", "OrderedDict"), _mapping),
    "array": _array,
    "index": _index,
    "series": lambda data: f"pd.Series({_column(data)}{_labelled(data['index'])}{_named(data['name'])})",
    "frame": _frame,
    "zoned": lambda data: f"pd.Timestamp({data['v'][0]!r}).tz_convert({data['v'][1]!r})",
    "library": _library,
    "random": lambda data: _GENERATORS.get(data["v"], "random.Random()"),
    "object": lambda data: f"{data['name']}({', '.join(f'{name}={show(value)}' for name, value in data['v'])})",
}
