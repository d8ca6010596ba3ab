"""Writes many edits of a compiled program into one source, in which a run chooses among them.

The text is divided into *units*: statements, blocks, conditions, initial values, and the gaps between statements. An
edit becomes a *variant* of the smallest unit that holds it: a copy of that unit with the edit made.

The invariants: with no variant chosen, the schema acts as the program does, and each line keeps its number. Edits can
be chosen together if none of their units lies within another.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from rules.lab import VARIANT_CLOSES, VARIANT_OPENS
from rules.repair.edits import Splice
from rules.repair.languages.syntax import JUMPS, LOOPS
from rules.repair.languages.variables import NUMERIC, Program, Variable

Form = Literal["file", "statement", "body", "gap", "condition", "success", "operand", "value"]

_STATEMENTS = ("simple", "if", "switch", "block", "try_statement", "labeled_statement", *LOOPS, *JUMPS)
_HOLDERS = ("block", "case", "if", "else_clause", "function", "try_statement", "catch_clause", *LOOPS)
_LOGICAL = ("&&", "||")
_OPAQUE = ("lambda", "ERROR", "object_creation_expression")
_LITERAL_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//[^\n]*|/\*.*?\*/|\n""", re.DOTALL)
_DECLARES = re.compile(r"(?:^|[;{}])\s*(?!return|else|throw|delete|goto)[\w:]+(?:<.*>)?[\s*&\[\]]+\w+\s*[=;,\[(]")
_COUNTED = "_Schema_at(0)>=0&&("  # no unit has the number 0, so this only counts a step


@dataclass(eq=False)
class Unit:
    number: int
    form: Form
    program: Program
    start: int
    end: int
    cast: str = ""  # that brings the variants of a value to one type
    is_of_loop: bool = False
    inner: list["Unit"] = field(default_factory=list)
    lines: set[int] = field(default_factory=set)  # those that have run once it is reached

    @property
    def spanned(self) -> range:
        """The lines over which its text lies."""
        return range(self.program.line(self.start), self.program.line(max(self.end - 1, self.start)) + 1)

    def is_one_sided(self, visits: Mapping[int, int]) -> bool:
        """For a condition, whose successes are counted under the next number. A loop may also be left from within."""
        times_true = visits.get(self.number + 1, 0)
        return times_true == 0 or (times_true == visits.get(self.number) and not self.is_of_loop)

    def may_be_reached(self, visits: Mapping[int, int]) -> bool:
        """Without a variant, only statements and conditions count their visits."""
        return self.number in visits or self.form not in ("statement", "body", "condition")

    def clashes(self, other: "Unit") -> bool:
        if self.program is not other.program:
            return False
        if self is other or "gap" not in (self.form, other.form):
            return self is other or (self.start < other.end and other.start < self.end)
        gap, holder = (self, other) if self.form == "gap" else (other, self)
        return holder.start < gap.start and gap.end < holder.end


class Variant(NamedTuple):
    unit: Unit
    splices: tuple[Splice, ...]

    @property
    def text(self) -> str:
        """The copy, on one line. Its loops count their steps, so that an endless one is stopped early."""
        program, unit = self.unit.program, self.unit
        splices = list(self.splices)
        for test in program.tests("for", "while", "do"):
            start, end = test.start_byte, test.end_byte
            is_edited = any(splice.start <= end and start <= splice.end for splice in self.splices)
            if unit.start < start and end < unit.end and not is_edited and _is_plain_test(program, test):
                splices += [Splice(start, start, _COUNTED), Splice(end, end, ")")]
        text = program.spliced(unit.start, unit.end, tuple(splices))
        return _LITERAL_OR_COMMENT.sub(lambda found: found[1] or " ", text)

    @property
    def breaks_syntax(self) -> bool:
        """A compiler would lose its way in such a variant, and lay errors to the others around it."""
        program, unit = self.unit.program, self.unit
        frame = "return {};" if unit.form in ("condition", "operand", "value") else "{{{}\n}}"

        def parses(splices: tuple[Splice, ...]) -> bool:
            code = frame.format(program.spliced(unit.start, unit.end, splices))
            return not program.grammar.parser.parse(code.encode()).root_node.has_error

        return not parses(self.splices) and parses(())


