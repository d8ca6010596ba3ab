"""Edits of what a statement prints around its values: the wording, the spacing and the digits of numbers.

These alone look at expected outputs, and only at those of public cases. They take the text between the numbers and
never a number, and they keep every value that the statement prints. So no answer can be written into a program.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from tree_sitter import Node

from reference_impls.common.task import Files
from rules.repair.edits import Edit, Kind
from rules.repair.languages.syntax import BINDING
from rules.repair.languages.variables import Program
from rules.subject import Subject

SPACING = Kind("출력의 띄어쓰기나 줄바꿈이 과제가 정한 형식과 다르다.", 1.3, named=True)
WORDING = Kind("출력하는 문구나 기호가 과제가 정한 것과 다르다.", 1.2, named=True)
DIGITS = Kind("수를 출력하는 자릿수가 과제가 정한 형식과 다르다.", 1.2, named=True)
NOT_ASKED = Kind("과제가 요구하지 않은 문구를 출력해서 결과가 달라진다.", 1.5, named=True, removes_code=True)
MISSPELT = Kind("{new} 문자열을 써야 할 자리에 철자가 다른 {old} 문자열을 쓴다.", 0.5)
KINDS = (SPACING, WORDING, DIGITS, NOT_ASKED)

CONVERSION = re.compile(r"%(?P<flags>[-+ #0,]*[\d*]*(?:\.[\d*]*)?)(?P<size>hh?|ll?|[Lzjt])?(?P<letter>[a-zA-Z%])")
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?)")
_WORD = re.compile(r"[^\W\d]+")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_SETTING = re.compile(r"(?:std::)?(?:fixed|left|right|flush|set(?:w|precision|fill)\(.*\))")
_MOST_CASES, _MOST_CHARACTERS, _MOST_NUMBERS = 4, 2000, 6  # of the expected outputs that are looked at
_LONGEST_TEXT = 60  # characters that are taken from between two numbers
_ALIKE = 0.6  # how much of a word or line must agree for another to be a misspelling of it

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Outputs:
    """The beginnings of the expected and of the wrong outputs of public cases, those of the failed cases first."""

    expected: Sequence[str] = ()
    actual: Sequence[str] = ()

    @staticmethod
    def of(subject: Subject) -> "Outputs":
        trials = sorted((subject.tiny, *subject.required), key=lambda trial: (trial.is_right, trial.case.size))
        trials = [trial for trial in trials if not trial.case.secret]
        given = subject.required if not subject.slow else ()  # solving any other case may take long
        solved = [trial for trial in trials if trial is subject.tiny or (trial in given and trial.case.size < 1 << 16)]
        expected = (text for trial in solved for text in _beginnings(subject.task.solve(trial.case)))
        actual = (text for trial in trials if not trial.is_right for text in _beginnings(trial.run.outputs))
        return Outputs(list(dict.fromkeys(expected)), list(actual))

    @cached_property
    def words(self) -> list[str]:
        return sorted({word for line in self.lines for word in _WORD.findall(line)})

    @cached_property
    def lines(self) -> list[str]:
        return list(dict.fromkeys(line.strip() for text in self.expected for line in text.split("\n") if line.strip()))


def _beginnings(files: Files) -> list[str]:
    return [data[:_MOST_CHARACTERS].decode(errors="ignore").replace("\r\n", "\n") for data in files.values()]


@dataclass(frozen=True)
class Print:
    """A statement prints its `texts` with its `values` between them. `write` gives the code of `node` for others."""

    statement: Node
    node: Node
    texts: Texts
    values: Texts  # conversions such as `%d`, or expressions
    write: Callable[[Texts, Texts], str]


def format_of(program: Program, call: Node) -> tuple[Node | None, list[Node]]:
    """Return the literal format of a call such as `printf` or `scanf`, and the arguments after it."""
    arguments = program.arguments(call)
    if program.called(call).endswith(("printf", "scanf")) or program.called(call) == "format":
        for index, argument in enumerate(arguments[:3]):
            if program.role(argument) == "string":
                return argument, arguments[index + 1 :]
    return None, []


def presentation(program: Program, outputs: Outputs) -> Iterator[Edit]:
    for each in filter(None, (_print(program, statement) for statement in program.nodes("simple"))):
        if not each.values and _is_not_asked(each.texts[0], outputs):
            yield program.delete(each.statement, NOT_ASKED, "not asked")
        for name, texts, values in _rewordings(each, outputs):
            if (texts, values) == (each.texts, each.values) or not (values or any(texts)):
                continue
            letters = ["".join("".join(some).split()) for some in (texts, each.texts)]
            kind = WORDING if letters[0] != letters[1] else DIGITS if values != each.values else SPACING
            edit = program.replace(each.node, each.write(texts, values), kind, family=name)
            yield from (edit, replace(edit, family=f"{name} {each.texts}"))
    for node in program.nodes("string"):  # a word may also be stored first, and printed elsewhere
        word = program.code(node)[1:-1]
        if _WORD.fullmatch(word) and (right := _closest(word, outputs.words)):
            yield program.replace(node, _literal(right), MISSPELT, word)


def _is_not_asked(text: str, outputs: Outputs) -> bool:
    """Say whether a failing run printed this text, and no expected output has anything like it."""
    text = text.strip()
    is_printed = any(text in actual for actual in outputs.actual)
    is_expected = any(text in expected for expected in outputs.expected) or _respelt_line(text, outputs)
    return bool(text) and is_printed and not is_expected


def _rewordings(each: Print, outputs: Outputs) -> Iterator[tuple[str, Texts, Texts]]:
    """Yield other texts and values for a statement. The same name on several statements means the same change."""
    texts, values = each.texts, each.values
    *front, last = texts
    if values:
        for expected in outputs.expected[:_MOST_CASES]:
            yield from _as_expected(expected, values)
    elif line := _respelt_line(last.strip(), outputs):
        yield "line", (line + "\n",), ()
    for ending in ("\n", " ", ""):
        yield f"ending {ending}", (*front, last.rstrip() + ending), values
    yield "beginning", (texts[0].lstrip(), *texts[1:]), values
    yield "blanks", tuple(re.sub(r"[ \t]+", " ", text) for text in texts), values
    marks = {*"".join(outputs.expected), "\n"}
    yield "marks", tuple("".join(mark for mark in text if mark in marks or mark.isalnum()) for text in texts), values
    known = outputs.words
    yield "words", tuple(_WORD.sub(lambda word: _closest(word[0], known) or word[0], text) for text in texts), values


def _as_expected(expected: str, values: Texts) -> Iterator[tuple[str, Texts, Texts]]:
    """Suppose that the values are so many numbers in a row of an expected output, and take the text around those."""
    pieces = _NUMBER.split(expected)
    between, numbers = pieces[::2], pieces[1::2]
    for start in range(min(len(numbers) - len(values) + 1, _MOST_NUMBERS)):
        end = start + len(values)
        opens_line = start == 0 or "\n" in between[start]
        before = between[start].rpartition("\n")[2] if opens_line else ""
        texts = (before, *between[start + 1 : end], "".join(between[end].partition("\n")[:2]))
        if max(map(len, texts)) <= _LONGEST_TEXT:
            shown = numbers[start:end]
            width = max((len(number) for number in shown if re.fullmatch(r"0\d+", number)), default=0)
            fitted = tuple(_with_digits(value, number, width) for value, number in zip(values, shown, strict=True))
            yield f"{texts} {width}", texts, fitted


def _with_digits(value: str, number: str, width: int) -> str:
    """Return a conversion that writes a number so. `width` is that of its neighbours with zeros in front, if any."""
    found = CONVERSION.fullmatch(value)
    if found and found["letter"] in "diu":
        flags = f"0{width}" if width == len(number) else ""
    elif found and found["letter"] == "f":
        decimals = len(number.partition(".")[2])
        flags = "" if decimals == 6 else f"{f'0{width}' if width == len(number) else ''}.{decimals}"
        flags = found["flags"] if found["flags"].endswith(f".{decimals}") and not width else flags
    else:
        return value
    return f"%{flags}{found['size'] or ''}{found['letter']}"


def _respelt_line(text: str, outputs: Outputs) -> str:
    """Return the expected line that a text misspells, or holds among other words. Lines with numbers are answers."""
    lines = [line for line in outputs.lines if not _NUMBER.search(line) and len(line) <= _LONGEST_TEXT]
    held = (line for line in lines if re.search(rf"(?<!\w){re.escape(line)}(?!\w)", text, re.IGNORECASE))
    return _closest(text, lines) or max(held, key=len, default="")


def _closest(text: str, known: Sequence[str]) -> str:
    if text in known:
        return text
    folded = {each.casefold(): each for each in known}
    return next((folded[close] for close in get_close_matches(text.casefold(), folded, 1, _ALIKE)), "")


def _print(program: Program, statement: Node) -> Print | None:
    node = next(iter(program.parts(statement)), None)
    if node is None:
        return None
    name, given = program.called(node), program.arguments(node)
    if name in ("printf", "fprintf", "format"):
        return _formatted(program, statement, format_of(program, node)[0])
    if name in (("print", "println", "write") if program.grammar.is_java else ("puts",)) and len(given) == 1:
        return _joined(program, statement, node, given[0])
    return _streamed(program, statement, node) if program.operator(node) == "<<" else None


def _formatted(program: Program, statement: Node, literal: Node | None) -> Print | None:
    text = _text(program, literal)
    if literal is None or text is None:
        return None
    texts, values, done = [""], [], 0
    for found in CONVERSION.finditer(text):
        texts[-1] += text[done : found.start()] + {"%%": "%", "%n": "\n"}.get(found[0], "")
        done = found.end()
        if found[0] not in ("%%", "%n"):
            texts.append("")
            values.append(found[0])
    texts[-1] += text[done:]

    def write(texts: Texts, values: Texts) -> str:
        pairs = zip(texts, (*values, ""), strict=True)
        return _literal("".join(text.replace("%", "%%") + value for text, value in pairs))

    return Print(statement, literal, tuple(texts), tuple(values), write)


def _joined(program: Program, statement: Node, call: Node, argument: Node) -> Print | None:
    """`puts`, and Java's `print` and `println`, whose argument may join strings with `+`."""
    parts, name = [argument], program.called(call)
    while program.operator(parts[0]) == "+" and program.sort(parts[0]) == "string":
        parts[:1] = program.sides(parts[0])
    texts, values = _pieces(program, parts, BINDING["*"] if len(parts) > 1 else 0)
    if name == "puts" and values:
        return None
    head = program.code(call)[: (program.callee(call)[1] or call).start_byte - call.start_byte]
    plain, with_newline = {"puts": ("printf", "puts"), "write": ("write", "")}.get(name, ("print", "println"))

    def write(texts: Texts, values: Texts) -> str:
        ends_line = bool(with_newline) and texts[-1].endswith("\n")
        texts = (*texts[:-1], texts[-1].removesuffix("\n")) if ends_line else texts
        values = tuple(
            f"({v})" if any(texts) and len(parts) == 1 and program.binding(argument) <= BINDING["+"] else v
            for v in values
        )
        joined = " + ".join(_in_turn(texts, values)) or '""'
        return f"{head}{with_newline if ends_line else plain}({joined})"

    return Print(statement, call, (*texts[:-1], texts[-1] + "\n" * (name == with_newline)), values, write)


