"""Harmless leftovers: local variables that nothing reads. A function's are reported together."""

from collections import defaultdict
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.finding import Finding
from rules.rule import Rule
from rules.source.lost_values import lost_values
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_tooling
from rules.source.scopes import Scope, Variable
from rules.source.shadowing import shadowings
from rules.source.unread import unread_variables

RULE = Rule(
    id="unused-variable",
    name="쓰지 않는 변수",
    why="읽지 않는 변수는 결과를 바꾸지 않지만, 읽는 사람이 그 쓰임을 찾게 만들고 진짜 실수를 가린다.",
    remedy="변수를 지운다. 값을 일부러 버리는 것이면 이름을 `_`로 시작한다.",
    theme="hygiene",
    minutes=1,
    blocks_from=None,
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


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    explained = {local for found in project.derived(shadowings) for local in found.locals}
    lost = {(found.module, found.module.statement(found.node)) for found in project.derived(lost_values)}
    leftovers: dict[tuple[Module, Scope], list[Variable]] = defaultdict(list)
    for module, variable in project.derived(unread_variables):
        local = variable.scope.kind == "function" and not is_tooling(module.path)
        if local and variable not in explained and (module, module.statement(variable.bindings[0].node)) not in lost:
            leftovers[module, variable.scope].append(variable)
    for (module, _), variables in leftovers.items():
        first = variables[0].bindings[0].node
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
            related=[
                module.place(other.bindings[0].node, f"{quote(other.name)}도 읽지 않는다") for other in variables[1:]
            ],
        ).weighed(RULE.id, project, module)
