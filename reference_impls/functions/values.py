"""Python values as plain JSON data, which is all that passes between a program's process and the auditor.

None, booleans, numbers, strings and lists stand for themselves. Any other value is `{"t": tag, "v": content, ...}`.
This file is also laid beside the student's program, so it runs on Python 3.6 and imports nothing of the auditor's.
"""

import collections
import collections.abc
import datetime
import decimal
import fractions
import hashlib
import itertools
import json
import re
import sys
import types
from typing import Any

CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset, "deque": collections.deque}
MAPPINGS = {"Counter": collections.Counter, "OrderedDict": collections.OrderedDict, "dict": dict}
# Each of these is written as a few plain values, from which it is made again.
SIMPLE: "dict[str, tuple[type, Any, Any]]" = {
    "bytes": (bytes, lambda v: [v.hex()], bytes.fromhex),
    "complex": (complex, lambda v: [v.real, v.imag], complex),
    "range": (range, lambda v: [v.start, v.stop, v.step], range),
    "Fraction": (fractions.Fraction, lambda v: [v.numerator, v.denominator], lambda a, b: fractions.Fraction(a, b)),
    "Decimal": (decimal.Decimal, lambda v: [str(v)], decimal.Decimal),
    "datetime": (datetime.datetime, lambda v: [*v.timetuple()[:6], v.microsecond], datetime.datetime),
    "date": (datetime.date, lambda v: list(v.timetuple()[:3]), datetime.date),
    "timedelta": (datetime.timedelta, lambda v: [v.days, v.seconds, v.microseconds], datetime.timedelta),
}
PROGRAM = "__program__"  # a name in the globals of the program's own functions
LONGEST_ITERATOR = 10_000
_LONGEST_INTEGER = 4096  # bits; Python refuses to write a much longer one in decimal
_NUMPY_TYPE = re.compile(r"bool|u?int(8|16|32|64)|float(16|32|64|128)|complex(64|128)|(datetime|timedelta)64\[\w+\]")
_PANDAS_TYPE = re.compile(r"boolean|U?Int(8|16|32|64)|Float(32|64)|string")


def tag_of(data: Any) -> str:
    """Return the tag of encoded data, or the name of its type where it stands for itself."""
    return str(data["t"]) if isinstance(data, dict) else type(data).__name__


def encode(value: Any) -> Any:
    """Return a value as plain data. An iterator is used up."""
    if value is None or type(value) in (bool, float, str):
        return value
    library = type(value).__module__.partition(".")[0]
    if library in _LIBRARIES:
        data = _LIBRARIES[library](value)
        if data is not NotImplemented:
            return data
    if isinstance(value, int):
        return int(value) if value.bit_length() <= _LONGEST_INTEGER else {"t": "integer", "v": hex(value)}
    if isinstance(value, (float, str)):
        return float(value) if isinstance(value, float) else str(value)
    for tag, (kind, parts, _) in SIMPLE.items():
        if isinstance(value, kind) and getattr(value, "tzinfo", None) is None:
            return {"t": tag, "v": parts(value)}
    return _collection(value)


def _collection(value: Any) -> Any:
    if isinstance(value, list):
        return [encode(item) for item in value]
    for tag, kind in CONTAINERS.items():
        if isinstance(value, kind):
            items = [encode(item) for item in value]
            data = {"t": tag, "v": sorted(items, key=json.dumps) if tag.endswith("set") else items}
            return dict(data, name=type(value).__name__, fields=list(value._fields)) if _is_named(value) else data
    if isinstance(value, collections.abc.Mapping):
        tag = type(value).__name__ if type(value).__name__ in MAPPINGS else "dict"
        data = {"t": tag, "v": [[encode(key), encode(item)] for key, item in value.items()]}
        factory = getattr(value, "default_factory", None)
        return dict(data, factory=encode(factory)) if factory in (int, float, list, set, dict) else data
    if isinstance(value, (collections.abc.Iterator, collections.abc.MappingView)):
        return {"t": "iterator", "v": [encode(item) for item in itertools.islice(value, LONGEST_ITERATOR)]}  # type: ignore[arg-type]
    return _reference(value)


