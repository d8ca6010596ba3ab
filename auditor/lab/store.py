"""Finished runs on disk. A cold run has a zip file of its own, and the warm runs of one program share a file."""

import base64
import os
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter

from auditor.cache.storage import UNREADABLE, cache_root, keep_result, kept_result
from auditor.lab.recipe import Product

_PRODUCT = TypeAdapter(Product)
_ENTRY = TypeAdapter(tuple[Product], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_LONGEST_LINE = 64 << 10


def load(key: str, cpu_limit: float) -> Product | None:
    """What running again under this limit would give, if an earlier run tells."""
    try:
        facts, written = kept_result(_path(key))
        product = _PRODUCT.validate_json(facts)
    except UNREADABLE:
        return None
    return _again(replace(product, written=written), cpu_limit)


def _again(product: Product, cpu_limit: float) -> Product | None:
    """A run that was stopped sooner does not tell how it would end under this limit."""
    return None if product.ending == "timed-out" and product.cpu < cpu_limit else within(product, cpu_limit)


def within(product: Product, cpu_limit: float) -> Product:
    """One answer for every run that reached the limit, so that a warm audit decides as a cold one did."""
    return Product(ending="timed-out", cpu=cpu_limit) if product.cpu >= cpu_limit else product


def save(key: str, product: Product) -> None:
    keep_result(_path(key), _PRODUCT.dump_json(replace(product, written={})), product.written)


def _path(key: str, suffix: str = "zip") -> Path:
    return cache_root() / "runs" / key[:2] / f"{key}.{suffix}"


class WarmStore:
    """A program's small runs are thousands, so each is a line. Lines are only appended, each in one write.

    One that is damaged, or that cannot be saved, is simply run again.
    """

    def __init__(self, program_key: str) -> None:
        self._path = _path(program_key, "small")
        self._lines: dict[bytes, bytes] = {}
        with suppress(OSError):
            self._lines = dict(line.partition(b" ")[::2] for line in self._path.read_bytes().split(b"\n"))

    def load(self, key: str, cpu_limit: float) -> Product | None:
        """Return what running again under this limit would give, if an earlier run tells."""
        try:
            (product,) = _ENTRY.validate_json(zlib.decompress(base64.b64decode(self._lines[key.encode()])))
        except (KeyError, ValueError, zlib.error):
            return None
        return _again(product, cpu_limit)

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
