"""A builtin is called after its name was given to a number or a container."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.names import BUILTINS
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import Binding, Variable
from rules.source.syntax import called

RULE = Rule(
    id="shadowed-builtin",
    name="가려진 내장 함수의 호출",
    why="변수에 `sum`이나 `list` 같은 내장 함수의 이름을 붙이면, 그 범위에서는 같은 이름으로 함수를 부를 수 없다.",
    remedy="변수의 이름을 바꾼다.",
    theme="correctness",
    minutes=2,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        sum = 0
        for value in [1, 2, 3]:
            sum += value
        print(sum / sum([1, 1, 1]))
        """,
        """
        def largest(values):
            max = max(values)
            return max
        """,
    ),
    silent=(
        """
        total = sum([1, 2])
        sum = total + 1
        print(sum)
        """,
        """
        def pick(values, max=max):
            return max(values)
        """,
    ),
)

_GIVE_DATA = ("sum", "len", "max", "min", "int", "float", "round", "abs", "range")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    shadows = (scope.variables[name] for scope in module.scopes for name in sorted(BUILTINS & scope.variables.keys()))
    for variable in shadows:
        calls = filter(module.is_called, variable.reads)
        if read := next((read for read in calls if _fails(project, module, variable, read)), None):
            yield NodeFinding(
                read,
                key=f"{module.label(read)}:{variable.name}",
                title=f"내장 함수 {quote(variable.name)} 대신 같은 이름의 변수를 호출한다",
                severity="major",
                note="여기서 오류가 난다",
                detail="이 이름은 여기서 함수가 아니라 변수를 가리키므로, 이 줄이 실행되면 오류가 난다.",
                related=[module.place(variable.bindings[0].node, "이 변수가 내장 함수를 가린다")],
            )


def _fails(project: Project, module: Module, variable: Variable, read: ast.Name) -> bool:
    bindings = module.reaching(read)
    if not all(_holds_data(project, module, binding) for binding in bindings):
        return False
    if variable.scope.kind == "function":
        return True  # before it has a value, the call fails as well
    # At the top level the builtin stays visible until an assignment has run.
    blocks = [module.block_of(node) for node in module.ancestors(read) if isinstance(node, ast.stmt)]
    earlier = (module.statement(binding.node) for binding in bindings if module.precedes(binding.node, read))
    deleted = any(isinstance(other.ctx, ast.Del) for other in variable.reads)
    return not deleted and any(module.block_of(statement) is block for statement in earlier for block in blocks)


def _holds_data(project: Project, module: Module, binding: Binding) -> bool:
    value = binding.value
    if binding.kind != "assign" or value is None:
        return binding.kind == "augment"
    is_computed = isinstance(value, (ast.Constant, ast.BinOp, ast.UnaryOp)) or called(value) in _GIVE_DATA
    return is_computed or sort_of(project, module, value) is not None
