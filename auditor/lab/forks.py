"""Runs that count, forked from a warm interpreter. A function's cases are short, and its libraries are heavy."""

from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.lab.calibration import pace
from auditor.lab.recipe import Product, Recipe
from auditor.lab.workshop import CALIBRATED_FROM, Workshop
from auditor.runtimes.runtime import Runtime
from auditor.sandbox.host import is_linux

if TYPE_CHECKING:  # its module imports what only Linux has
    from auditor.lab.warm import WarmRunner

_COLD_START = 5.0  # CPU seconds on top of a limit, where there is no warm interpreter


class Forks:
    """The invariant: no run that may be shown follows a secret one in one sandbox, where it could find traces of it."""

    def __init__(self, workshop: Workshop, entry: str) -> None:
        self._workshop, self._entry = workshop, entry
        self._runners: dict[bool, WarmRunner] = {}  # by whether it has seen a secret

    def perform(self, recipe: Recipe, runtime: Runtime, cpu_limit: float, is_secret: bool) -> Product:
        if not is_linux():
            return self._workshop.perform(recipe, runtime, cpu_limit + _COLD_START)
        from auditor.lab.warm import WarmRunner

        if is_secret not in self._runners:
            # Hidden cases come after the public ones, so they take over that interpreter and its imports.
            taken = self._runners.pop(False, None) if is_secret else None
            self._runners[is_secret] = taken or WarmRunner(self._workshop, self._entry)
        product = self._runners[is_secret].perform(recipe, runtime, cpu_limit)
        return replace(product, pace=pace(product.cpu)) if product.cpu >= CALIBRATED_FROM else product

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()
