"""Follows the rows of a data set through a program, to find where held-out rows influence training."""

from rules.source.module import Module

_LEARNING = ("fit", "fit_transform", "partial_fit", "fit_generator", "factorize", "backward", "cross_val_score")


def may_learn(module: Module) -> bool:
    """Return whether a module is worth walking. The rest of this package is imported only if one is."""
    text = module.text.lower()
    return bool(module.calls_named(*_LEARNING)) or ("test" in text and ("best" in text or "epoch" in text))