def _is_named(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _reference(value: Any) -> Any:
    """Encode what only a process with the program in it can make again."""
    kind, name = type(value), getattr(value, "__name__", "")
    if isinstance(value, types.ModuleType):
        return {"t": "library", "v": [name, ""]}
    if hasattr(value, "_as_written"):
        return value._as_written
    if callable(value) and name:
        home = getattr(value, "__module__", None) or "numpy"
        if hasattr(sys.modules.get(home), PROGRAM):
            return {"t": "function", "v": name}
        if getattr(sys.modules.get(home), name, None) is value:
            return {"t": "library", "v": [home, name]}
    if kind.__name__ in ("Generator", "RandomState", "Random"):
        return {"t": "random", "v": kind.__name__}
    if hasattr(sys.modules.get(kind.__module__), PROGRAM):
        names = [*getattr(value, "__dict__", ()), *getattr(kind, "__slots__", ())]
        fields = [[field, encode(getattr(value, field, None))] for field in sorted(names) if field[:2] != "__"]
        return {"t": "object", "name": kind.__name__, "v": fields}
    return {"t": "other", "name": kind.__name__, "v": re.sub(r" at 0x[0-9a-f]+", "", repr(value))[:2000]}


def _from_numpy(value: Any) -> Any:
    np = sys.modules["numpy"]
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return encode(value.astype(value.dtype.name.partition("[")[0] + "[us]").item())
    if isinstance(value, np.generic):
        return encode(value.item())
    if not isinstance(value, np.ndarray):
        return str(value) if isinstance(value, np.dtype) else NotImplemented
    flat = np.asarray(value).ravel()
    items = flat.tolist() if flat.dtype.kind in "biuf" and flat.itemsize <= 8 else [encode(item) for item in flat]
    dtype = "str" if value.dtype.kind == "U" else str(value.dtype)
    return {"t": "array", "dtype": dtype, "shape": list(value.shape), "v": items}


def _from_pandas(value: Any) -> Any:
    pd = sys.modules["pandas"]
    if value is pd.NaT or value is getattr(pd, "NA", None):
        return None
    if isinstance(value, pd.DataFrame):
        columns = [_column(column) for _, column in value.items()]
        return {"t": "frame", "index": encode(value.index), "columns": encode(value.columns), "v": columns}
    if isinstance(value, pd.Series):
        return dict(_column(value), t="series", index=encode(value.index), name=encode(value.name))
    if isinstance(value, pd.Index):
        return dict(_column(value), t="index", names=encode(list(value.names)))
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return encode(sys.modules["numpy"].asarray(value, dtype=object))
    if isinstance(value, pd.Timestamp) and value.tzinfo:
        return {"t": "zoned", "v": [value.isoformat(), str(value.tzinfo)]}
    return str(value) if isinstance(value, pd.api.extensions.ExtensionDtype) else NotImplemented


def _column(values: Any) -> "dict[str, Any]":
    data = {"t": "column", "dtype": str(values.dtype), "v": [encode(item) for item in values.tolist()]}
    if data["dtype"] == "category":
        return dict(data, categories=encode(values.dtype.categories.tolist()), ordered=bool(values.dtype.ordered))
    return data


def _from_tensor(value: Any) -> Any:
    """A tensor and a sparse matrix are arrays that remember which they were."""
    if hasattr(value, "toarray"):
        return dict(encode(value.toarray()), sparse=type(value).__name__)
    if type(value).__name__ in ("Tensor", "Parameter"):
        return dict(encode(value.detach().cpu().numpy()), tensor=True)
    return NotImplemented


_LIBRARIES = {"numpy": _from_numpy, "pandas": _from_pandas, "scipy": _from_tensor, "torch": _from_tensor}


def decode(data: Any, resolve: Any) -> Any:
    """Return the value that plain data stands for. No code is run or imported by name: `resolve(data)` gets those."""
    if isinstance(data, list):
        return [decode(item, resolve) for item in data]
    if not isinstance(data, dict):
        return data
    tag, content = data["t"], data["v"]
    if tag in SIMPLE:
        return SIMPLE[tag][2](*content)
    if tag in MAPPINGS:
        items = {decode(key, resolve): decode(item, resolve) for key, item in content}
        return resolve(dict(data, t="defaultdict", v=items)) if "factory" in data else MAPPINGS[tag](items)
    if tag in CONTAINERS:
        return resolve(data) if "fields" in data else CONTAINERS[tag](decode(content, resolve))
    if tag == "integer":
        return int(content, 16)
    if tag == "array":
        return _array(data, resolve)
    return _table(data, resolve) if tag in ("frame", "series", "index", "zoned") else resolve(data)


def _array(data: Any, resolve: Any) -> Any:
    import numpy as np

    items, dtype = decode(data["v"], resolve), data["dtype"]
    # NumPy pads every string to the longest, which would let a short result fill the memory.
    if _NUMPY_TYPE.fullmatch(dtype) or (dtype == "str" and len(items) * max(map(len, items), default=0) < 10**7):
        array = np.array(items, dtype=dtype)
    else:
        array = np.empty(len(items), dtype=object)
        for place, item in enumerate(items):
            array[place] = item
    array = array.reshape(data["shape"])
    return resolve(dict(data, t="tensor", v=array)) if "sparse" in data or "tensor" in data else array


def _table(data: Any, resolve: Any) -> Any:
    import pandas as pd

    tag = data["t"]
    if tag == "zoned":
        return pd.Timestamp(data["v"][0]).tz_convert(data["v"][1])
    if tag == "frame":
        index = decode(data["index"], resolve)
        frame = pd.DataFrame({n: _values(column, resolve) for n, column in enumerate(data["v"])}, index=index)
        frame.columns = decode(data["columns"], resolve)
        return frame
    if tag == "series":
        return pd.Series(_values(data, resolve), decode(data["index"], resolve), name=decode(data["name"], resolve))
    names = decode(data["names"], resolve)
    if len(names) > 1:
        return pd.MultiIndex.from_tuples(decode(data["v"], resolve), names=names)
    if data["dtype"] == "int64" and data["v"] == list(range(len(data["v"]))):
        return pd.RangeIndex(len(data["v"]), name=names[0])
    return pd.Index(_values(data, resolve), name=names[0], tupleize_cols=False)


def _values(column: Any, resolve: Any) -> Any:
    """Return a column's values in its own type. One that is not known here, such as text, is left to pandas."""
    import pandas as pd

    items, dtype = decode(column["v"], resolve), column["dtype"]
    if dtype == "category":
        return pd.Categorical(items, decode(column["categories"], resolve), column["ordered"])
    if dtype == "object" or _NUMPY_TYPE.fullmatch(dtype):
        return _array(dict(column, shape=[len(items)]), resolve)
    return pd.array(items, dtype=dtype) if _PANDAS_TYPE.fullmatch(dtype) else items


def secret_of(function: str, call: Any) -> bytes:
    """Return what only someone who makes this very call can know. Rounding errors in its numbers hardly count."""
    text = json.dumps([function, call["args"], call["keywords"]], sort_keys=True)
    rounded = json.loads(text, parse_float=lambda number: float(f"{float(number):.10g}"))
    return hashlib.sha256(json.dumps(rounded).encode()).digest()


def label_of(secret: bytes) -> str:
    return hashlib.sha256(secret).hexdigest()[:32]


def veiled(secret: bytes, text: bytes) -> bytes:
    """Encrypt a text, or decrypt it again."""
    pad = hashlib.shake_256(secret).digest(len(text))
    return (int.from_bytes(text, "big") ^ int.from_bytes(pad, "big")).to_bytes(len(text), "big")
