"""A neighbourhood radius that is parsed as an integer. Reading suspects it, and a run decides."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from reference_impls.common.text import quote
from rules.finding import Result
from rules.rule import Rule
from rules.source.calls import CallGraph
from rules.source.module import Module
from rules.source.options import module_options
from rules.source.origins import options_behind
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import argument, last_name, words

if TYPE_CHECKING:
    from rules.subject import Subject


RULE = Rule(
    id="integer-eps",
    name="정수로만 받는 반경",
    why="반경은 거리이므로 실수다. 정수로만 받으면 좌표의 단위가 작은 데이터에는 쓸 수 없다.",
    remedy="반경을 `float`으로 변환한다.",
    theme="edges",
    minutes=1,
    blocks_from=None,
    symptom="failing",
    mends=True,
    firing=(
        """
        import sys

        eps = int(sys.argv[1])
        print(eps)
        """,
        """
        import argparse

        parser = argparse.ArgumentParser()
        parser.add_argument("radius", type=int)
        print(parser.parse_args().radius)
        """,
    ),
    silent=(
        """
        import sys

        eps = float(sys.argv[1])
        min_points = int(sys.argv[2])
        print(int(eps * 10), min_points)
        """,
    ),
)


_RADIUS = frozenset(("eps", "epsilon", "radius"))


def _is_radius(name: str) -> bool:
    return bool(_RADIUS.intersection(words(name))) and not {"n", "num", "max", "count"}.intersection(words(name))


def _is_count(module: Module, name: str) -> bool:
    """`range(eps)` counts episodes or epochs."""
    return any(last_name(bound) == name for call in module.calls_named("range", "xrange") for bound in call.args)


def _conversions(project: Project, module: Module) -> list[tuple[ast.expr, str]]:
    """Where the radius becomes an integer, as the name `int` where that converts the radius alone."""
    found: list[tuple[ast.expr, str]] = []
    for call in module.calls_named("int"):
        if len(call.args) == 1 and project.qualified(module, call.func) == "builtins.int":
            receivers = project.derived(CallGraph).receivers(module, call)
            names = [last_name(module.assigned_to(call)), last_name(call.args[0]), *(name for _, name in receivers)]
            radius = next(filter(_is_radius, names), None)
            if radius and _is_typed_in(project, module, call.args[0]) and not _is_count(module, radius):
                found.append((call.func, radius))
    for option in module_options(project, module):
        is_radius = _is_radius(option.dest) and not _is_count(module, option.dest)
        if option.type == "int" and option.path == module.path and is_radius:
            if isinstance(option.node, ast.Call):
                found.append((argument(option.node, None, "type") or option.node, option.dest))
            elif not found and isinstance(option.node, ast.Name):
                found.append((option.node, option.dest))
    return found


def _is_typed_in(project: Project, module: Module, value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return last_name(value.func) in ("input", "raw_input")
    return any(option.source == "argv" or option.type != "int" for option in options_behind(project, module, value))


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    conversions = _conversions(project, module)
    for node, name in conversions[:1]:
        yield NodeFinding(
            node,
            key="eps",
            title=f"반경 {quote(name)} 값을 정수로만 받는다",
            severity="minor",
            scope="extra",
            basis="suspected",
            note="정수로 변환한다",
            detail="`2.5`처럼 소수점이 있는 반경은 정수로 변환할 수 없다.",
            edits=[Replace(cast, "float") for cast, _ in conversions if last_name(cast) == "int"],
            risk="반경이 아니라 횟수를 뜻하는 값이면, 정수가 필요한 곳에서 오류가 난다.",
        )


@RULE.observes
def observe(subject: Subject) -> Iterable[Result]:
    from rules.checks.runs.edge_inputs import observe_fractional_eps

    return observe_fractional_eps(subject)
