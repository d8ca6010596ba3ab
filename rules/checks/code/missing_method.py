"""A list, dict, set or string is asked for a method that it does not have."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.syntax import called, word_set

RULE = Rule(
    id="missing-method",
    name="그 자료형에 없는 메서드",
    why="그 줄이 실행되는 순간 `AttributeError`로 끝난다. "
    "드물게 지나가는 분기에 있으면 평소의 실행에서는 드러나지 않는다.",
    remedy="그 자료형에 있는 메서드를 쓰거나, 값을 알맞은 자료형으로 바꾼다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        def commonest(labels):
            counts = {}
            for label in labels:
                counts[label] = counts.get(label, 0) + 1
            return counts.index(max(counts.values()))
        """,
    ),
    silent=(
        """
        import numpy as np

        losses = []
        losses.append(1.0)
        losses = np.array(losses)
        print(losses.mean())
        """,
    ),
)

_LITERALS: dict[type, type] = {ast.List: list, ast.ListComp: list, ast.Dict: dict, ast.DictComp: dict}
_LITERALS |= {ast.Set: set, ast.SetComp: set, ast.JoinedStr: str}
_CONSTRUCTORS = {"builtins.list": list, "builtins.sorted": list, "builtins.dict": dict, "builtins.set": set}
_NAMES: dict[type, str] = {list: "리스트", dict: "딕셔너리", set: "집합", str: "문자열"}
_ONLY_PYTHON2 = word_set("has_key iteritems iterkeys itervalues viewitems viewkeys viewvalues decode")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    variables = (variable for scope in module.scopes for variable in scope.variables.values())
    for variable in variables:
        kinds = {b: _kind(project, module, b.value) for b in variable.bindings if b.kind == "assign"}
        if not any(kinds.values()):
            continue
        for read in variable.reads:
            use = module.parent(read)
            if not isinstance(use, ast.Attribute) or all(hasattr(k, use.attr) for k in kinds.values() if k):
                continue
            seen = {kinds.get(binding) for binding in module.reaching(read)}
            kind = seen.pop() if len(seen) == 1 else None
            if kind and not hasattr(kind, use.attr) and _is_certain(module, use, variable.scope.kind):
                yield NodeFinding(
                    use,
                    key=f"{module.label(use)}:{variable.name}.{use.attr}",
                    title=f"{_NAMES[kind]}에 없는 속성을 쓴다: {quote(module.source(use))}",
                    severity="major",
                    note="여기서 `AttributeError`가 난다",
                    detail=f"이 자리에서 {quote(variable.name)} 변수의 자료형은 {quote(kind.__name__)}이다.",
                    related=[module.place(module.reaching(read)[0].node, "여기서 만든다")],
                )
                break


def _kind(project: Project, module: Module, value: ast.expr | None) -> type | None:
    if isinstance(value, ast.Call):
        is_builtin = f"builtins.{called(value)}" in _CONSTRUCTORS
        return _CONSTRUCTORS.get(project.qualified(module, value.func) or "") if is_builtin else None
    return _LITERALS.get(type(value))


def _is_certain(module: Module, use: ast.Attribute, scope: str) -> bool:
    """Another module may replace a global, and a test of the type may guard the line."""
    if (scope == "module" and module.function_of(use)) or (use.attr in _ONLY_PYTHON2 and not module.python3):
        return False
    tests = map(module.source, module.conditions(use))
    return not module.expects_failure(use) and not any("isinstance" in t or "hasattr" in t for t in tests)
