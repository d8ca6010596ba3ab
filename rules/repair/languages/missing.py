"""Code that a C, C++ or Java program lacks: a term, a condition or a statement.

All three are made from *forms*. In a form, `@` stands for a value of the sort under which the form is listed. `$same`
stands for another value of that sort, `$int` for a whole number and `$item` for what a list holds. Those values are the
student's own. Each form has a prior, which falls as its values lie farther from the place.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from rules.memo import remembered
from rules.repair.catalogue.code import by_rank
from rules.repair.edits import Edit, Kind
from rules.repair.languages.expressions import INSTEAD, exchanged_names, read_values
from rules.repair.languages.statements import MISSING, all_statements
from rules.repair.languages.syntax import COMPARISONS, JUMPS, LOOPS
from rules.repair.languages.variables import Program, element_of, sort_of

OFF_BY_ONE = Kind("{new} 값이어야 할 자리에 하나 어긋난 {old} 값을 쓴다.", 0.33)
TERM = Kind(INSTEAD, 0.15)
CONDITION = Kind("{old} 조건만으로는 모자란다. {new} 조건이어야 한다.", 0.15)
UNGUARDED = Kind("{old} 문장은 조건이 맞을 때만 실행되어야 한다.", 0.12, skips=True)
NO_EXIT = Kind("따로 처리해야 할 경우가 있는데 {new} 문장이 빠져 있다.", 0.08, skips=True)

# Each row has the sorts that it is for, a prior, the form in C and C++, and the form in Java if that differs.
_TERMS = (
    ("int", 0.15, "abs(@)", "Math.abs(@)"),
    ("float", 0.15, "fabs(@)", "Math.abs(@)"),
    ("int float", 0.08, "-@"),
    ("int float", 0.08, "@ * 2"),
    ("int float", 0.08, "@ / 2"),
    ("int", 0.06, "@ % 10"),
    ("int float string", 0.07, "@ + $same"),
    ("int float", 0.07, "@ - $same"),
    ("int float", 0.05, "@ * $same"),
    ("int float", 0.05, "@ / $same"),
    ("char", 0.2, "tolower(@)", "Character.toLowerCase(@)"),
    ("char", 0.15, "toupper(@)", "Character.toUpperCase(@)"),
    ("char", 0.15, "@ - '0'"),
    ("string", 0.2, "", "@.toLowerCase()"),
    ("string", 0.15, "", "@.trim()"),
    ("string", 0.15, "@.substr($int)", "@.substring($int)"),
    ("string", 0.1, "@.substr(0, $int)", "@.substring(0, $int)"),
)
_TESTS = (
    ("bool", 1, "@"),
    ("bool", 0.8, "!(@)"),
    ("int float", 0.9, "@ > 0"),
    ("int float", 0.9, "@ == 0"),
    ("int float", 0.7, "@ < 0"),
    ("int float", 0.7, "@ != 0"),
    ("int", 0.6, "@ == 1"),
    ("int", 0.5, "@ % 2 == 0"),
    ("int float char", 0.8, "@ < $same"),
    ("int float char", 0.6, "@ == $same"),
    ("int float char", 0.6, "@ != $same"),
    ("string", 0.8, "@ < $same", "@.compareTo($same) < 0"),
    ("list", 0.7, "find(@.begin(), @.end(), $item) == @.end()", "!@.contains($item)"),
    ("list", 0.7, "find(@.begin(), @.end(), $item) != @.end()", "@.contains($item)"),
)
_STATEMENTS = (
    ("int", 0.15, "@++;"),
    ("int", 0.1, "@--;"),
    ("int float string", 0.12, "@ += $same;"),
    ("int float", 0.1, "@ -= $same;"),
    ("int float char string", 0.1, "@ = $same;"),
    ("int float", 0.08, "@ = 0;"),
    ("bool", 0.15, "@ = true;"),
    ("bool", 0.15, "@ = false;"),
    ("list", 0.2, "@.push_back($item);", "@.add($item);"),
    ("list string", 0.2, "sort(@.begin(), @.end());", ""),
    ("list string", 0.15, "reverse(@.begin(), @.end());", ""),
    ("list", 0.2, "", "Collections.sort(@);"),
    ("list", 0.15, "", "Collections.reverse(@);"),
    ("list", 0.08, "@.clear();"),
    ("int[] double[] char[]", 0.2, "", "java.util.Arrays.sort(@);"),
)
_PRINTS = (("int", 0.3, 'printf("%d\\n", @);', "System.out.println(@);"),)
_TAKE_AN_END = ("substr", "substring", "indexOf", "find")  # their second argument is optional
_HOLE = re.compile(r"\$(\w+)")
_MOST_VALUES, _MOST_TESTS = 6, 24
# A search can try only so many edits, so the longer a file is, the likelier an edit must be.
_LEAST_PRIOR, _PRIOR_PER_NAME, _ALWAYS_OFFERED = 0.04, 0.0005, 0.2

Rows = tuple[tuple[str, float, str] | tuple[str, float, str, str], ...]


def terms(program: Program) -> Iterator[Edit]:
    for node in read_values(program):
        sort, code, is_difference = program.sort(node), program.code(node), program.operator(node) == "-"
        if program.role(node) in ("number", "string", "character"):
            continue
        if sort == "int" and program.operator(node.parent) not in ("+", "-"):
            yield from (program.wrap(node, form, OFF_BY_ONE) for form in ("@ + 1", "@ - 1"))
        for form, prior in _filled(program, _TERMS, node, code, sort or "int" * is_difference):
            prior *= 2 if is_difference and "abs(" in form else 1
            if _is_offered(program, prior):
                yield program.wrap(node, form, replace(TERM, prior=prior), f"{code} {form}")
        for function in _own_functions(program, sort):
            if function.end_byte < node.start_byte and _is_offered(program, TERM.prior):
                yield program.wrap(node, f"{program.function_name(function)}(@)", TERM)
    for call in (call for call in program.nodes("call") if program.called(call) in _TAKE_AN_END):
        if len(given := program.arguments(call)) == 1:
            for end in _of_sort(program, call, "int"):
                yield program.change(call, {given[0]: f"{program.code(given[0])}, {end}"}, TERM)


@remembered
def _own_functions(program: Program, sort: str) -> list[Node]:
    """Return the file's functions that turn one value of a sort into another."""
    giving = (each for each in program.nodes("function") if sort_of(program.code(program.part(each, "type"))) == sort)
    return [each for each in giving if [one.sort for one in program.variables() if one.scope == each] == [sort]]