def _streamed(program: Program, statement: Node, node: Node) -> Print:
    parts = [node]
    while program.operator(parts[0]) == "<<":
        parts[:1] = program.sides(parts[0])
    stream, ending = program.code(parts[0]), program.code(parts[-1])

    def write(texts: Texts, values: Texts) -> str:
        keeps_endl = ending.endswith("endl") and texts[-1].endswith("\n")
        texts = (*texts[:-1], texts[-1].removesuffix("\n")) if keeps_endl else texts
        return " << ".join([stream, *_in_turn(texts, values), *[ending] * keeps_endl])

    return Print(statement, node, *_pieces(program, parts[1:], 0), write)


def _pieces(program: Program, parts: Sequence[Node], binding: int) -> tuple[Texts, Texts]:
    """Divide what is printed into texts and values. A setting such as `setw(2)` stays with the value after it."""
    texts, values, settings = [""], [], ""
    for part in parts:
        code = program.operand(part, binding)
        text = "\n" if code in ("endl", "std::endl") else _text(program, part)
        if _SETTING.fullmatch(code):
            settings += f"{code} << "
        elif text is None:
            texts.append("")
            values.append(settings + code)
            settings = ""
        else:
            texts[-1] += text
    return tuple(texts), tuple(values)


def _in_turn(texts: Texts, values: Texts) -> list[str]:
    pairs = zip(texts, (*values, ""), strict=True)
    return [piece for text, value in pairs for piece in (text and _literal(text), value) if piece]


def _text(program: Program, node: Node | None) -> str | None:
    """Return what a literal holds, or None for any other node, and for a literal with an unusual escape."""
    meanings = {escape: character for character, escape in _ESCAPES.items()} | {"\\'": "'"}
    code = program.code(node)
    is_literal = program.role(node) in ("string", "character") and code[0] in "\"'"
    if not is_literal or any(escape not in meanings for escape in re.findall(r"\\.", code, re.DOTALL)):
        return None
    return re.sub(r"\\.", lambda escape: meanings[escape[0]], code[1:-1])


def _literal(text: str) -> str:
    return '"' + text.translate(str.maketrans(_ESCAPES)) + '"'
