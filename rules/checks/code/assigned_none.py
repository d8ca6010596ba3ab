"""The result of a call that works in place, which is None, is assigned and then used."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.kinds import sort_of
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import argument, last_name, literal, word_set

RULE = Rule(
    id="assigned-none",
    name="None을 받는 대입",
    why="`shuffle`, `sort`, `append`나 `inplace=True` 호출은 원본을 직접 바꾸고 `None`을 돌려준다. "
    "그 결과를 대입하면 변수에는 데이터가 아니라 `None`이 들어간다.",
    remedy="대입하지 말고 호출만 한 뒤 원본을 그대로 쓴다.",
    theme="wiring",
    minutes=1,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        import random

        rows = list(range(10))
        rows = random.shuffle(rows)
        print(rows[:8])
        """,
        """
        def clean(table):
            table = table.dropna(inplace=True)
            return table
        """,
        """
        sizes = [3, 1]
        ordered = sizes.sort()
        print(ordered[0])
        """,
    ),
    silent=(
        """
        from sklearn.utils import shuffle

        rows = shuffle(list(range(10)))
        print(rows[:8])
        """,
        """
        def ordered(tensor):
            result = tensor.sort()
            return result
        """,
    ),
)

_FUNCTIONS = ("random.shuffle", "numpy.random.shuffle")
_METHODS = {
    "list": ("sort", "reverse", "append", "extend", "insert", "remove"),
    "set": ("add", "update", "discard", "remove"),
    "dict": ("update",),
    "array": ("sort", "fill"),
}
_TABLE_METHODS = word_set("drop dropna drop_duplicates rename reset_index set_index sort_values sort_index")
_BEFORE_PANDAS3 = ("fillna", "replace")  # since then they return the table
_NAMES = {"shuffle", *_TABLE_METHODS, *_BEFORE_PANDAS3}.union(*_METHODS.values())


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for call in module.calls_named(*sorted(_NAMES)):
        target = module.assigned_to(call)
        if isinstance(target, ast.Name) and _gives_none(project, module, call) and module.is_read(target):
            yield NodeFinding(
                call,
                key=f"{module.label(call)}:{target.id}",
                title=f"{quote(target.id)} 변수에 데이터가 아니라 `None`이 들어간다",
                severity="major",
                basis="suspected" if last_name(call.func) in _BEFORE_PANDAS3 else "read",
                note="`None`을 돌려준다",
                detail=f"{quote(module.source(call), 60)} 호출은 원본을 직접 바꾼다. 뒤의 코드는 `None`을 읽는다.",
            )


def _gives_none(project: Project, module: Module, call: ast.Call) -> bool:
    name = last_name(call.func)
    if qualified := project.qualified(module, call.func):
        return qualified in _FUNCTIONS
    if not isinstance(call.func, ast.Attribute):
        return False
    if name in _TABLE_METHODS or name in _BEFORE_PANDAS3:
        return literal(argument(call, None, "inplace")) is True
    return name in _METHODS.get(sort_of(project, module, call.func.value) or "", ())
