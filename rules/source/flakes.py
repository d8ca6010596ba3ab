"""What pyflakes says about a module. It is asked at most once, and only about modules that give a reason to ask."""

from typing import NamedTuple

from pyflakes.checker import Checker

from rules.memo import remembered
from rules.source.module import Module


class Flake(NamedTuple):
    """`kind` is the name of pyflakes's message class, and `text` its English message."""

    kind: str
    position: tuple[int, int]
    text: str


@remembered
def flakes(module: Module) -> list[Flake]:
    """Return pyflakes's messages. It recurses, so this may raise `RecursionError`."""
    messages = Checker(module.tree, module.path, withDoctest=False).messages
    return [Flake(type(m).__name__, (m.lineno, m.col), m.message % m.message_args) for m in messages]
