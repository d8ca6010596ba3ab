"""Numbers in binary files: NumPy's arrays, and the tensors of a PyTorch checkpoint, read without PyTorch."""

import io
import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference_impls.common.task import Files

_FLOATS = {"HalfStorage": np.float16, "FloatStorage": np.float32, "DoubleStorage": np.float64}


def close(first: bytes, second: bytes, tolerance: float) -> bool:
    """Whether two `.npy` files hold the same fractions, to within a share of the largest."""
    a, b = (np.load(io.BytesIO(data), allow_pickle=False) for data in (first, second))
    if a.shape != b.shape or a.dtype != b.dtype or a.dtype.kind not in "fc":
        return False
    largest = np.abs(a[np.isfinite(a)]).max(initial=0)
    return bool(np.allclose(a, b, rtol=0, atol=largest * tolerance, equal_nan=True))


def with_tensors_as_arrays(members: Files) -> Files:
    """A checkpoint's members, its raw floats as `.npy` and without its checksum. Any other zip stays as it is."""
    index = next((name for name in members if name.endswith("/data.pkl")), None)
    if index is None:
        return members
    reader = _Index(io.BytesIO(members[index]))
    try:
        reader.load()
    except (pickle.UnpicklingError, EOFError, TypeError, AttributeError, LookupError):
        return members
    floats = {f"{index.removesuffix('.pkl')}/{key}": _FLOATS.get(kind) for key, kind in reader.storages.items()}
    return {
        name: _saved(np.frombuffer(data, floats[name])) if floats.get(name) else data
        for name, data in members.items()
        if not name.endswith("/serialization_id")
    }


def _saved(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


class _Inert(dict[object, object]):
    """Stands in for every class and function that a pickle names, so that loading runs none of them."""

    def __init__(self, *arguments: object) -> None:
        super().__init__()

    def __setstate__(self, state: object) -> None:
        pass


class _Index(pickle.Unpickler):
    """Notes the type of each storage, by its key."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.storages: dict[str, str] = {}

    def find_class(self, module: str, name: str) -> type:
        return type(name, (_Inert,), {})

    def persistent_load(self, pid: Any) -> None:
        self.storages[pid[2]] = pid[1].__name__
