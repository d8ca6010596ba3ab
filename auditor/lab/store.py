"""Finished runs on disk, one zip file each."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from auditor.cache.storage import UNREADABLE, cache_root, keep
from auditor.lab.recipe import Product

_PRODUCT = TypeAdapter(Product)
_FACTS, _FILES = "product.json", "written/"


def load(key: str, cpu_limit: float) -> Product | None:
    """What running again under this limit would give, if an earlier run tells."""
    try:
        with zipfile.ZipFile(_path(key)) as archive:
            product = _PRODUCT.validate_json(archive.read(_FACTS))
            names = [name for name in archive.namelist() if name.startswith(_FILES)]
            written = {name.removeprefix(_FILES): archive.read(name) for name in names}
    except UNREADABLE:
        return None
    if product.ending == "timed-out" and product.cpu < cpu_limit:
        return None
    return within(replace(product, written=written), cpu_limit)


def within(product: Product, cpu_limit: float) -> Product:
    """One answer for every run that reached the limit, so that a warm audit decides as a cold one did."""
    return Product(ending="timed-out", cpu=cpu_limit) if product.cpu >= cpu_limit else product


def save(key: str, product: Product) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_FACTS, _PRODUCT.dump_json(replace(product, written={})))
        for path, data in product.written.items():
            archive.writestr(_FILES + path, data)
    keep(_path(key), buffer.getvalue())


def _path(key: str) -> Path:
    return cache_root() / "runs" / key[:2] / f"{key}.zip"
