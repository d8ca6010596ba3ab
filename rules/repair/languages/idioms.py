"""The known mistakes of C, C++ and Java. Each edit mends one, so its reason says why the program was wrong."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from rules.repair.catalogue.numbers import INEXACT_PRODUCT
from rules.repair.edits import Edit, Kind, Splice
from rules.repair.languages.printing import CONVERSION, format_of
from rules.repair.languages.syntax import BINDING, COMPARISONS, JUMPS, LOOPS, PREFIX
from rules.repair.languages.variables import NUMERIC, Program, Variable

INTEGER_DIVISION = Kind("{old} 계산은 정수끼리의 나눗셈이어서 소수점 아래가 버려진다.", 1, named=True)
INTEGER_VARIABLE = Kind("실수를 담을 변수를 정수형으로 선언해서 소수점 아래가 버려진다.", 0.45, named=True)
ROUNDED_DOWN = Kind("{old} 값의 소수점 아래를 올려야 하는데 버린다.", 0.4, named=True, often_lucky=True)
INEXACT = Kind(INEXACT_PRODUCT.reason, 0.8, named=True, often_lucky=True)
ASSIGNS = Kind("{old} 코드는 비교가 아니라 대입이다. 같은지 보려면 `==` 연산자를 쓴다.", 1.3, named=True)
COMPARES = Kind("{old} 코드는 대입이 아니라 비교여서 아무 값도 바꾸지 않는다.", 1.3, named=True)
REVERSED_SIGN = Kind("{old} 코드는 값을 누적하지 않고 부호를 붙여 대입한다.", 1.3, named=True)
CHAINED = Kind(
    "{old} 비교는 앞 비교의 참과 거짓을 다시 비교한다. 두 비교를 `&&` 연산자로 이어야 한다.", 1.3, named=True
)
SAME_OBJECT = Kind("{old} 비교는 내용이 아니라 같은 객체인지를 본다.", 1.2, named=True)
WRONG_CONVERSION = Kind("서식 {old} 문자열의 변환 지정자가 인자의 자료형과 맞지 않는다.", 1.3, named=True)
INPUT_TEXT = Kind("입력 서식 {old} 문자열에 입력에는 없는 글자가 있어 값을 읽지 못한다.", 1.2, named=True)
READS_BLANK = Kind("`%c` 변환은 앞에 남은 공백과 줄바꿈도 글자로 읽는다.", 0.9, named=True)
NO_ADDRESS = Kind("`scanf` 함수에 변수의 주소가 아니라 {old} 값을 넘긴다.", 1.4, named=True)
UNSET = Kind("{old} 변수를 초기화하지 않고 읽는다. 지역 변수에는 처음에 아무 값이나 들어 있다.", 1.1, named=True)
UNSET_BEST = Kind("비교에 쓰는 변수에 처음 값을 넣는 {new} 문장이 없다.", 1, named=True)
OVERFLOW = Kind("계산한 값이 자료형의 범위를 넘는다.", 0.45, named=True)
START_VALUE = Kind(
    "최댓값이나 최솟값을 {old} 값에서 찾기 시작해서, 그 값을 넘지 못하는 입력에서 틀린다.", 0.6, named=True
)
SMALL_ARRAY = Kind("배열의 크기 {old} 값이 모자라서 배열 밖을 읽거나 쓴다.", 0.5, named=True, often_lucky=True)
FROM_ONE = Kind("배열의 첨자는 0에서 시작하는데 1부터 세어서, 첫 원소를 건너뛰고 끝을 하나 넘는다.", 0.8, named=True)
FALLS_THROUGH = Kind("`case` 끝에 `break` 문장이 없어 다음 `case` 문장까지 이어서 실행한다.", 1.1, named=True)
EMPTY_BODY = Kind("조건 바로 뒤의 세미콜론이 본문이 되어서, 다음 문장은 조건과 상관없이 실행된다.", 1.4, named=True)
NO_BRACES = Kind("중괄호가 없어서, 들여 쓴 문장 중 첫 문장만 본문이 된다.", 1.2, named=True)
NO_STEP = Kind("반복 조건의 변수를 바꾸는 {new} 문장이 없어 반복이 끝나지 않는다.", 1, named=True)
EXIT_STATUS = Kind("`main` 함수가 0이 아닌 값을 반환해서 오류로 끝난 것이 된다.", 1.1, named=True)
DISCARDED = Kind("{old} 호출은 새 값을 돌려줄 뿐인데 그 값을 버린다.", 1.1, named=True)
IGNORED_RESULT = Kind(
    "재귀 호출이 돌려준 값을 버려서, 그 안에서 찾은 결과가 호출한 쪽에 전해지지 않는다.", 1, named=True
)

_PURE = ("toUpperCase", "toLowerCase", "trim", "strip", "replace", "replaceAll", "substring", "concat", "substr")
_FITTING = {
    "double": "lf",
    "float": "f",
    "long double": "Lf",
    "int": "d",
    "long": "ld",
    "long long": "lld",
    "char": "c",
}
_LARGE = "1000000000"


def divisions(program: Program) -> Iterator[Edit]:
    for node in program.nodes("binary"):
        left, right = program.sides(node)
        if program.operator(node) == "/" and "float" not in (program.sort(left), program.sort(right)):
            dividend, divisor = program.operand(left, PREFIX), program.operand(right, BINDING["*"])
            real = {right: f"{divisor}.0"} if program.role(right) == "number" else {left: f"(double){dividend}"}
            yield program.change(node, real, INTEGER_DIVISION, "division")
            yield program.change(node, {left: f"({program.code(left)} + {divisor} - 1)"}, ROUNDED_DOWN)


def inexact_numbers(program: Program) -> Iterator[Edit]:
    """A real number that should equal a threshold, or be whole, misses by a rounding error."""
    for node in program.nodes("binary"):
        (left, right), operator = program.sides(node), program.operator(node)
        if "float" not in (program.sort(left), program.sort(right)):
            continue
        if operator == "*" and program.operator(program.bare(left)) == "/":
            dividend, divisor = map(program.code, program.sides(program.bare(left)))
            yield program.replace(node, f"{dividend} * {program.code(right)} / {divisor}", INEXACT, "order")
        if operator in ("<", "<=", ">", ">="):
            # Values that are equal but for the error must go the way that equal values go now.
            form = "@ - 1e-9" if operator in ("<", ">=") else "@ + 1e-9"
            yield program.wrap(right, form, INEXACT.times(0.9), program.code(right))
    for call in (call for call in program.nodes("call") if program.called(call) in ("ceil", "floor")):
        form = "@ - 1e-9" if program.called(call) == "ceil" else "@ + 1e-9"
        yield from (program.wrap(value, form, INEXACT) for value in program.arguments(call))
    stored = [(each.sort, each.value) for each in program.variables()]
    stored += [(program.sort(left), right) for left, right in map(program.sides, program.nodes("assignment"))]
    stored += [(program.sort(node), program.parts(node)[-1]) for node in program.nodes("cast")]
    for sort, value in stored:
        if value and sort == "int" and program.sort(value) == "float" and program.role(value) != "call":
            ceiling = "Math.ceil" if program.grammar.is_java else "ceil"
            yield program.replace(value, f"{ceiling}({program.code(program.bare(value))} - 1e-9)", ROUNDED_DOWN)


def confused_operators(program: Program) -> Iterator[Edit]:
    tests = program.tests("if", "while", "for", "do", "ternary")
    for node in (each for test in tests for each in program.within(test, "assignment")):
        if program.operator(node) == "=" and (sign := program.part(node, "operator")):
            yield program.change(node, {sign: "=="}, ASSIGNS, "assigns")
    for node in program.nodes("assignment"):
        if found := re.fullmatch(r"([^=]+)=(\+|-(?=\s))([^+].*)", program.code(node), re.DOTALL):
            yield program.replace(node, f"{found[1]}{found[2]}={found[3]}", REVERSED_SIGN)
    for node in program.nodes("binary"):
        (left, right), sign, operator = program.sides(node), program.part(node, "operator"), program.operator(node)
        if sign and operator == "==" and program.role(node.parent) == "simple":
            yield program.change(node, {sign: "="}, COMPARES, "compares")
        if sign and operator in COMPARISONS and program.operator(left) in COMPARISONS:
            middle = program.code(program.sides(left)[1])
            new = f"{program.code(left)} && {middle} {operator} {program.code(right)}"
            yield program.replace(node, new, CHAINED, "chained")
        if operator in ("==", "!=") and (new := _by_content(program, left, right, operator)):
            yield program.replace(node, new, SAME_OBJECT, "content")


def _by_content(program: Program, left: Node, right: Node, operator: str) -> str:
    if not program.grammar.is_java:
        are_pointers = all(program.written(s) == "char[]" or program.role(s) == "string" for s in (left, right))
        return f"strcmp({program.code(left)}, {program.code(right)}) {operator} 0" if are_pointers else ""
    are_objects = all(each[:1].isupper() or each in ("", "string") for each in map(program.written, (left, right)))
    if not are_objects or "null" in (program.code(left), program.code(right)):
        return ""
    return f"{'!' * (operator == '!=')}{program.operand(left, PREFIX + 1)}.equals({program.code(right)})"


def formats(program: Program) -> Iterator[Edit]:
    for call in program.nodes("call"):
        text, given = format_of(program, call)
        if text is None:
            continue
        old, reads = program.code(text), program.called(call).endswith("scanf")
        yield program.replace(text, _fitted(program, call, {}), WRONG_CONVERSION, family="conversion")
        if reads:
            conversions = " ".join(found[0] for found in CONVERSION.finditer(old))
            if re.sub(r"\s|\\[nt]", "", old[1:-1]) != conversions.replace(" ", ""):
                yield program.replace(text, f'"{conversions}"', INPUT_TEXT, family="input")
            yield program.replace(text, re.sub(r"(?<! )%c", " %c", old), READS_BLANK, family="blank")
            if values := [each for each in given if program.sort(each) in NUMERIC]:
                changes = {each: f"&{program.code(each)}" for each in values}
                yield program.change(values[0] if len(values) == 1 else call, changes, NO_ADDRESS, "address")


def _fitted(program: Program, call: Node, retyped: dict[Variable, str]) -> str:
    """Return a call's format with conversions that suit its arguments, some of whose variables get a new type."""
    text, given = format_of(program, call)
    waiting, reads = iter(given), program.called(call).endswith("scanf")

    def fitting(found: re.Match[str]) -> str:
        argument = None if found["letter"] in "%n" or "*" in found["flags"] else next(waiting, None)
        if argument is None:
            return found[0]
        value = program.parts(argument)[0] if program.role(argument) == "pointer_expression" and reads else argument
        changed = (retyped[each] for each in map(program.uses().get, program.within(value)) if each in retyped)
        wanted = _FITTING.get(next(changed, program.written(value)).removesuffix(" int").replace(" int", ""), "")
        is_real = found["letter"] in "feEgG"
        if not wanted or found["letter"] in "sp" or (not reads and wanted in ("c", "d") and not is_real):
            return found[0]
        if not reads and wanted in ("f", "lf") and is_real:
            return found[0]
        wanted = wanted[-1] if program.grammar.is_java or (not reads and wanted == "lf") else wanted
        flags = found["flags"] if wanted.endswith("f") else found["flags"].partition(".")[0]
        return f"%{flags}{wanted}"

    return CONVERSION.sub(fitting, program.code(text))


