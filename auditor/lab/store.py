"""Finished runs on disk, one zip file each."""

from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from auditor.cache.storage import UNREADABLE, cache_root, keep_result, kept_result
from auditor.lab.recipe import Product

_PRODUCT = TypeAdapter(Product)


def load(key: str, cpu_limit: float) -> Product | None:
    """What running again under this limit would give, if an earlier run tells."""
    try:
        facts, written = kept_result(_path(key))
        product = _PRODUCT.validate_json(facts)
    except UNREADABLE:
        return None
    if product.ending == "timed-out" and product.cpu < cpu_limit:
        return None
    return within(replace(product, written=written), cpu_limit)


def within(product: Product, cpu_limit: float) -> Product:
    """One answer for every run that reached the limit, so that a warm audit decides as a cold one did."""
    return Product(ending="timed-out", cpu=cpu_limit) if product.cpu >= cpu_limit else product


def save(key: str, product: Product) -> None:
    keep_result(_path(key), _PRODUCT.dump_json(replace(product, written={})), product.written)


def _path(key: str) -> Path:
    return cache_root() / "runs" / key[:2] / f"{key}.zip"
