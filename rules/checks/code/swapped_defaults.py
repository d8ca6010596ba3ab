"""Two settings that have each other's default in two places."""

import ast
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import Function, functions
from rules.source.module import Module
from rules.source.options import module_options
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import defaults
from rules.source.syntax import literal

RULE = Rule(
    id="swapped-defaults",
    name="뒤바뀐 기본값",
    why="같은 기본값을 두 곳에 적으면 어긋나기 쉽다. 두 설정의 값이 정확히 반대라면 한쪽은 잘못 옮겨 적은 것이다.",
    remedy="맞는 쪽을 정하고, 기본값은 한 곳에만 적는다.",
    theme="wiring",
    minutes=2,
    reads_tooling=False,
    firing=(
        """
        class Model:
            def __init__(self):
                self.rate = 20
                self.epochs = 0.01

            def fit(self, rate=0.01, epochs=20):
                self.rate, self.epochs = rate, epochs
        """,
    ),
    silent=(
        """
        class Model:
            def __init__(self):
                self.rate = 0.05
                self.epochs = 10

            def fit(self, rate=0.01, epochs=20):
                self.rate, self.epochs = rate, epochs
        """,
        """
        def right(x=1, y=0):
            return x, y

        def up(x=0, y=1):
            return x, y
        """,
    ),
)


_MOST_SETTINGS = 30


class _Setting(NamedTuple):
    module: Module
    node: ast.expr
    name: str
    value: object

    @property
    def plain(self) -> str:
        return self.name.replace("_", "").lower()


Pair = tuple[_Setting, _Setting]


def _groups(function: Function) -> Iterator[list[_Setting]]:
    """A signature's defaults, and the constants that a constructor stores."""
    module = function.module
    yield [_Setting(module, node, name, literal(node)) for name, node in defaults(function.node.args).items()]
    if function.node.name == "__init__":
        stores = (statement for statement in function.node.body if isinstance(statement, ast.Assign))
        yield [
            _Setting(module, store.value, target.attr, literal(store.value))
            for store in stores
            if isinstance(target := store.targets[0], ast.Attribute)
        ]


def _pairs(group: list[_Setting]) -> Iterator[Pair]:
    """0 and 1 trade places for many good reasons, so one of the two values must be more particular."""
    numbers = sorted((s for s in group if type(s.value) in (int, float)), key=lambda setting: setting.plain)
    for first, second in combinations(numbers[:_MOST_SETTINGS], 2):
        if first.value != second.value and not {first.value, second.value} <= {-1, 0, 1}:
            yield first, second


def _swaps(project: Project, module: Module) -> Iterator[tuple[Pair, Pair]]:
    """Within one class, among a module's functions, or between the options and anything that the program defines."""
    declared = [_Setting(module, o.node, o.dest, o.default) for o in module_options(project, module) if o.flags]
    seen: dict[object, Pair] = {("options", a.plain, b.plain, a.value, b.value): (a, b) for a, b in _pairs(declared)}
    modules = project.closure(module.path) if seen else [module]
    for other in modules:
        for function in sorted(functions(other), key=lambda function: function.node.lineno):
            for a, b in (pair for group in _groups(function) for pair in _pairs(group)):
                homes = ("options", function.owner) if other is module else ("options",)
                opposites = (seen.get((home, a.plain, b.plain, b.value, a.value)) for home in homes)
                if earlier := next(filter(None, opposites), None):
                    yield earlier, (a, b)
                seen.setdefault((function.owner, a.plain, b.plain, a.value, b.value), (a, b))


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for (a, b), (other_a, other_b) in dict(_swaps(project, module)).items():
        first, second = sorted((a.node, b.node), key=lambda node: node.lineno)
        yield NodeFinding(
            first,
            key=f"{module.label(first)}:{a.plain},{b.plain}",
            title=f"두 설정의 기본값이 서로 바뀌어 있다: {quote(a.name)}, {quote(b.name)}",
            severity="minor",
            note="다른 곳과 값이 반대다",
            detail=f"여기서는 {quote(f'{a.name}={a.value}, {b.name}={b.value}')}, "
            f"{quote(other_a.module.label(other_a.node))}에서는 "
            f"{quote(f'{a.name}={b.value}, {b.name}={a.value}')}이다.",
            related=[
                module.place(second, "짝이 되는 설정"),
                *(s.module.place(s.node, f"여기서는 {quote(f'{s.name}={s.value}')}") for s in (other_a, other_b)),
            ],
        )