def narrow_types(program: Program) -> Iterator[Edit]:
    """The formats that read or print a variable change with its type."""
    wide = program.grammar.wide
    others = {"int": {wide: OVERFLOW, "double": INTEGER_VARIABLE}, "float": {"double": OVERFLOW}}
    declared: dict[Node, list[Variable]] = {}
    for variable in (each for each in program.variables() if program.is_local(each)):
        declared.setdefault(variable.declaration, []).append(variable)
    for declaration, variables in declared.items():
        written = program.part(declaration, "type") or declaration
        for new, kind in others.get(program.code(written), {}).items():
            retyped, changes = dict.fromkeys(variables, new), {written: new}
            for call in program.within(variables[0].scope, "call"):
                text = format_of(program, call)[0]
                if text and _fitted(program, call, retyped) != _fitted(program, call, {}):
                    changes[text] = _fitted(program, call, retyped)
            edit = program.change(variables[0].scope, changes, kind)
            yield replace(edit, old=program.code(written), new=new)
    for node in program.nodes("binary"):
        left = program.sides(node)[0]
        if program.operator(node) == "*" and program.written(node) == "int" and program.role(left) != "binary":
            yield program.change(node, {left: f"({wide}){program.operand(left, PREFIX)}"}, OVERFLOW)


def unset_variables(program: Program) -> Iterator[Edit]:
    """Java refuses to compile these."""
    if program.grammar.is_java:
        return
    for variable in program.variables():
        is_array = variable.written.endswith("[]") and "[" in program.code(variable.declarator)
        if variable.value or not program.is_local(variable) or not (variable.sort in (*NUMERIC, "bool") or is_array):
            continue
        uses = [node for node, used in program.uses().items() if used is variable]
        if not uses or _is_always_set(program, uses[0], variable):
            continue
        for value in ("{0}",) if is_array else ("0", "1"):
            end, line = variable.declarator.end_byte, program.line(variable.declarator.start_byte)
            new = f"{program.code(variable.declarator)} = {value}"
            splices = (Splice(end, end, f" = {value}"),)
            yield Edit(program.path, splices, UNSET, (line,), program.code(variable.declarator), new, value)
        yield from _first_candidates(program, variable, uses[0])