class Layout:
    """The units of a program's files."""

    def __init__(self, programs: Iterable[Program]) -> None:
        self.units: list[Unit] = []  # the unit with number n is at n - 1
        self._files: dict[str, Unit] = {}
        for program in programs:
            self._files[program.path] = top = Unit(0, "file", program, 0, len(program.text))
            self._values = {each.value: each for each in program.variables() if each.value}
            self._divide(top)
            _assign_lines(top, {})

    def variants(self, path: str, splices: Sequence[Splice]) -> list[Variant] | None:
        """Return the variants that together make an edit, or None if a part of it lies outside every function."""
        top, placed = self._files[path], []
        for group in _balanced(top.program.text, sorted(splices)):
            unit = _smallest(top, group)
            if unit is top or re.search(r"\n\s*#", top.program.text[unit.start : unit.end]):
                return None
            placed.append((unit, group))
        merged: dict[Unit, list[Splice]] = {}
        for unit, group in sorted(placed, key=lambda pair: pair[0].start - pair[0].end):
            merged.setdefault(next((outer for outer in merged if outer.clashes(unit)), unit), []).extend(group)
        return [Variant(unit, tuple(sorted(group))) for unit, group in merged.items()]

    def texts(self, numbers: Mapping[Variant, int]) -> dict[str, bytes]:
        """Return the schema's files. A variant's number must differ from every unit's."""
        by_unit: dict[Unit, list[tuple[int, str]]] = defaultdict(list)
        for variant, number in sorted(numbers.items(), key=lambda pair: pair[1]):
            by_unit[variant.unit].append((number, variant.text))
        return {path: _written(top, by_unit).encode() for path, top in self._files.items()}

    def _divide(self, top: Unit) -> None:
        program = top.program
        waiting = [(program.root, top)]
        while waiting:
            node, outer = waiting.pop()
            is_constant = program.role(node) == "function" and "constexpr" in program.code(node).partition("(")[0]
            if form := self._form(program, node, outer):
                cast = _cast(program, self._values[node]) if form == "value" else ""
                outer = self._add(Unit(0, form, program, node.start_byte, node.end_byte, cast), outer)
            if form == "condition":
                outer.is_of_loop = program.role(program.around(node, "if", *LOOPS)) != "if"
                self.units.append(Unit(outer.number + 1, "success", program, node.end_byte, node.end_byte))
            if program.role(node) in ("block", "case") and outer is not top:
                for start, end in _gaps(program, node):
                    self._add(Unit(0, "gap", program, start, end), outer)
            if program.role(node) not in _OPAQUE and not is_constant and form not in ("operand", "value"):
                waiting += [(child, outer) for child in reversed(node.named_children)]
        for unit in (top, *self.units):
            unit.inner.sort(key=lambda each: (each.start, each.end))

    def _add(self, unit: Unit, outer: Unit) -> Unit:
        self.units.append(unit)
        unit.number = len(self.units)
        outer.inner.append(unit)
        return unit

    def _form(self, program: Program, node: Node, outer: Unit) -> Form | None:
        role, parent = program.role(node), node.parent
        if parent is None or (node.has_error and role != "block"):
            return None
        if role == "block" and program.role(parent) == "function":
            returns = program.grammar.is_java and program.code(program.part(parent, "type")) != "void"
            return None if node.type == "constructor_body" else "body" if returns else "statement"
        if outer.form == "file" and program.role(parent) != "block":
            return None
        if outer.form == "condition":
            is_operand = program.operator(parent) in _LOGICAL and program.operator(program.bare(node)) not in _LOGICAL
            return "operand" if is_operand and role != "comment" else None
        if role in _STATEMENTS and program.role(parent) in _HOLDERS:
            return "statement" if node != program.part(parent, "condition") else None
        if node in self._values:
            return "value" if _can_switch(program, self._values[node]) else None
        holder = program.around(node, "if", "for", "while", "do") if role != "parentheses" else None
        return "condition" if holder and program.condition(holder) == node and _is_plain_test(program, node) else None


def _is_plain_test(program: Program, test: Node) -> bool:
    """A constant tells the compiler that a loop never ends, and some tests declare a variable."""
    declares = program.role(test) == "declaration" or "instanceof" in program.code(test)
    return program.role(test) not in ("boolean", "parentheses") and not declares


def _can_switch(program: Program, variable: Variable) -> bool:
    """Say whether an initial value may be worked out as the program runs, and has a type that we can name."""
    head = program.text[variable.declaration.start_byte : variable.declarator.start_byte]
    is_fixed = re.search(r"\b(?:const|constexpr|static|final|auto|var)\b", head)
    is_expression = program.role(variable.value) not in ("arguments", "initializer_list", "array_initializer")
    is_plain = program.grammar.is_java or program.role(program.part(variable.declarator, "declarator")) == "identifier"
    return program.is_local(variable) and is_expression and is_plain and not is_fixed


def _cast(program: Program, variable: Variable) -> str:
    """In Java a cast would allow more than an assignment does, so a variant that needs one is refused there too."""
    is_primitive = variable.sort in NUMERIC and variable.written.islower()
    return f"({variable.written})" if is_primitive or not program.grammar.is_java else ""


def _gaps(program: Program, holder: Node) -> Iterator[tuple[int, int]]:
    """Yield the stretches between the statements of a block or a case where another statement could run."""
    if holder.has_error or holder.type == "constructor_body" or program.role(holder.parent) == "switch":
        return
    statements = program.statements(holder)
    starts = [holder.start_byte + 1, *(statement.end_byte for statement in statements)]
    ends = [*(statement.start_byte for statement in statements), holder.end_byte - 1]
    if program.role(holder) == "case":
        starts[0], ends[-1] = ends[0] + 1, starts[-1]  # nothing stands before its first statement
    for start, end, before in zip(starts, ends, [None, *statements], strict=True):
        if start <= end and program.role(before) not in JUMPS:
            yield start, end


