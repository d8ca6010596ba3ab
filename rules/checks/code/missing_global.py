"""A function assigns a local where the outer variable that others read was meant."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import Files, quote
from rules.finding import Finding
from rules.repair.edit import Insert
from rules.repair.rewriting import rewrite
from rules.rule import Rule
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import FUNCTIONS
from rules.source.shadowing import Shadowing, is_shared, shadowings
from rules.source.unread import assignments, is_placeholder

RULE = Rule(
    id="missing-global",
    name="빠진 global 선언",
    why="함수 안에서 대입한 이름은 `global`이나 `nonlocal` 선언이 없으면 지역 변수가 된다. "
    "오류가 나지 않아도 바깥 변수는 처음 값에 머문다.",
    remedy="함수 첫 줄에 `global` 선언을 넣는다. 값을 반환해서 호출한 쪽이 받게 하면 더 좋다.",
    theme="wiring",
    minutes=2,
    drops_value=True,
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


def _is_stopwatch(project: Project, found: Shadowing) -> bool:
    """A clock that never starts spoils only a printed time."""
    values = [binding.value for local in found.locals for binding in assignments(local)]
    calls = (project.qualified(found.module, value.func) if isinstance(value, ast.Call) else None for value in values)
    return not found.crashes and all(str(name).startswith(("time.", "datetime.", "timeit.")) for name in calls)


def _is_shortcut(found: Shadowing) -> bool:
    """A flag that only breaks out of a loop early."""
    tests = [found.module.parent(read) for read in found.outer.reads]
    breaks = [isinstance(test, ast.If) and isinstance(test.body[0], ast.Break) for test in tests]
    return not found.crashes and bool(breaks) and all(breaks)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for found in project.derived(shadowings):
        module, name = found.module, quote(found.outer.name)
        first, *others = [binding.node for local in found.locals for binding in assignments(local)]
        where = "전역" if found.keyword == "global" else "바깥 함수의"
        stopwatch = _is_stopwatch(project, found)
        effect = (
            "값을 넣기 전에 그 지역 변수를 읽으므로, 이 함수는 `UnboundLocalError`로 끝난다."
            if found.crashes
            else f"넣은 값은 함수가 끝나면 사라지고, {where} 변수를 읽는 곳은 예전 값을 그대로 본다."
        )
        yield NodeFinding(
            first,
            key=found.key,
            title=f"`{found.keyword}` 선언이 없어 {where} 변수 {name} 값이 바뀌지 않는다",
            severity="minor" if stopwatch or _is_shortcut(found) else "major",
            scope="extra" if stopwatch else "required",
            note="같은 이름의 지역 변수가 새로 생긴다",
            detail=f"{quote(module.label(first))} 함수의 대입은 같은 이름의 지역 변수를 만든다. {effect}",
            remedy=f"대입하는 함수의 첫 줄에 {quote(f'{found.keyword} {found.outer.name}')} 선언을 넣는다.",
            related=[
                module.place(found.outer.bindings[0].node, f"{where} 변수"),
                *(module.place(node, "여기서도 지역 변수에 대입한다") for node in others),
                *(module.place(read, "바뀌지 않은 값을 읽는다") for read in found.outer.reads[:2]),
            ],
        ).weighed(RULE.id, project, module)


@RULE.fixes
def fix(project: Project, reported: Finding) -> Files:
    for found in project.derived(shadowings):
        if (found.module.path, found.key) == (reported.path, reported.key):
            functions = [local.scope.node for local in found.locals if isinstance(local.scope.node, FUNCTIONS)]
            starts = [function.body[ast.get_docstring(function) is not None] for function in functions]
            code = f"{found.keyword} {found.outer.name}"
            return rewrite(project, found.module, *(Insert(start, code) for start in starts), risk=_risk(found))
    return {}


def _risk(found: Shadowing) -> str:
    """Nothing works before the fix if the function crashes, or if others wait for a value that nothing can give."""
    values = [binding.value for local in found.locals for binding in assignments(local)]
    waits = len(found.outer.bindings) == 1 and is_shared(found.module, found.outer)
    if found.crashes or (waits and not all(map(is_placeholder, values))):
        return ""
    return "이름만 같은 별개의 변수라면, 바깥 변수의 값이 바뀌어 결과가 달라진다."