def _is_always_set(program: Program, use: Node, variable: Variable) -> bool:
    """Say whether the first mention of a variable gives it a value, and is not under any condition."""
    is_read_too = program.role(use.parent) == "step" or program.operator(use.parent) not in ("=", "&", ">>")
    if not program.is_target(use) or is_read_too or use.parent is None:
        return False
    if sum(program.uses().get(each) is variable for each in program.within(use.parent)) > 1:
        return False
    outer = program.around(use, "if", "switch")
    return outer is None or outer.start_byte < variable.declarator.start_byte


def _first_candidates(program: Program, variable: Variable, use: Node) -> Iterator[Edit]:
    """A largest or smallest value starts as one of those that it is chosen from."""
    statement = use
    while statement.parent and statement.parent != variable.scope:
        statement = statement.parent
    if program.role(statement) not in ("if", *LOOPS):
        return
    for other in (each for each in program.named_in(statement) if each is not variable):
        value = other.name + "[0]" * (other.written == f"{variable.written}[]")
        if other.sort == variable.sort or value != other.name:
            edit = program.insert(statement, f"{variable.name} = {value};", UNSET_BEST, after=False)
            yield replace(edit, lines=(program.line(variable.declarator.start_byte), *edit.lines))


def start_values(program: Program) -> Iterator[Edit]:
    """A running maximum or minimum that starts at a constant which the data need not pass."""
    compared = set()
    for node in program.nodes("if"):
        test, then = program.condition(node), program.part(node, "consequence")
        if test and then and re.search("[<>]", program.code(test)):
            compared |= program.changed_in(then).intersection(program.named_in(test))
    for variable, value in program.constant_starts():
        if variable in compared and variable.sort in ("int", "float"):
            yield from (program.replace(value, sign + _LARGE, START_VALUE, variable.name) for sign in ("-", ""))


