"""A column is derived in one way for the training table, and in another way for the test table."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import Variable
from rules.source.syntax import argument, called, last_name, literal, words

_PROGRAM = """
    import numpy as np
    import pandas as pd
    from sklearn.linear_model import Lasso

    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    rent = train.pop("rent")
    train["rooms_root"] = np.sqrt(train["rooms"])
    test["{}"] = {}(test["rooms"])
    print(Lasso().fit(train, rent).predict(test))
"""

RULE = Rule(
    id="columns-differ",
    name="학습 표와 테스트 표에서 다르게 만든 열",
    why="모델은 테스트 표의 열이 학습 표의 열과 이름도 뜻도 같다고 여긴다. "
    "열이 어긋나면 오류가 나거나, 오류 없이 엉뚱한 값으로 예측한다.",
    remedy="열을 만드는 코드를 함수 하나에 담아 두 표에 똑같이 적용한다.",
    theme="copying",
    minutes=5,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(_PROGRAM.format("rooms_sqrt", "np.sqrt"), _PROGRAM.format("rooms_root", "np.log")),
    silent=(_PROGRAM.format("rooms_root", "np.sqrt"),),
)


class _Column(NamedTuple):
    """`formula` is its code without the table's name. It is empty unless it is arithmetic on the table's columns."""

    target: ast.Subscript
    formula: str
    sources: frozenset[str]


_Table = dict[str, list[_Column]]


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    tables = _tables(project, module) if "test" in module.text.lower() else {}
    fitted = {module.variable(argument(call, 0, "X")) for call in module.calls_named("fit")}
    for test in (table for table in tables if "test" in words(table.name)):
        twins = [table for table in tables if table.scope is test.scope and _are_twins(table.name, test.name)]
        if len(twins) == 1:
            train = twins[0]
            is_certain = train in fitted and _is_used_as_built(module, train) and _is_used_as_built(module, test)
            for ours, theirs, title in _differences(tables[train], tables[test]):
                codes = [quote(module.source(module.statement(column.target)), 90) for column in (ours, theirs)]
                yield NodeFinding(
                    theirs.target,
                    key=f"{test.name}:{literal(theirs.target.slice)}",
                    title=title,
                    severity="major" if is_certain else "minor",
                    basis="read" if is_certain else "suspected",
                    note="학습 표와 다르다",
                    detail=f"학습 표의 코드는 {codes[0]}, 테스트 표의 코드는 {codes[1]}이다.",
                    related=[module.place(ours.target, "학습 표의 열")],
                )


def _are_twins(train: str, test: str) -> bool:
    """`X_test` goes with `X_train`, `X_full` or `X`."""
    rest = [word for word in words(test) if word != "test"]
    return train != test and [word for word in words(train) if word not in ("train", "full")] == rest


def _tables(project: Project, module: Module) -> dict[Variable, _Table]:
    """Every `table["name"] = value`, by table and name."""
    tables: dict[Variable, _Table] = {}
    for statement in module.nodes(ast.Assign):
        match target := statement.targets[0]:
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(name))) if table := module.variable(owner):
                formula, sources = _formula(project, module, table, statement.value)
                tables.setdefault(table, {}).setdefault(name, []).append(_Column(target, formula, sources))
    return tables


def _formula(project: Project, module: Module, table: Variable, value: ast.expr) -> tuple[str, frozenset[str]]:
    """The operations in the order of the tree, and the columns that they read."""
    steps, sources, pending = [], set(), [value]
    while pending:
        match node := pending.pop():
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(name))) if module.variable(owner) is table:
                steps.append(repr(name))
                sources.add(name)
            case ast.Constant(value=int(number) | float(number)):
                steps.append(str(float(number)))
            case ast.BinOp(left=left, op=operator, right=right):
                steps.append(type(operator).__name__)
                commutes = isinstance(operator, (ast.Add, ast.Mult))
                pending += sorted((left, right), key=module.source) if commutes else (left, right)
            case ast.Call(keywords=[]) if (project.qualified(module, node.func) or "").startswith("numpy."):
                steps.append(last_name(node.func))
                pending += node.args
            case _:
                return "", frozenset()
    return " ".join(steps) if sources else "", frozenset(sources)


def _differences(train: _Table, test: _Table) -> Iterator[tuple[_Column, _Column, str]]:
    """A column that is assigned twice is left alone: either assignment may be the one that counts."""
    ours = {name: made[0] for name, made in train.items() if len(made) == 1 and made[0].formula}
    theirs = {name: made[0] for name, made in test.items() if len(made) == 1 and made[0].formula}
    for name, column in theirs.items():
        if name in ours and ours[name].formula != column.formula:
            yield ours[name], column, f"{quote(name)} 열을 학습 표와 테스트 표에서 서로 다른 식으로 만든다"
        elif name not in train and name not in column.sources:
            for other in [other for other in ours if other not in test and ours[other].sources == column.sources][:1]:
                yield ours[other], column, f"테스트 표에 만든 {quote(name)} 열이 학습 표에는 없다"


def _is_used_as_built(module: Module, table: Variable) -> bool:
    """Whether the table goes to the model whole, with nothing in between that could bring its columns into line."""

    def is_plain(user: ast.AST | None) -> bool:
        if isinstance(user, ast.Attribute):
            return user.attr in ("pop", "shape", "head", "info", "describe")
        return isinstance(user, ast.Subscript) or called(user) in ("fit", "predict", "predict_proba", "score", "len")

    users = [module.parent(read) for read in table.reads]
    return len(table.bindings) == 1 and all(map(is_plain, users)) and any(called(u) not in ("", "len") for u in users)
