"""Answers that are worked out once, and last as long as the object that they are about."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def remembered(compute: F) -> F:
    """Like `functools.cache`, but the answers are kept on the first argument. All arguments go by position."""
    name = f"{compute.__module__}.{compute.__qualname__}"

    @wraps(compute)
    def recall(owner: object, *key: object) -> Any:
        known = vars(owner).setdefault(name, {})
        if key not in known:
            known[key] = compute(owner, *key)
        return known[key]

    return cast("F", recall)
