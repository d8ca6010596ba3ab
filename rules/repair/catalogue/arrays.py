"""Edits for NumPy and pandas: the axis, shapes that broadcast, changes in place, whole numbers, and rows that align."""

import ast
from collections.abc import Iterator

from rules.repair.catalogue.code import RARE, Code
from rules.repair.catalogue.held import ARRAYS
from rules.repair.catalogue.operators import sign_of
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer, receiver, word_set

AXIS = Kind("{old} 호출이 엉뚱한 축을 따라 계산한다.", 0.6, named=True, often_lucky=True)
SHAPE = Kind(
    "{old} 배열의 모양이 상대와 달라서 브로드캐스팅이 엉뚱한 값끼리 짝짓는다.", 0.3, named=True, often_lucky=True
)
IN_PLACE = Kind("{old} 문장이 배열을 제자리에서 바꾸어서, 그 배열을 함께 쓰는 곳의 값도 바뀐다.", 0.5, named=True)
WHOLE_NUMBERS = Kind("{old} 배열이 정수형이어서 거기에 넣는 값의 소수 부분이 버려진다.", 0.5, named=True)
ALIGNMENT = Kind("{old} 값의 행이 순서가 아니라 예전 인덱스에 따라 짝지어진다.", 0.4, named=True, often_lucky=True)
DEGREES = Kind("{old} 호출이 나누는 수가 n과 n-1 중 다른 쪽이다.", 0.5, named=True, often_lucky=True)
ELEMENTWISE = Kind("{old} 식은 배열을 원소마다 비교하지 못한다.", 0.9, named=True, for_crash=True)

_REDUCERS = word_set("sum mean std var min max argmin argmax median prod norm any all idxmax idxmin")
_ALONG_AN_AXIS = _REDUCERS | word_set("cumsum sort argsort concatenate concat stack delete append drop apply diff")
_CREATORS = word_set("array asarray zeros_like ones_like empty_like full_like full")
_REORDERING = word_set("sort_values sample dropna drop drop_duplicates concat")
_TABLES = word_set("Series DataFrame")


def axes(code: Code) -> Iterator[Edit]:
    for call in code.calls(*_ALONG_AN_AXIS):
        if not _is_for_arrays(code, call):
            continue
        for axis in (0, 1, -1):
            yield from code.add_argument(AXIS.times(0.7 if axis < 0 else 1), call, f"axis={axis}")
        if called(call) in _REDUCERS:
            yield from code.add_argument(SHAPE.times(1.5), call, "keepdims=True")
            if not any(keyword.arg == "axis" for keyword in call.keywords):
                for axis in (0, 1):
                    yield from code.add_argument(AXIS.times(0.5), call, f"axis={axis}, keepdims=True")
        if called(call) in ("std", "var"):
            for ddof in (0, 1):
                yield from code.add_argument(DEGREES, call, f"ddof={ddof}")


def _is_for_arrays(code: Code, call: ast.Call) -> bool:
    owner = receiver(call)
    uses_arrays = "numpy" in code.module.text or "pandas" in code.module.text
    return uses_arrays and owner is not None and code.may_be(owner, ARRAYS | {"module"})


def shapes(code: Code) -> Iterator[Edit]:
    for node in code.sites:
        parent, operand = code.module.parent(node), code.operand(node)
        is_operand = isinstance(parent, (ast.BinOp, ast.Compare, ast.AugAssign)) or called(parent) in ("dot", "matmul")
        if code.types(node) & ARRAYS:
            for form in (".T", "[:, None]", ".ravel()"):
                yield from code.replace(SHAPE if is_operand else RARE.times(0.5), node, operand + form)
        if isinstance(node, ast.Attribute) and node.attr in ("T", "values"):
            yield from code.replace(RARE, node, code.text(node.value))
        if code.types(node) & _TABLES and (is_operand or isinstance(parent, (ast.Assign, ast.List))):
            yield from code.replace(ALIGNMENT, node, f"{operand}.values")
        is_selection = isinstance(node, ast.Subscript) and code.types(node.value) & _TABLES
        if called(node) in _REORDERING or (is_selection and integer(vars(node)["slice"]) is None):
            yield from code.replace(ALIGNMENT, node, f"{operand}.reset_index(drop=True)")
        if is_selection and isinstance(parent, ast.Assign):
            yield from code.replace(ALIGNMENT, node, f"{operand}.values")
    for both in code.nodes(ast.BoolOp):
        if any(code.types(part) & ARRAYS for value in both.values for part in ast.walk(value)):
            sign = " & " if isinstance(both.op, ast.And) else " | "
            yield from code.replace(ELEMENTWISE, both, sign.join(map(code.operand, both.values)))


def changed_values(code: Code) -> Iterator[Edit]:
    for value in (assignment.value for assignment in code.nodes(ast.Assign)):
        if isinstance(value, (ast.Name, ast.Attribute)) and code.types(value) & ARRAYS:
            yield from code.replace(WHOLE_NUMBERS.times(0.5), value, f"{code.text(value)}.astype(float)")
    for statement in code.nodes(ast.AugAssign):
        if isinstance(statement.target, ast.Name) and code.types(statement.target) & ARRAYS:
            name, sign = statement.target.id, sign_of(statement)
            yield from code.retype(IN_PLACE, statement, f"{name} = {name} {sign} {code.operand(statement.value)}")
    for call in code.calls(*_CREATORS):
        yield from code.add_argument(WHOLE_NUMBERS, call, "dtype=float")


EDITS = (axes, shapes, changed_values)
