"""A function assigns a local where the outer variable that others read was meant."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import Function
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import Insert, NodeFinding
from rules.source.scopes import FUNCTIONS, Variable
from rules.source.unread import assignments, is_placeholder, is_shared, shadowings

RULE = Rule(
    id="missing-global",
    name="빠진 global 선언",
    why="함수 안에서 대입한 이름은 `global`이나 `nonlocal` 선언이 없으면 지역 변수가 된다. "
    "오류가 나지 않아도 바깥 변수는 처음 값에 머문다.",
    remedy="함수 첫 줄에 `global` 선언을 넣는다. 값을 반환해서 호출한 쪽이 받게 하면 더 좋다.",
    theme="wiring",
    minutes=2,
    drops_value=True,
    mends=True,
    firing=(
        """
        best = None

        def remember(score):
            best = score

        def report():
            print(best)
        """,
        '''
        visits = 0

        def visit(node):
            """Count one node."""
            visits += 1
        ''',
        """
        def count_leaves(tree):
            leaves = 0
            def walk(node):
                leaves = leaves + 1
            walk(tree)
            return leaves
        """,
    ),
    silent=(
        """
        best = None

        def remember(score):
            global best
            best = score

        def report():
            print(best)
        """,
        """
        labels = {}

        def mark(point):
            labels[point] = 1
        """,
        """
        def total(rows):
            result = []
            return sum(rows)

        result = total([1, 2])
        print(result)
        """,
        """
        size = 0

        def measure(rows):
            size = len(rows)
            return size * 2

        print(size)
        """,
        """
        def ranked(groups):
            first = 0
            return sorted(groups)

        first = 1
        print(list(enumerate(ranked([3, 2]), first)))
        """,
        """
        class Trainer:
            def update(self):
                rate = self.rate

        rate = 0.1
        print(rate)
        """,
    ),
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for outer, hiding, crashes in shadowings(project, module):
        given = [binding for local in hiding for binding in assignments(local)]
        first, *others = (binding.node for binding in given)
        keyword, where = ("global", "전역") if outer.scope.kind == "module" else ("nonlocal", "바깥 함수의")
        is_stopwatch = not crashes and all(_reads_clock(project, module, binding.value) for binding in given)
        # Nothing works before the fix if the function crashes, or if others wait for a value that nothing can give.
        waits = len(outer.bindings) == 1 and is_shared(module, outer)
        is_safe = crashes or (waits and not all(is_placeholder(binding.value) for binding in given))
        functions = [Function(module, node) for local in hiding if isinstance(node := local.scope.node, FUNCTIONS)]
        effect = (
            "값을 넣기 전에 그 지역 변수를 읽으므로, 이 함수는 `UnboundLocalError`로 끝난다."
            if crashes
            else f"넣은 값은 함수가 끝나면 사라지고, {where} 변수를 읽는 곳은 예전 값을 그대로 본다."
        )
        yield NodeFinding(
            first,
            key=f"{module.label(outer.bindings[0].node)}:{outer.name}",
            title=f"`{keyword}` 선언이 없어 {where} 변수 {quote(outer.name)} 값이 바뀌지 않는다",
            severity="minor" if is_stopwatch or (not crashes and _is_shortcut(module, outer)) else "major",
            scope="extra" if is_stopwatch else "required",
            note="같은 이름의 지역 변수가 새로 생긴다",
            detail=f"{quote(module.label(first))} 함수의 대입은 같은 이름의 지역 변수를 만든다. {effect}",
            remedy=f"대입하는 함수의 첫 줄에 {quote(f'{keyword} {outer.name}')} 선언을 넣는다.",
            related=[
                module.place(outer.bindings[0].node, f"{where} 변수"),
                *(module.place(node, "여기서도 지역 변수에 대입한다") for node in others),
                *(module.place(read, "바뀌지 않은 값을 읽는다") for read in outer.reads[:2]),
            ],
            edits=[Insert(function.body[0], f"{keyword} {outer.name}") for function in functions],
            risk="" if is_safe else "이름만 같은 별개의 변수라면, 바깥 변수의 값이 바뀌어 결과가 달라진다.",
        )


def _reads_clock(project: Project, module: Module, value: ast.expr | None) -> bool:
    """A clock that never starts spoils only a printed time."""
    name = project.qualified(module, value.func) if isinstance(value, ast.Call) else None
    return str(name).startswith(("time.", "datetime.", "timeit."))


def _is_shortcut(module: Module, flag: Variable) -> bool:
    """A flag that only breaks out of a loop early."""
    tests = [module.parent(read) for read in flag.reads]
    return bool(tests) and all(isinstance(test, ast.If) and isinstance(test.body[0], ast.Break) for test in tests)
