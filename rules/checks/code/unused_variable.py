"""Harmless leftovers: local variables that nothing reads. A function's are reported together."""

from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.lost_values import lost_values
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import last_name
from rules.source.unread import shadowings, unread_variables
from rules.source.walks import grouped

RULE = Rule(
    id="unused-variable",
    name="쓰지 않는 변수",
    why="읽지 않는 변수는 결과를 바꾸지 않지만, 읽는 사람이 그 쓰임을 찾게 만들고 진짜 실수를 가린다.",
    remedy="변수를 지운다. 값을 일부러 버리는 것이면 이름을 `_`로 시작한다.",
    theme="hygiene",
    minutes=1,
    blocks_from=None,
    reads_tooling=False,
    firing=(
        """
        def mean(values):
            skipped = []
            return sum(values) / len(values)
        """,
        {
            "norm.pyx": """
            def norm(double[:] values):
                cdef double total = 0, scale
                for value in values:
                    total += value * value
                return total
            """
        },
    ),
    silent=(
        """
        def first(pairs):
            for key, value in pairs:
                head, tail = key
                return head
        """,
        """
        def adults(people):
            limit = 19
            return people.query("age >= @limit")
        """,
        """
        def shift(table):
            column = table[0]
            column += 1
        """,
    ),
)


_MOST_NAMED = 5


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    explained = {local for found in shadowings(project, module) for local in found.locals}
    lost = {module.statement(found.node) for found in lost_values(project, module)}
    leftovers = (
        variable
        for variable in unread_variables(module)
        if variable.scope.kind == "function"
        and variable not in explained
        and module.statement(variable.bindings[0].node) not in lost
    )
    for variables in grouped(leftovers, lambda variable: variable.scope).values():
        first, *others = (variable.bindings[0].node for variable in variables)
        names = ", ".join(quote(variable.name) for variable in variables[:_MOST_NAMED])
        more = f" 외 {len(variables) - _MOST_NAMED}개" if len(variables) > _MOST_NAMED else ""
        yield NodeFinding(
            first,
            key=module.label(first),
            title=f"쓰지 않는 변수가 남아 있다: {names}{more}",
            severity="note",
            scope="hygiene",
            note="읽는 곳이 없다",
            detail=f"{quote(module.label(first))} 함수 안에서 한 번도 읽지 않는다.",
            related=[module.place(other, f"{quote(last_name(other))}도 읽지 않는다") for other in others],
        )
