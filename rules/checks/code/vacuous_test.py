"""An assertion that lets wrong values pass."""

import ast
from collections.abc import Iterator

from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import literal

RULE = Rule(
    id="vacuous-test",
    name="틀려도 통과하는 검사",
    why="실패해야 할 때 실패하지 않는 검사는 확인했다는 믿음만 준다.",
    remedy="실수는 `math.isclose`나 `abs(a - b) < 허용 오차`로 비교한다. "
    "메시지는 괄호 없이 `assert 조건, 메시지`로 쓴다.",
    theme="results",
    minutes=2,
    blocks_from=None,
    firing=(
        """
        def test_entropy(entropy):
            assert entropy([1, 1]) - 1.0 < 1e-9
        """,
        """
        def test_size(rows):
            assert (len(rows) == 3, "three rows")
        """,
    ),
    silent=(
        """
        def test_entropy(entropy):
            assert abs(entropy([1, 1]) - 1.0) < 1e-9
        """,
    ),
)


_LARGEST_TOLERANCE = 0.1


def _flaw(test: ast.expr) -> str | None:
    if isinstance(test, ast.Tuple) and test.elts:
        return "조건과 메시지를 괄호로 묶으면 튜플이 되고, 비어 있지 않은 튜플은 항상 참이다."
    if not isinstance(test, ast.Compare) or [type(op) for op in test.ops] not in ([ast.Lt], [ast.LtE]):
        return None
    gap, tolerance = test.left, literal(test.comparators[0])
    if not (isinstance(gap, ast.BinOp) and isinstance(gap.op, ast.Sub) and isinstance(tolerance, float)):
        return None
    expected = any(isinstance(literal(side), float) for side in (gap.left, gap.right))
    if expected and 0 < tolerance <= _LARGEST_TOLERANCE:
        return "차이에 `abs`가 없어, 한쪽으로는 아무리 크게 틀려도 통과한다."
    return None


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for statement in module.nodes(ast.Assert):
        if flaw := _flaw(statement.test):
            yield NodeFinding(
                statement,
                key=module.label(statement),
                title="틀린 값도 통과하는 `assert`가 있다",
                severity="note",
                scope="hygiene",
                note="틀려도 통과한다",
                detail=flaw,
            )