def _assign_lines(unit: Unit, owners: dict[int, Unit]) -> None:
    """A line belongs to each statement that starts on it, and to the innermost one that covers it."""
    if unit.form in ("statement", "body"):
        unit.lines.add(unit.spanned[0])
        owners |= dict.fromkeys(unit.spanned, unit)
    for inner in unit.inner:
        _assign_lines(inner, owners)
    if unit.form == "file":
        for line, owner in owners.items():
            owner.lines.add(line)


def _balanced(text: str, splices: list[Splice]) -> Iterator[list[Splice]]:
    """Yield the splices in groups that each leave the brackets balanced, less the blanks at their edges."""
    group, depth = [], 0
    for start, end, new in splices:
        old = text[start:end]
        depth += _opened(new) - _opened(old)
        if old.strip() and old != old.strip():
            before, after = old[: len(old) - len(old.lstrip())], old[len(old.rstrip()) :]
            start, end = start + len(before), end - len(after)
            new = new.removeprefix(before).removesuffix(after)
        group.append(Splice(start, end, new))
        if depth == 0:
            yield group
            group = []
    if group:
        yield group


def _opened(code: str) -> int:
    """Count the brackets that a piece of code opens, less those that it closes."""
    code = _LITERAL_OR_COMMENT.sub("", code)
    return code.count("(") + code.count("{") - code.count(")") - code.count("}")


def _smallest(unit: Unit, group: list[Splice]) -> Unit:
    """Return the smallest unit whose copy with these splices means what the edited text means."""
    start, end, new = group[0].start, group[-1].end, "".join(splice.text for splice in group).strip()
    holding = [inner for inner in unit.inner if inner.start <= start and end <= inner.end]
    adds_statement = len(group) == 1 and start == end and new.endswith((";", "}"))
    for inner in sorted(holding, key=lambda inner: (inner.form == "gap") != adds_statement):
        if (found := _smallest(inner, group)) is not inner:
            return found
        # The copy gets braces or parentheses, which would hide a declaration, or change what an operator binds.
        is_hidden = _DECLARES.search(new) and unit.program.text[inner.start : inner.start + 1] != "{"
        if not is_hidden and not (inner.form == "operand" and re.search(r"&&|\|\||\?|\bor\b|\band\b", new)):
            return inner
    return unit


def _written(unit: Unit, by_unit: Mapping[Unit, list[tuple[int, str]]]) -> str:
    text, pieces, done = unit.program.text, [], unit.start
    for inner in unit.inner:
        pieces += [text[done : inner.start], _written(inner, by_unit)]
        done = inner.end
    original, variants = "".join([*pieces, text[done : unit.end]]), by_unit.get(unit, [])
    if unit.form == "condition":
        return f"({_as_expression(unit, original, variants)}&&_Schema_at({unit.number + 1})>=0)"
    if unit.form in ("operand", "value"):
        return _as_expression(unit, original, variants)
    if unit.form == "file" or (unit.form == "gap" and not variants):
        return original
    number, own_mark = unit.number, VARIANT_OPENS.format(unit.number)
    if unit.form == "gap":  # an error in its frame, as where no statement can be reached, is laid to the unit
        choice = _choice(unit, variants, "{{{}}}", "{{if({}){}else{}}}", own_mark)
        return f"{own_mark}if(_Schema_at({number})!=0){choice}else{{}}{VARIANT_CLOSES}{original}"
    if variants:
        choice = _choice(unit, variants, "{{{}}}", "{{if({}){}else{}}}", VARIANT_CLOSES)
        switched = f"{{if(_Schema_at({number})==0){{{original}}}else{choice}}}"
    else:
        switched = f"{{_Schema_at({number});{original}}}"
    # Java refuses a method that might end without a value, as it would if a variant took its `return` away.
    return f"{{if(true){switched}throw new Error();}}" if unit.form == "body" else switched


def _as_expression(unit: Unit, original: str, variants: list[tuple[int, str]]) -> str:
    if not variants:
        return f"(_Schema_at({unit.number})>=0&&({original}))" if unit.form == "condition" else original
    arm = f"{unit.cast}({{}})" if unit.form == "value" else "!!({})"
    own_mark = VARIANT_OPENS.format(unit.number)
    choice = _choice(unit, variants, arm, "({}?{}:{})", own_mark)
    return f"(_Schema_at({unit.number})==0?{arm.format(original)}{own_mark}:{choice}){VARIANT_CLOSES}"


def _choice(unit: Unit, variants: list[tuple[int, str]], arm: str, fork: str, closing: str) -> str:
    """Return code that finds the chosen variant by halving."""
    if len(variants) == 1:
        number, text = variants[0]
        return VARIANT_OPENS.format(number) + arm.format(text) + closing
    middle = len(variants) // 2
    halves = (_choice(unit, half, arm, fork, closing) for half in (variants[:middle], variants[middle:]))
    return fork.format(f"_Schema_on({unit.number})<{variants[middle][0]}", *halves)