def conditions(program: Program) -> Iterator[Edit]:
    """A test lacks a part. That is often like one that it has, with two variables exchanged."""
    for test in program.tests("if", "while", "for"):
        parts = (each for each in program.within(test, "binary") if program.operator(each) in COMPARISONS)
        like_its_parts = [(edit.new, 1.0) for part in parts for edit in exchanged_names(program, part)]
        for code, weight in (*like_its_parts, *_tests_at(program, test)):
            is_new = code not in program.code(test) and program.code(test) not in code
            if is_new and _is_offered(program, CONDITION.prior * weight):
                yield from (program.wrap(test, f"@ {sign} {code}", CONDITION.times(weight)) for sign in ("&&", "||"))


def guards(program: Program) -> Iterator[Edit]:
    """A statement should run only sometimes, or a function should sometimes end at once."""
    if not _is_offered(program, UNGUARDED.prior):
        return
    for node in program.nodes("simple"):
        # Java refuses a program in which a variable gets its first value only sometimes.
        may_be_first = any(program.is_local(each) and not each.value for each in program.changed_in(node))
        if program.role(node.parent) in ("block", *LOOPS) and not (may_be_first and program.grammar.is_java):
            for code, weight in _tests_at(program, node):
                if _is_offered(program, UNGUARDED.prior * weight):
                    yield program.replace(node, f"if ({code}) {program.code(node)}", UNGUARDED.times(weight))
    for function in program.nodes("function"):
        returns = (node for node in program.within(function, "return") if not program.named_in(node))
        exits = list(dict.fromkeys(map(program.code, returns)))[:2]
        for first in program.parts(program.part(function, "body"))[:1]:
            for code, weight in _tests_at(program, first):
                if _is_offered(program, (kind := NO_EXIT.times(weight)).prior):
                    yield from (program.insert(first, f"if ({code}) {each}", kind, after=False) for each in exits)


def _tests_at(program: Program, place: Node) -> list[tuple[str, float]]:
    """Return the likeliest tests that could be made at a place, each with its weight."""
    values = list(program.values_at(place).items())[: 2 * _MOST_VALUES]
    tests = [
        (form.replace("(@)", "@" if code.isidentifier() else "(@)").replace("@", code), weight * by_rank(rank / 2))
        for rank, (code, sort) in enumerate(values)
        for form, weight in _filled(program, _TESTS, place, code, sort)
    ]
    return sorted(tests, key=lambda test: -test[1])[:_MOST_TESTS]


def statements(program: Program) -> Iterator[Edit]:
    """A statement is likeliest to be missing at the end of a block, and to be about a variable that never changes."""
    changed = program.changed_in(program.root)
    for node in all_statements(program):
        is_last = program.role(node.parent) != "block" or program.last_in(node.parent) == node
        is_jump = program.role(node) in JUMPS
        # By whether the new statement comes after this one.
        weights = {False: 1 if is_jump else 0.5, True: 1 if is_last and not is_jump else 0}
        is_end_of_main = is_last and program.function_name(program.function_around(node)) == "main"
        variables = {each.name: each for each in program.visible(node) if program.role(each.scope) not in LOOPS}
        nearest = [variables[code] for code in program.values_at(node) if code in variables][:_MOST_VALUES]
        for rank, variable in enumerate(nearest):
            need = by_rank(rank) * (1 if variable in changed or element_of(variable.written) else 1.5)
            rows = (*_STATEMENTS, *_PRINTS) if is_end_of_main else _STATEMENTS
            for form, prior in _filled(program, rows, node, variable.name, variable.sort):
                for after, weight in weights.items():
                    if _is_offered(program, prior * need * weight):
                        kind = replace(MISSING, prior=prior * need * weight)
                        yield program.insert(node, form.replace("@", variable.name), kind, after)


def _filled(program: Program, rows: Rows, place: Node, code: str, sort: str) -> Iterator[tuple[str, float]]:
    """Yield the forms that suit a value, with other values in their holes. `@` is left as it is."""
    listed = "list" if re.match(r"vector<|\w*List<", sort) else sort
    for sorts, prior, *spellings in rows:
        form = spellings[-1 if program.grammar.is_java else 0]
        if not form or listed not in sorts.split():
            continue
        if hole := _HOLE.search(form):
            wanted = {"same": sort, "item": sort_of(element_of(sort)), "int": "int"}[hole[1]]
            others = (other for other in _of_sort(program, place, wanted) if other != code)
            yield from ((form.replace(hole[0], other), prior * by_rank(rank)) for rank, other in enumerate(others))
        else:
            yield form, prior


def _of_sort(program: Program, place: Node, sort: str) -> list[str]:
    return [code for code, other in program.values_at(place).items() if other == sort][:_MOST_VALUES]


def _is_offered(program: Program, prior: float) -> bool:
    return prior >= min(max(_PRIOR_PER_NAME * len(program.uses()), _LEAST_PRIOR), _ALWAYS_OFFERED)


CHANGES = (terms, conditions, guards, statements)
