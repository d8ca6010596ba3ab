"""A default list, dict or set is filled, so each call starts with what the last one left."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph, CallSite, Function, functions
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import defaults
from rules.source.syntax import called, words

RULE = Rule(
    id="mutable-default",
    name="호출 사이에 남는 기본값",
    why="기본값은 함수를 정의할 때 한 번만 만들어진다. "
    "기본값인 리스트를 채우면 다음 호출은 지난 호출의 내용에서 시작한다.",
    remedy="기본값을 `None`으로 두고, 함수 안에서 `None`이면 새로 만든다.",
    theme="correctness",
    minutes=2,
    firing=(
        """
        def path_to(node, steps=[]):
            steps.append(node)
            return steps

        print(path_to(1), path_to(2))
        """,
        """
        class Node:
            def __init__(self, children={}):
                self.children = children

            def attach(self, value):
                self.children[value] = Node()

        Node().attach("yes")
        """,
    ),
    silent=(
        """
        def width(sizes=[64, 32]):
            return sum(sizes)

        print(width(), width())
        """,
        """
        def square(number, known={}):
            if number not in known:
                known[number] = number * number
            return known[number]

        print(square(1), square(2))
        """,
    ),
)

_FILLING = ("append", "extend", "add", "insert")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for function in functions(module):
        for name, default in defaults(function.node.args).items():
            if not _is_container(default) or not {"memo", "cache"}.isdisjoint(words(name)):
                continue
            change = _change(function, name)
            sites = project.derived(CallGraph).callers(function) if change else []
            sites = [site for site in sites if not site.unpacks and site.argument(name) is None]
            if not change or not _is_repeated(sites, function):
                continue
            yield NodeFinding(
                default,
                key=f"{module.label(default)}:{name}",
                title=f"{quote(name)} 매개변수의 기본값을 여러 호출이 함께 쓴다",
                severity="major",
                note="한 번만 만들어진다",
                detail="이 기본값에 넣은 내용은 함수가 끝나도 남아서, 인자를 생략한 다음 호출의 결과에 섞인다.",
                related=[
                    module.place(change, "여기서 채운다"),
                    *(site.module.place(site.call, "기본값으로 호출한다") for site in sites[:2]),
                ],
            )


def _is_container(node: ast.expr) -> bool:
    return called(node) in ("list", "dict", "set", "defaultdict") or isinstance(node, (ast.List, ast.Dict, ast.Set))


def _is_repeated(sites: list[CallSite], function: Function) -> bool:
    """A recursive function may use its default to collect over one outer call."""
    if function.node.name != "__init__":
        sites = [site for site in sites if site.module.function_of(site.call) is not function.node]
    return len(sites) > 1 or any(site.module.loops(site.call) for site in sites)


def _change(function: Function, name: str) -> ast.AST | None:
    """Where the default is filled, under its own name or as the attribute that keeps it."""
    module = function.module
    holders = list(module.sole_reads(function.variable(name).bindings[0].node))
    for keeper in [module.assigned_to(read) for read in holders]:
        if isinstance(keeper, ast.Attribute) and function.owner:
            holders += module.sole_reads(keeper)
    return next((holder for holder in holders if _is_filled(module, holder)), None)


def _is_filled(module: Module, holder: ast.AST) -> bool:
    """A parameter that is only given keys may be a cache or a table of settings."""
    user = module.parent(holder)
    if isinstance(user, ast.Subscript) and user.value is holder and isinstance(user.ctx, ast.Store):
        return isinstance(holder, ast.Attribute) and not isinstance(user.slice, ast.Constant)
    return isinstance(user, ast.Attribute) and user.attr in _FILLING
