"""Follows the rows of a data set through a program, to find where held-out rows influence training."""

import ast

from rules.source.module import Module
from rules.source.syntax import is_ordering

_LEARNING = ("fit", "fit_transform", "partial_fit", "fit_generator", "factorize", "backward", "cross_val_score")
_CHOOSING = ("argmax", "argmin", "index")


def may_learn(module: Module) -> bool:
    """Return whether a module is worth walking. The rest of this package is imported only if one is."""
    if module.calls_named(*_LEARNING):
        return True
    text = module.text.lower()
    if "test" not in text:
        return False
    if "train" in text and module.calls_named("to_csv"):
        return True
    if "best" not in text and "epoch" not in text:
        return False
    tests = (part for branch in module.nodes(ast.If) for part in ast.walk(branch.test))  # as in `if score > best`
    return bool(module.calls_named(*_CHOOSING)) or any(map(is_ordering, tests))