def small_arrays(program: Program) -> Iterator[Edit]:
    sizes = [program.part(node, "size") for node in program.nodes("array_declarator")]
    for size in filter(None, [*sizes, *(program.parts(node)[0] for node in program.nodes("dimensions_expr"))]):
        code = program.operand(size, BINDING["*"])
        for new in (str(int(code) + 1), f"{code}0") if code.isdigit() else (f"{program.code(size)} + 1", f"{code} * 2"):
            yield program.replace(size, new, SMALL_ARRAY, family=f"{code} {new}")


def counts_from_one(program: Program) -> Iterator[Edit]:
    for loop in program.nodes("for"):
        start, test = program.part(loop, "initializer"), program.condition(loop)
        if start is None or test is None or program.operator(test) != "<=":
            continue
        counter, sign = program.code(program.sides(test)[0]), program.part(test, "operator")
        is_index = any(program.code(program.subscript(node)) == counter for node in program.within(loop, "index"))
        if sign and is_index and re.search(rf"\b{re.escape(counter)}\s*=\s*1\s*;?$", program.code(start)):
            *_, one = program.within(start, "number")
            edit = program.change(loop, {one: "0", sign: "<"}, FROM_ONE, "from one")
            head = start.start_byte, test.end_byte
            yield replace(edit, old=program.spliced(*head, ()), new=program.spliced(*head, edit.splices))


