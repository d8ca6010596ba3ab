"""General small changes to the expressions of C, C++ and Java. Their reasons only say what changed."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, pairwise

from tree_sitter import Node

from rules.repair.edits import Edit, Kind, Splice
from rules.repair.languages.syntax import COMPARISONS, LOOPS
from rules.repair.languages.variables import NUMERIC, Program, element_of, sort_of

INSTEAD = "{old} 자리에는 {new} 코드가 와야 한다."
BOUNDARY = Kind("{old} 비교가 양쪽 값이 같은 경우를 반대로 처리한다.", 0.9, named=True, often_lucky=True)
OPPOSITE = Kind(INSTEAD, 0.55)
OPERATOR = Kind(INSTEAD, 0.42)
NEXT_CONSTANT = Kind(INSTEAD, 0.5)
CONSTANT = Kind(INSTEAD, 0.3)
VARIABLE = Kind("{old} 변수가 아니라 {new} 변수를 써야 한다.", 0.35)
SURPLUS_TERM = Kind(INSTEAD, 0.6, removes_code=True)
SURPLUS_TERMS = Kind(INSTEAD, 0.2, removes_code=True)
EXCHANGED = Kind("{old} 코드에서 두 값의 자리가 서로 바뀌어 있다.", 0.4)
TWO_VALUES = Kind("{old} 값과 {new} 값을 서로 바꾸어 쓴다.", 0.3)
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
    "-=": "+= = /=",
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
_BRACKETS = [f"'{mark}'" for mark in "()[]{}<>"]
_MOST_OTHERS = 8  # variables, constants or expressions that are tried in the place of one
_SHORT = 30  # characters of a string that loses one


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
            if sign and kind is BOUNDARY and program.role(program.around(node, "if", *LOOPS, "block")) == "if":
                yield program.change(node, {sign: new}, kind, f"ties {len(new)}")  # every branch forgets them


def steps(program: Program) -> Iterator[Edit]:
    for node in program.nodes("step"):
        code, name = program.code(node), program.code(program.parts(node)[0])
        sign = "+" if "++" in code else "-"
        test = program.condition(node.parent) if node.parent and program.role(node.parent) == "for" else None
        is_counted = test is not None and program.code(test).startswith(name)
        if not (is_counted and program.operator(test)[:1] == {"+": "<", "-": ">"}[sign]):  # it nears the loop's end
            yield program.replace(node, code.replace(sign * 2, "--" if sign == "+" else "++"), OPPOSITE)
        if program.role(node.parent) in ("for", "simple"):
            amounts = [code for code, sort in program.values_at(node).items() if sort == "int" and code != name]
            yield from (program.replace(node, f"{name} {sign}= {each}", UNLIKELY) for each in ("2", *amounts[:3]))
        else:
            yield program.replace(node, name + sign * 2 if code.startswith(sign) else sign * 2 + name, OPERATOR)


def constants(program: Program) -> Iterator[Edit]:
    for node in program.nodes("number", "character", "string"):
        old, scope = program.code(node), program.function_around(node)
        if program.role(node.parent) in ("preproc_include", "concatenated_string") or _is_printed_text(program, node):
            continue
        alike = (each for each in program.within(scope, program.role(node)) if not _is_printed_text(program, each))
        others = {new: CONSTANT for new, _ in Counter(map(program.code, alike)).most_common(_MOST_OTHERS)}
        if program.role(node) == "number":
            others = {} if _starts_a_real_sum(program, node) else others | _other_numbers(old)
        elif program.role(node) == "string" and len(old) < _SHORT and "\\" not in old:
            for at in range(1, len(old) - 1):
                others[old.replace(old[at], "").replace(old[at].swapcase(), "")] = UNLIKELY
                others[old[:at] + old[at + 1 :]] = UNLIKELY if len(old) > len('"ab"') else CONSTANT
        elif old in _BRACKETS:
            others = dict.fromkeys(_BRACKETS, UNLIKELY) | others
        for new, kind in others.items():
            yield program.replace(node, new, kind, f"{old} {new}")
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
    uses = (use for use, used in program.uses().items() if used is variable)
    changes = {program.operator(use.parent) for use in uses if program.is_target(use)}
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


def variables(program: Program) -> Iterator[Edit]:
    """Another variable of the same sort, or an item of an array in the place of its index."""
    for node, variable in program.uses().items():
        visible = program.visible(node)
        for other in [each for each in visible if each.sort == variable.sort and each != variable][:_MOST_OTHERS]:
            if not _meets_itself(program, node, other.name):
                yield program.replace(node, other.name, VARIABLE, f"{variable.name} {other.name}")
        if program.grammar.is_java and (holder := variable.written.partition("<"))[1]:
            alike = (each for each in visible if each.written.startswith(holder[0]))
            yield from (program.replace(node, each.name, CONSTANT) for each in alike)
        if variable.sort == "int" and not program.is_target(node):
            yield from (program.replace(node, new, UNLIKELY) for new in "01")
            is_counter = program.role(variable.scope) == "for" or not program.grammar.is_java
            for array in (each for each in visible if is_counter and sort_of(element_of(each.written)) == "int"):
                form = ".get(@)" if program.grammar.is_java and "<" in array.written else "[@]"
                yield program.wrap(node, array.name + form, UNLIKELY)


def other_values(program: Program) -> Iterator[Edit]:
    """A value gives way to a variable or a short expression that its function has elsewhere."""
    for node in read_values(program):
        sort, role = program.sort(node), program.role(node)
        if sort and role != "string" and (role, sort) != ("binary", "bool"):
            wanted = ("float", "int") if sort == "float" else (sort,)
            others = [code for code, other in program.values_at(node).items() if other in wanted]
            others = [code for code in others if not _meets_itself(program, node, code)]
            yield from (program.replace(node, new, UNLIKELY) for new in others[: _MOST_OTHERS + _MOST_OTHERS // 2])


def _meets_itself(program: Program, node: Node, new: str) -> bool:
    """Say whether new code would make two operands equal. Nobody means `x + x`, though a square is usual."""
    operation = program.around(node, "binary")
    if operation is None or program.operator(operation) == "*":
        return False
    change = (Splice(node.start_byte, node.end_byte, new),)
    ours, other = sorted(program.sides(operation), key=lambda side: node not in program.within(side))
    return program.spliced(ours.start_byte, ours.end_byte, change) == program.code(other)


def surplus(program: Program) -> Iterator[Edit]:
    """An operand, a sign, a cast or a call too many."""
    for node in program.nodes("binary"):
        if program.operator(node) not in (*COMPARISONS, "<<", ">>"):
            for kept in program.sides(node):
                dropped = next(side for side in program.sides(node) if side != kept)
                kind = SURPLUS_TERMS if program.operator(dropped) == program.operator(node) else SURPLUS_TERM
                yield program.replace(node, program.code(kept), kind)
    for node in program.nodes("unary", "cast", "ternary"):
        for kept in program.parts(node)[-2 if program.role(node) == "ternary" else -1 :]:
            yield program.replace(node, program.code(kept), SURPLUS_TERM)
    for node in (call for call in program.nodes("call") if program.role(call.parent) != "simple"):
        holder, sort = program.callee(node)[0], program.sort(node)
        inner = [*program.arguments(node), *([holder] if holder and not program.code(holder).istitle() else [])]
        for kept in (each for each in inner if not sort or program.sort(each) in ("", sort)):
            if not program.called(node).endswith("scanf") and program.role(kept) != "lambda":
                yield program.replace(node, program.code(kept), SURPLUS_TERM)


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
            if program.sort(first) == program.sort(second) and not _reads_many(program, node.parent or node):
                changes = {first: program.code(second), second: program.code(first)}
                yield program.change(node.parent or node, changes, EXCHANGED)
    for node in (*program.nodes("simple", "return"), *program.tests("if", "while")):
        if not _reads_many(program, node):
            yield from exchanged_names(program, node)
    for function in program.nodes("function"):
        for role in ("character", "string"):
            yield from _exchanged(program, function, list(program.within(function, role)))
        yield from _exchanged_results(program, function)


def _reads_many(program: Program, node: Node) -> bool:
    """To read three values in another order only shuffles the cases, which may then miss the faulty branch."""
    return len(program.named_in(node)) > 2 and bool(re.search(r"scanf\b|\bcin\b", program.code(node)))


def exchanged_names(program: Program, node: Node) -> Iterator[Edit]:
    return _exchanged(program, node, [each for each in program.within(node) if each in program.uses()])


def _exchanged(program: Program, shown: Node, nodes: list[Node]) -> Iterator[Edit]:
    sorts = {program.code(node): program.sort(node) for node in nodes if not _is_printed_text(program, node)}
    for first, second in combinations(list(sorts)[:4], 2):
        other = {first: second, second: first}
        if sorts[first] == sorts[second]:
            changes = {node: other[program.code(node)] for node in nodes if program.code(node) in other}
            edit = program.change(shown, changes, EXCHANGED)
            if program.role(shown) == "function":
                edit = replace(edit, kind=TWO_VALUES, old=first, new=second)
            yield edit


def _exchanged_results(program: Program, function: Node) -> Iterator[Edit]:
    """Each of two neighbouring statements returns or stores the value that the other should."""
    nodes = set(program.within(function))
    returned = [value for node in program.within(function, "return") for value in program.parts(node)]
    assigned = [program.sides(node)[1] for node in program.within(function, "assignment")]
    declared = [each.value for each in program.variables() if each.value and each.value in nodes]
    for first, second in (pair for values in (returned, assigned, declared) for pair in pairwise(values)):
        old, new = program.code(first), program.code(second)
        if program.sort(first) == program.sort(second) and first.end_byte < second.start_byte:
            yield replace(program.change(function, {first: new, second: old}, TWO_VALUES), old=old, new=new)


def groupings(program: Program) -> Iterator[Edit]:
    """A missing negation or pair of parentheses."""
    for test in program.tests("if", "while", "ternary"):
        logical = (each for each in program.within(test, "binary") if program.operator(each) in ("&&", "||"))
        for node in (test, *(side for each in logical for side in program.sides(each))):
            if program.operator(node) not in ("!", *COMPARISONS):
                yield program.wrap(node, "!@", OPERATOR)
    for node in program.nodes("binary"):
        (left, right), sign = program.sides(node), program.code(program.part(node, "operator"))
        if program.operator(node) in ("+", "-", "||") and program.role(right) == "binary":
            first, last = map(program.code, program.sides(right))
            new = f"({program.code(left)} {sign} {first}) {program.operator(right)} {last}"
            yield program.replace(node, new, CONSTANT)
        if program.role(left) == "binary" and program.operator(left) in ("-", "*", "/", "%", "&&"):
            first, last = map(program.code, program.sides(left))
            new = f"{first} {program.operator(left)} ({last} {sign} {program.code(right)})"
            if program.operator(node) not in COMPARISONS:
                yield program.replace(node, new, CONSTANT)


def related_names(program: Program) -> Iterator[Edit]:
    related = {name: group.split() for group in _RELATED for name in group.split()}
    for node in program.nodes("identifier", "field_identifier", "type_identifier"):
        old = program.code(node)
        if old in related and node not in program.uses() and program.around(node, "block"):
            yield from (program.replace(node, new, OPERATOR, f"{old} {new}") for new in related[old])


def read_values(program: Program) -> Iterator[Node]:
    """Yield the expressions whose value is read: operands, indices, arguments, results and assigned values."""
    found: list[Node | None] = [side for node in program.nodes("binary") for side in program.sides(node)]
    found += [program.sides(node)[1] for node in program.nodes("assignment")]
    found += [part for node in program.nodes("arguments", "return") for part in program.parts(node)]
    found += [*map(program.subscript, program.nodes("index")), *(each.value for each in program.variables())]
    found += [program.callee(node)[0] for node in program.nodes("call")]
    found += [program.parts(node)[-1] for node in program.nodes("cast")]
    for node in filter(None, found):
        is_wanted = program.sort(node) in (*NUMERIC, "string", "bool") or program.role(node) == "binary"
        if is_wanted and not program.is_target(node) and program.around(node, "block"):
            yield program.bare(node)


CHANGES = (operators, steps, constants, variables, other_values, surplus, exchanges, groupings, related_names)
