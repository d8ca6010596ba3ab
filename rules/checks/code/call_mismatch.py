"""A call that does not fit the signature of the project's own function or class."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph, CallSite
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_tooling
from rules.source.scopes import defaults
from rules.source.syntax import is_ellipsis

RULE = Rule(
    id="call-mismatch",
    name="정의와 맞지 않는 호출",
    why="함수의 매개변수를 바꾸면서 호출하는 곳을 빠뜨리면, 그 호출에 닿는 입력에서만 `TypeError`가 난다.",
    remedy="호출의 인자를 지금의 정의에 맞추고, 그 분기를 지나는 입력으로 실행해 본다.",
    theme="wiring",
    minutes=5,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        def distance(a, b):
            return abs(a - b)

        print(distance(1, 2, 3))
        """,
        """
        class Tree:
            def fit(self, rows):
                self.rows = rows

        class Forest:
            def fit(self, rows, size):
                self.rows = rows * size

        def build(rows):
            if len(rows) < 10:
                model = Tree()
                model.fit(rows, 3)
            else:
                model = Forest()
                model.fit(rows, 3)
        """,
    ),
    silent=(
        """
        def distance(a, b, power=2):
            return abs(a - b) ** power

        print(distance(*[1, 2]), distance(1, b=2, power=1))
        """,
        """
        from tools import inject

        @inject
        def run(database):
            print(database)

        run()
        """,
    ),
)


def _mismatch(site: CallSite) -> str | None:
    """What Python would object to, as a sentence."""
    signature, call = site.function.node.args, site.call
    if site.bound and not (signature.posonlyargs or signature.args or signature.vararg):
        return "메서드에 `self` 매개변수가 없다."
    if len(call.args) > len(site.positional) and not signature.vararg:
        return f"위치 인자를 {len(site.positional)}개까지 받는데 {len(call.args)}개를 넘긴다."
    filled, keywords = site.positional[: len(call.args)], [keyword.arg or "" for keyword in call.keywords]
    nameable = [arg.arg for arg in signature.args + signature.kwonlyargs]
    optional = defaults(signature)
    needed = [*site.positional, *(arg.arg for arg in signature.kwonlyargs)]
    complaints = {
        "받지 않는 키워드 인자를 넘긴다": [name for name in keywords if name not in nameable and not signature.kwarg],
        "같은 인자를 두 번 넘긴다": [name for name in keywords if name in filled and name in nameable],
        "필수 인자가 빠졌다": [name for name in needed if name not in (*filled, *keywords, *optional)],
    }
    return next((f"{text}: {', '.join(map(quote, names))}." for text, names in complaints.items() if names), None)


def _is_final(graph: CallGraph, site: CallSite) -> bool:
    """Whether nothing can stand between the call and this signature: a decorator, a subclass or an attribute."""
    function, callee, classes = site.function, site.call.func, graph.classes
    if function.decorators - {"staticmethod", "classmethod"} or site.module.expects_failure(site.call):
        return False
    if not (owner := function.owner):
        return True
    name = function.node.name
    receivers = classes.of(site.module, callee.value) if isinstance(callee, ast.Attribute) else []
    cls = classes.named(site.module, callee) or next(iter(receivers), owner)
    lineage = classes.lineage(cls)
    if any(member.node.keywords or member.node.decorator_list for member in lineage) or classes.stored(cls, name):
        return False
    if (cls != owner and classes.is_open(cls)) or (name == "__init__" and classes.method(cls, "__new__")):
        return False
    if isinstance(callee, ast.Attribute) and classes.receiver(site.module, callee.value):
        caller = site.module.function_of(site.call)
        if caller and (caller.decorator_list or caller.name == "__new__"):
            return False
        return all(classes.method(child, name) == function for child in classes.descendants.get(cls, ()))
    return True


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    graph = project.derived(CallGraph)
    for site in (site for call in module.nodes(ast.Call) if (site := graph.sole_site(module, call))):
        function = site.function
        if not site.certain or site.unpacks or not (problem := _mismatch(site)) or not _is_final(graph, site):
            continue
        if function.module.python2 and any(isinstance(arg, ast.Tuple) for arg in site.call.args):
            continue  # the model flattens tuple parameters
        if any(map(is_ellipsis, site.call.args)):
            continue  # a blank in starter code
        callee = f"{function.module.label(function.node)}.{function.node.name}".removeprefix("<module>.")
        yield NodeFinding(
            site.call,
            key=f"{module.label(site.call)}:{callee}",
            title=f"{quote(callee.removesuffix('.__init__'))} 호출의 인자가 정의와 맞지 않는다",
            severity="minor" if is_tooling(module.path) else "major",
            note="여기서 `TypeError`가 난다",
            detail=f"{problem} 이 줄이 실행되면 `TypeError`가 난다.",
            related=[function.module.place(function.node, "정의")],
        )
