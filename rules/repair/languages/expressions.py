"""General small changes to the expressions of C, C++ and Java. Their reasons only say what changed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from tree_sitter import Node

from rules.repair.edits import Edit, Kind
from rules.repair.languages.syntax import BINDING, COMPARISONS, PREFIX, TIGHTEST
from rules.repair.languages.variables import NUMERIC, Program, element_of, sort_of

INSTEAD = "{old} 자리에는 {new} 코드가 와야 한다."
BOUNDARY = Kind("{old} 비교가 양쪽 값이 같은 경우를 반대로 처리한다.", 0.9, named=True, often_lucky=True)
OPPOSITE = Kind(INSTEAD, 0.55)
OPERATOR = Kind(INSTEAD, 0.42)
NEXT_CONSTANT = Kind(INSTEAD, 0.5)
CONSTANT = Kind(INSTEAD, 0.3)
OFF_BY_ONE = Kind("{new} 값이어야 할 자리에 하나 어긋난 {old} 값을 쓴다.", 0.33)
VARIABLE = Kind("{old} 변수가 아니라 {new} 변수를 써야 한다.", 0.35)
SURPLUS_TERM = Kind(INSTEAD, 0.6, removes_code=True)
SURPLUS_TERMS = Kind(INSTEAD, 0.2, removes_code=True)
EXCHANGED = Kind("{old} 코드에서 두 값의 자리가 서로 바뀌어 있다.", 0.4)
TWO_CONSTANTS = Kind("{old} 값과 {new} 값을 서로 바꾸어 쓴다.", 0.3)
SIGNED = Kind("{old} 값이 음수일 수 있는데 절댓값을 취하지 않는다.", 0.3)
UNLIKELY = Kind(INSTEAD, 0.15)

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
_COMPLEMENTS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_OPERATORS = {
    "+": "- *",
    "-": "+ % /",
    "*": "+ / -",
    "/": "% * -",
    "%": "/ -",
    "&": "% | &&",
    "|": "& ^",
    "^": "& | *",
    "=": "+= -=",
    "+=": "= -= *=",
    "-=": "+= =",
    "*=": "+= = /=",
    "/=": "%= *= -=",
    "%=": "/=",
}
_RELATED = (
    "min max",
    "fmin fmax",
    "min_element max_element",
    "floor ceil round",
    "tolower toupper",
    "islower isupper isalpha isdigit",
    "toLowerCase toUpperCase",
    "isLowerCase isUpperCase isLetter isDigit",
    "begin end",
    "rbegin rend",
    "front back",
    "first second",
    "push_back push_front",
    "pop_back pop_front",
    "find rfind",
    "sort reverse",
    "lower_bound upper_bound",
    "indexOf lastIndexOf",
    "startsWith endsWith contains equals",
    "addAll retainAll removeAll",
    "getKey getValue",
    "anyMatch allMatch noneMatch",
    "INT_MIN INT_MAX",
    "MIN_VALUE MAX_VALUE",
    "less greater",
)
_MOST_OTHERS = 8  # variables, constants or expressions that are tried in the place of one
_SHORT = 30  # characters of an expression that is copied elsewhere, or of a string that loses one


def operators(program: Program) -> Iterator[Edit]:
    for node in program.nodes("binary", "assignment"):
        old, sign = program.operator(node), program.part(node, "operator")
        sorts = {program.sort(side) for side in program.sides(node)}
        others = dict.fromkeys(_OPERATORS.get(old, "").split(), OPERATOR)
        if "string" in sorts:
            others = {new: kind for new, kind in others.items() if new in ("=", "+=")}
        if old in COMPARISONS:
            others = {new: CONSTANT for new in COMPARISONS if new != old} | {_COMPLEMENTS[old]: OPERATOR}
        others |= {
            table[old]: kind for table, kind in ((_BOUNDARIES, BOUNDARY), (_OPPOSITES, OPPOSITE)) if old in table
        }
        for new, kind in others.items():
            if sign and not (new.startswith("%") and "float" in sorts and not program.grammar.is_java):
                yield program.change(node, {sign: new}, kind, f"{old} {new}")


def steps(program: Program) -> Iterator[Edit]:
    for node in program.nodes("step"):
        code, name = program.code(node), program.code(program.parts(node)[0])
        sign = "+" if "++" in code else "-"
        yield program.replace(node, code.replace(sign * 2, "--" if sign == "+" else "++"), OPPOSITE)
        if program.role(node.parent) in ("for", "simple"):
            yield program.replace(node, f"{name} {sign}= 2", UNLIKELY)
        else:
            yield program.replace(node, name + sign * 2 if code.startswith(sign) else sign * 2 + name, OPERATOR)


def constants(program: Program) -> Iterator[Edit]:
    literals = program.nodes("number", "character", "string")
    for node in literals:
        old, scope = program.code(node), program.around(node, "function") or program.root
        if program.role(node.parent) in ("preproc_include", "concatenated_string") or _is_printed_text(program, node):
            continue
        alike = (each for each in program.within(scope, program.role(node)) if not _is_printed_text(program, each))
        others = {new: CONSTANT for new, _ in Counter(map(program.code, alike)).most_common(_MOST_OTHERS)}
        if program.role(node) == "number":
            others = {} if _starts_a_real_sum(program, node) else others | _other_numbers(old)
        elif program.role(node) == "string" and len(old) < _SHORT and "\\" not in old:
            others |= {old[:at] + old[at + 1 :]: UNLIKELY for at in range(1, len(old) - 1)}
            others |= {
                old.replace(old[at], "").replace(old[at].swapcase(), ""): UNLIKELY for at in range(1, len(old) - 1)
            }
        for new, kind in others.items():
            yield program.replace(node, new, kind, PREFIX if new.startswith("-") else TIGHTEST, f"{old} {new}")
    for node in program.nodes("boolean"):
        yield program.replace(node, "false" if program.code(node) == "true" else "true", OPPOSITE, family="truth")
    for node in program.nodes("preproc_arg"):
        for new, kind in _other_numbers(program.code(node).strip()).items():
            yield program.replace(node, new, kind)


def _starts_a_real_sum(program: Program, node: Node) -> bool:
    """Any other start than zero for a sum of real numbers would only make up for a fault elsewhere."""
    variable = next((each for each in program.variables() if each.value == node), None)
    if variable is None or variable.sort != "float" or program.code(node).strip("0.fFL"):
        return False
    changes = {
        program.operator(use.parent)
        for use, used in program.uses().items()
        if used is variable and program.is_target(use)
    }
    return bool(changes) and changes <= {"+=", "-="}


def _other_numbers(old: str) -> dict[str, Kind]:
    found = re.fullmatch(r"(-?(?:0|[1-9]\d*))(\.0*)?([fFlL]*)", old)
    if found is None:
        return dict.fromkeys(("0.0", "1.0"), CONSTANT) if "." in old else {}
    value, ending = int(found[1]), (found[2] or "") + found[3]
    others = dict.fromkeys((value * 2, value // 2, value * 10, value // 10, -value, value + 2, value - 2, 10), UNLIKELY)
    others |= dict.fromkeys((0, 1), CONSTANT) | dict.fromkeys((value + 1, value - 1), NEXT_CONSTANT)
    return {f"{number}{ending}": kind for number, kind in others.items() if abs(number) < 1 << 31}


def _is_printed_text(program: Program, node: Node) -> bool:
    """Formats and messages have edits of their own."""
    call = node.parent.parent if node.parent else None
    return program.role(node) == "string" and program.called(call).endswith(("printf", "scanf"))


def offsets(program: Program) -> Iterator[Edit]:
    for node in _values(program):
        is_summand = program.operator(node.parent) in ("+", "-")
        if program.sort(node) == "int" and program.role(node) != "number" and not is_summand:
            for sign in "+-":
                yield program.replace(node, f"{program.operand(node, BINDING['+'])} {sign} 1", OFF_BY_ONE, BINDING["+"])


def variables(program: Program) -> Iterator[Edit]:
    """Another variable of the same sort, or an item of an array in the place of its index."""
    for node, variable in program.uses().items():
        visible = program.visible(node)
        for other in [each for each in visible if each.sort == variable.sort and each != variable][:_MOST_OTHERS]:
            yield program.replace(node, other.name, VARIABLE, family=f"{variable.name} {other.name}")
        if variable.sort == "int" and not program.is_target(node):
            yield from (program.replace(node, new, UNLIKELY) for new in "01")
            is_counter = program.role(variable.scope) == "for" or not program.grammar.is_java
            for array in (each for each in visible if is_counter and sort_of(element_of(each.written)) == "int"):
                form = "{}.get({})" if program.grammar.is_java and "<" in array.written else "{}[{}]"
                yield program.replace(node, form.format(array.name, variable.name), UNLIKELY)


def other_values(program: Program) -> Iterator[Edit]:
    """A value gives way to a variable, a constant or a short expression that its function has elsewhere."""
    values = [node for node in _values(program) if program.sort(node)]
    for node in values:
        sort, scope, role = program.sort(node), program.around(node, "function"), program.role(node)
        visible = program.visible(node)
        names = {each.name for each in visible}
        others = [each.name for each in visible if each.sort == sort and role != "identifier"][:_MOST_OTHERS]
        if scope is None or role == "string" or (role == "binary" and sort == "bool"):
            continue
        copies = [
            program.code(each)
            for each in program.within(scope, "call", "index", "field", "character")
            if program.sort(each) == sort and each.end_byte - each.start_byte < _SHORT
            if all(program.code(name) in names for name in program.within(each) if name in program.uses())
        ]
        for new in [*others, *(code for code, _ in Counter(copies).most_common(_MOST_OTHERS // 2))]:
            yield program.replace(node, new, UNLIKELY)


def surplus(program: Program) -> Iterator[Edit]:
    """An operand, a sign, a cast or a call too many."""
    for node in program.nodes("binary"):
        if program.operator(node) not in (*COMPARISONS, "<<", ">>"):
            for kept in program.sides(node):
                dropped = next(side for side in program.sides(node) if side != kept)
                kind = SURPLUS_TERMS if program.operator(dropped) == program.operator(node) else SURPLUS_TERM
                yield program.replace(node, program.code(kept), kind, program.binding(kept))
    for node in program.nodes("unary", "cast", "ternary"):
        for kept in program.parts(node)[-2 if program.role(node) == "ternary" else -1 :]:
            yield program.replace(node, program.code(kept), SURPLUS_TERM, program.binding(kept))
    for node in (call for call in program.nodes("call") if program.role(call.parent) != "simple"):
        holder, sort = program.callee(node)[0], program.sort(node)
        inner = [*program.arguments(node), *([holder] if holder and not program.code(holder).istitle() else [])]
        for kept in (each for each in inner if not sort or program.sort(each) in ("", sort)):
            if not program.called(node).endswith("scanf") and program.role(kept) != "lambda":
                yield program.replace(node, program.code(kept), SURPLUS_TERM, program.binding(kept))


def exchanges(program: Program) -> Iterator[Edit]:
    """Two operands, two arguments, or two names throughout a statement, change places."""
    for node in program.nodes("binary", "assignment"):
        left, right = program.sides(node)
        is_joining = program.operator(node) == "+" and program.sort(node) == "string"
        is_copy = program.operator(node) == "=" and program.role(right) in ("identifier", "index")
        if program.operator(node) in ("-", "/", "%") or is_joining or is_copy:
            codes = program.operand(right, program.binding(node)), program.operand(left, program.binding(node) + 1)
            yield program.change(node, dict(zip((left, right), codes, strict=True)), EXCHANGED)
    for node in program.nodes("arguments", "initializer_list"):
        for first, second in combinations(program.parts(node)[:5], 2):
            if program.sort(first) == program.sort(second):
                changes = {first: program.code(second), second: program.code(first)}
                yield program.change(node.parent or node, changes, EXCHANGED)
    for node in [
        *program.nodes("simple", "return"),
        *filter(None, map(program.condition, program.nodes("if", "while"))),
    ]:
        yield from _exchanged(program, node, [each for each in program.within(node) if each in program.uses()])
    for function in program.nodes("function"):
        for role in ("character", "string"):
            yield from _exchanged(program, function, list(program.within(function, role)))


def _exchanged(program: Program, shown: Node, nodes: list[Node]) -> Iterator[Edit]:
    sorts = {program.code(node): program.sort(node) for node in nodes if not _is_printed_text(program, node)}
    for first, second in combinations(list(sorts)[:4], 2):
        other = {first: second, second: first}
        if sorts[first] == sorts[second]:
            changes = {node: other[program.code(node)] for node in nodes if program.code(node) in other}
            edit = program.change(shown, changes, EXCHANGED)
            if program.role(shown) == "function":
                edit = replace(edit, kind=TWO_CONSTANTS, old=first, new=second)
            yield edit


def wrappings(program: Program) -> Iterator[Edit]:
    """A missing negation, absolute value or pair of parentheses."""
    for test in filter(None, map(program.condition, program.nodes("if", "while", "ternary"))):
        for node in [test, *(s for each in program.within(test, "binary") for s in _logical_sides(program, each))]:
            if program.operator(node) not in ("!", *COMPARISONS):
                yield program.replace(node, f"!{program.operand(node, PREFIX)}", OPERATOR, PREFIX)
    for node in _values(program):
        sort, is_difference = program.sort(node), program.operator(node) == "-"
        if sort in ("int", "float", "") and (
            is_difference or (sort and program.role(node) not in ("number", "binary"))
        ):
            name = "fabs" if sort == "float" and not program.grammar.is_java else program.grammar.absolute
            yield program.replace(node, f"{name}({program.code(node)})", SIGNED if is_difference else UNLIKELY)
    for node in program.nodes("binary"):
        left, right = program.sides(node)
        sign = program.code(program.part(node, "operator"))
        if program.operator(node) in ("+", "-", "||") and program.role(right) == "binary":
            first, last = map(program.code, program.sides(right))
            new = f"({program.code(left)} {sign} {first}) {program.operator(right)} {last}"
            yield program.replace(node, new, CONSTANT, program.binding(right))
        if program.role(left) == "binary" and program.operator(left) in ("-", "*", "/", "%", "&&"):
            first, last = map(program.code, program.sides(left))
            new = f"{first} {program.operator(left)} ({last} {sign} {program.code(right)})"
            if program.operator(node) not in COMPARISONS:
                yield program.replace(node, new, CONSTANT, program.binding(left))


def _logical_sides(program: Program, node: Node) -> tuple[Node, ...]:
    return program.sides(node) if program.operator(node) in ("&&", "||") else ()


def related_names(program: Program) -> Iterator[Edit]:
    related = {name: group.split() for group in _RELATED for name in group.split()}
    for node in program.nodes("identifier", "field_identifier", "type_identifier"):
        old = program.code(node)
        for new in related.get(old, ()) if node not in program.uses() and program.around(node, "block") else ():
            yield program.replace(node, new, OPERATOR, family=f"{old} {new}")


def _values(program: Program) -> Iterator[Node]:
    """Yield the expressions whose value is read: operands, indices, arguments, results and assigned values."""
    found: list[Node | None] = [side for node in program.nodes("binary") for side in program.sides(node)]
    found += [program.sides(node)[1] for node in program.nodes("assignment")]
    found += [part for node in program.nodes("arguments", "return") for part in program.parts(node)]
    found += [*map(program.subscript, program.nodes("index")), *(each.value for each in program.variables())]
    for node in filter(None, found):
        is_wanted = program.sort(node) in (*NUMERIC, "string", "bool") or program.role(node) == "binary"
        if is_wanted and not program.is_target(node) and program.around(node, "block"):
            yield program.bare(node)


CHANGES = (operators, steps, constants, offsets, variables, other_values, surplus, exchanges, wrappings, related_names)
