"""The finished small runs of one program. They are thousands, so they share one file, with a line for each."""

import base64
import os
import zlib
from contextlib import suppress

from pydantic import ConfigDict, TypeAdapter

from auditor.cache.storage import cache_root
from auditor.lab.recipe import Product
from auditor.lab.store import within

_ENTRY = TypeAdapter(tuple[Product], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_LONGEST_LINE = 64 << 10


class WarmStore:
    """Lines are only appended, each in one write. One that is damaged, or that cannot be saved, is simply run again."""

    def __init__(self, program_key: str) -> None:
        self._path = cache_root() / "runs" / program_key[:2] / f"{program_key}.small"
        self._lines: dict[bytes, bytes] = {}
        with suppress(OSError):
            self._lines = dict(line.partition(b" ")[::2] for line in self._path.read_bytes().split(b"\n"))

    def load(self, key: str, cpu_limit: float) -> Product | None:
        """Return what running again under this limit would give, if an earlier run tells."""
        if key.encode() not in self._lines:
            return None
        try:
            (product,) = _ENTRY.validate_json(zlib.decompress(base64.b64decode(self._lines[key.encode()])))
        except (ValueError, zlib.error):
            return None
        if product.ending == "timed-out" and product.cpu < cpu_limit:
            return None
        return within(product, cpu_limit)

    def save(self, key: str, product: Product) -> None:
        line = base64.b64encode(zlib.compress(_ENTRY.dump_json((product,)), 1))
        if len(line) > _LONGEST_LINE:
            return
        self._lines[key.encode()] = line
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with open(descriptor, "wb", buffering=0) as file:
                file.write(b"\n%b %b" % (key.encode(), line))