def bodies(program: Program) -> Iterator[Edit]:
    for node in program.nodes("case"):
        last = program.last_in(node)
        if last and program.role(last) not in JUMPS and node.next_named_sibling:
            yield program.insert(last, "break;", FALLS_THROUGH, family="break")
    for node in program.nodes("if", "for", "each", "while"):
        body, after = program.last_body(node), node.next_named_sibling
        while after and program.role(after) == "comment":
            after = after.next_named_sibling
        if body is None or after is None or program.role(node.parent) != "block":
            continue
        line = program.line(body.start_byte)
        if program.code(body) == ";":  # the splice reaches into the next statement, which becomes the body
            splice = Splice(body.start_byte, after.start_byte + 1, program.text[body.end_byte : after.start_byte + 1])
            head = program.text[node.start_byte : body.start_byte].strip()
            yield Edit(program.path, (splice,), EMPTY_BODY, (line,), f"{head};", head)
        elif program.role(body) != "block" and program.indent(after) == program.indent(body) != program.indent(node):
            last = after
            while (following := last.next_named_sibling) and program.indent(following) == program.indent(body):
                last = following
            start = len(program.text[: body.start_byte].rstrip())
            splices = Splice(start, start, " {"), Splice(last.end_byte, last.end_byte, f"\n{program.indent(node)}}}")
            yield Edit(program.path, splices, NO_BRACES, (program.line(node.start_byte), line))


def missing_steps(program: Program) -> Iterator[Edit]:
    for loop in program.nodes("while", "do"):
        test, last = program.condition(loop), program.last_in(program.part(loop, "body"))
        if test is None or last is None or not program.changed_in(loop).isdisjoint(program.named_in(test)):
            continue
        for variable in (each for each in program.named_in(test) if each.sort == "int" and not each.name.isupper()):
            sides = program.sides(test) if program.operator(test) in COMPARISONS else ()
            bounds = [f" -= {program.code(side)}" for side in sides if variable not in program.named_in(side)]
            for step in ("++", "--", " /= 10", " /= 2", *bounds):
                edit = program.insert(last, f"{variable.name}{step};", NO_STEP)
                yield replace(edit, lines=(*edit.lines, program.line(test.start_byte)))


def results(program: Program) -> Iterator[Edit]:
    for node in program.nodes("return"):
        function = program.around(node, "function", "lambda")
        if function and program.function_name(function) == "main" and not program.grammar.is_java:
            yield from (program.replace(value, "0", EXIT_STATUS, family="status") for value in program.parts(node))
    for call in program.nodes("call"):
        holder = program.callee(call)[0]
        if program.role(call.parent) == "simple" and program.called(call) in _PURE and holder in program.uses():
            yield program.replace(call, f"{program.code(holder)} = {program.code(call)}", DISCARDED)


def ignored_results(program: Program) -> Iterator[Edit]:
    """A function calls itself and does not look at what comes back."""
    for call in program.nodes("call"):
        statement, function = call.parent, program.around(call, "function", "lambda")
        is_recursive = function and program.function_name(function) == program.called(call)
        if statement and function and is_recursive and program.role(statement) == "simple":
            values = [value for node in program.within(function, "return") for value in program.parts(node)]
            constants = (program.code(value) for value in values if program.role(value) in ("number", "boolean"))
            forms = [f"if ({program.code(call)} == {each}) return {each};" for each in dict.fromkeys(constants)]
            frame = "{}" if program.role(statement.parent) in ("block", "case") else "{{ {} }}"
            if values:
                for new in (f"return {program.code(call)};", *forms):
                    yield program.replace(statement, frame.format(new), IGNORED_RESULT)


IDIOMS = (
    ignored_results,
    divisions,
    inexact_numbers,
    confused_operators,
    formats,
    narrow_types,
    unset_variables,
    start_values,
    small_arrays,
    counts_from_one,
    bodies,
    missing_steps,
    results,
)
