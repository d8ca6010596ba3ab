"""General edits of constants: another number or text, or a value that is computed in place of a fixed one."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from rules.memo import remembered
from rules.repair.catalogue.code import COMMON, FAR_FETCHED, RARE, USUAL, Code, by_rank
from rules.repair.catalogue.held import FLOATS, MAPPINGS, NUMBERS, SEQUENCES, TEXTS, are_alike
from rules.repair.catalogue.values import values_at, variables_at
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called, integer

FIXED_SIZE = Kind("{old} 값을 고정해 두어서 크기가 다른 입력에서는 맞지 않는다.", 0.35, named=True, often_lucky=True)
FIXED_VALUE = Kind("{new} 값을 써야 할 자리에 고정된 {old} 값을 쓴다.", RARE.prior)
MISSPELT = COMMON.times(1.2)  # a text that is seen elsewhere speaks for it

_MOST_OTHERS, _LONGEST_TEXT = 6, 40
_ARGUMENTS = range(1, 6)
# How a number is got from a value of each group of types, and the weight of each way.
_NUMBERS_FROM = (
    (NUMBERS, (("{}", 1),)),
    (FLOATS, (("int({})", 0.3),)),
    (TEXTS, (("int({})", 0.5), ("float({})", 0.5))),
    (MAPPINGS, (("sum({}.values())", 0.4),)),
    (SEQUENCES, (("sum({})", 0.4), ("len({}[0])", 0.3), ("max({})", 0.3))),
    ({"list"}, tuple((f"{name}({{}}[{index}])", 0.25) for name in ("int", "float") for index in range(3))),
)
_SEPARATORS = ("\t", " ", ",", "\n")
_USUAL_TEXTS = "%d %s %.2f {} {:.2f} .2f utf-8 .txt __main__"
_CHARACTER = re.compile(r"\\.|.", re.DOTALL)  # as it is written in a literal
_PLACEHOLDER = re.compile(r"(%[-\d.]*[a-z]|\{[^{}]*\})")


def numbers(code: Code) -> Iterator[Edit]:
    for node in code.sites:
        value, parent = _number(node), code.module.parent(node)
        if isinstance(node, ast.Constant) and isinstance(node.value, bool):
            yield from code.replace(COMMON, node, str(not node.value))
        if value is None or _number(parent) is not None:
            continue
        # A round factor is meant as it stands, and one beside it could only fudge the result.
        is_scale = value and value % 10 == 0 and isinstance(getattr(parent, "op", None), (ast.Mult, ast.Div))
        beside = (value + 1, value - 1) if value == int(value) and not is_scale else ()
        others = [(USUAL.times(_plainness(other) / _plainness(value)), other) for other in beside]
        others += [(RARE, other) for other in (0, 1, -value)]
        others += [(FAR_FETCHED, other) for other in (2, -1, value * 10, value * 2, value / 10)]
        written = (_number(other) for other in _nearest(code, node) if _number(other) is not None)
        others += [(FAR_FETCHED, other) for other in list(dict.fromkeys(written))[:_MOST_OTHERS] if other]
        if isinstance(parent, ast.Subscript) and value in (0, -1):
            others.append((COMMON, -1 - value))
        for kind, other in others:
            if (isinstance(value, float) or other == int(other)) and not _is_idle(parent, node, other):
                yield from code.replace(kind, node, repr(type(value)(other)))
        if isinstance(parent, ast.Assign):
            yield from (edit for sign in ("", "-") for edit in code.replace(FAR_FETCHED, node, f'float("{sign}inf")'))
        yield from _computed(code, node, value)


def _number(node: ast.AST | None) -> float | None:
    if isinstance(node, ast.Constant) and type(node.value) is float and abs(node.value) < float("inf"):
        return node.value
    return integer(node)


def _plainness(number: float) -> float:
    """Right programs are full of 0, 1 and -1. So a slip more often puts another number for these than the reverse."""
    return 1.3 if abs(number) <= 1 else 1


def _is_idle(parent: ast.AST | None, node: ast.expr, value: float) -> bool:
    """Say whether a term would do nothing with this value, or wipe the other one out. Another edit drops a term."""
    if not isinstance(parent, (ast.BinOp, ast.AugAssign)):
        return False
    is_first = getattr(parent, "left", None) is node
    if isinstance(parent.op, (ast.Add, ast.Sub)):
        return value == 0
    return value == 0 or (value == 1 and not (is_first and not isinstance(parent.op, ast.Mult)))


def _nearest(code: Code, node: ast.expr) -> list[ast.Constant]:
    constants = [site for site in code.sites if isinstance(site, ast.Constant)]
    return sorted(constants, key=lambda other: abs(other.lineno - node.lineno))


def _computed(code: Code, node: ast.expr, value: float) -> Iterator[Edit]:
    """A number may stand where the program should compute one."""
    parent = code.module.parent(node)
    kind = FIXED_VALUE.times(_oddness(parent, node, value))
    for other in values_at(code, node):
        is_size = other.text.startswith("len(")
        # There are few numbers, so far values are worth a try too.
        nearness = other.weight ** (0.25 if is_size else 0.5)
        if is_size and abs(value) > 2:
            yield from code.replace(FIXED_SIZE.times(min(nearness, 1)), node, other.text)
        for form, weight in (pair for group, forms in _NUMBERS_FROM if other.held & group for pair in forms):
            yield from code.replace(kind.times(nearness * weight), node, form.format(other.text))
    if isinstance(parent, (ast.Assign, ast.Call, ast.BinOp, ast.Tuple)):
        for argument in _unread_arguments(code):
            for name in ("int", "float"):
                yield from code.replace(kind.times(2), node, f"{name}({argument})")


def _oddness(parent: ast.AST | None, node: ast.expr, value: float) -> float:
    """Return how out of place a number looks. An index, a step of 1 and a start of 0 are what one expects."""
    if isinstance(parent, ast.Compare) and (node is parent.left or _number(parent.left) is not None):
        return 2 if node is parent.left else 0.5
    if (value == 1 and _is_idle(parent, node, value)) or called(parent) in ("int", "float", "len"):
        return 2
    is_step = value == 1 and isinstance(getattr(parent, "op", None), (ast.Add, ast.Sub))
    if value <= 0 or is_step:
        return 0.4
    return 0.7 if isinstance(parent, (ast.Subscript, ast.Slice)) and value <= 2 else 1.2


@remembered
def _unread_arguments(code: Code) -> list[str]:
    """Return the first of the command line's arguments that the program never looks at, if it looks at others."""
    reads = [node for node in code.nodes(ast.Subscript) if code.text(code.value_of(node.value)).endswith("argv")]
    taken = {integer(node.slice) for node in reads}
    return [f"{code.text(node.value)}[{n}]" for node in reads[:1] for n in _ARGUMENTS if n not in taken][:1]


def texts(code: Code) -> Iterator[Edit]:
    literals = [site for site in code.sites if isinstance(site, ast.JoinedStr) or _is_text(site)]
    marks = [mark for mark, _ in Counter(re.findall(r"[^\w\r\0]", code.samples)).most_common(_MOST_OTHERS)]
    for node in literals:
        written = re.fullmatch(r"""(\w*(['"]))(.*)\2""", code.text(node))
        if not written or len(written[3]) > _LONGEST_TEXT * 2:
            continue
        others = [str(other.value) for other in _nearest(code, node) if _is_text(other) and other is not node]
        for kind, body in _respelt(written[3], "\0".join((code.samples, _USUAL_TEXTS, *others)), marks):
            yield from code.replace(kind, node, f"{written[1]}{body}{written[2]}")
        if isinstance(node, ast.Constant):
            for kind, text in _other_texts(code, node, others):
                if text != node.value and written[2] not in text:
                    yield from code.replace(kind, node, f"{written[2]}{_escaped(text)}{written[2]}")
            for value in variables_at(code, node):
                if value.held & TEXTS:
                    yield from code.replace(FIXED_VALUE.times(value.weight / 2), node, value.text)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _escaped(text: str) -> str:
    return repr(text)[1:-1]


def _other_texts(code: Code, node: ast.Constant, others: list[str]) -> Iterator[tuple[Kind, str]]:
    text, parent = str(node.value), code.module.parent(node)
    if isinstance(parent, ast.Call) and called(parent) == "open" and node not in parent.args[:1] and len(text) <= 2:
        yield from ((COMMON, mode) for mode in "wra")
    if len(text) <= 2 and not text.isalnum():
        yield from ((USUAL, separator) for separator in ("", *_SEPARATORS))
    similar = [other for other in dict.fromkeys(others) if abs(len(other) - len(text)) <= max(1, len(text) // 2)]
    yield from ((USUAL.times(by_rank(rank)), other) for rank, other in enumerate(similar[:_MOST_OTHERS]))
    if text.isalpha():
        yield from (
            (FAR_FETCHED, other) for other in (text.lower(), text.upper(), text.title(), text + text.swapcase())
        )


def _respelt(body: str, samples: str, marks: list[str]) -> Iterator[tuple[Kind, str]]:
    """Yield a literal's text with one character dropped, added or changed.

    A character is changed to one with which the words around it occur in `samples`, or else to one of the `marks`.
    """
    pieces = _PLACEHOLDER.split(body)  # every other one is a placeholder
    for index, piece in enumerate(pieces):
        head, tail = "".join(pieces[:index]), "".join(pieces[index + 1 :])
        if index % 2:
            yield from ((RARE, head + re.sub(r"\.\d", f".{places}", piece) + tail) for places in "0123")
            continue
        written = _CHARACTER.findall(piece)
        meant = [{"\\t": "\t", "\\n": "\n"}.get(each, each[-1]) for each in written]
        is_known = len(meant) > 1 and "".join(meant) in samples
        for at, character in enumerate(meant):
            before, after = head + "".join(written[:at]), "".join(written[at + 1 :]) + tail
            yield USUAL if len(meant) <= 2 else FAR_FETCHED, before + after
            if len(meant) > 2 and not is_known:
                pattern = f"{re.escape(''.join(meant[:at]))}([^\0]){re.escape(''.join(meant[at + 1 :]))}"
                for other, _ in Counter(re.findall(pattern, samples)).most_common(2):
                    yield MISSPELT, before + _escaped(other) + after
            if not character.isalnum() and (len(meant) <= 3 or at in (0, len(meant) - 1)):
                for rank, other in enumerate(dict.fromkeys((*marks, *_SEPARATORS))):
                    yield RARE.times(by_rank(rank // 2)), before + _escaped(other) + after
    yield from ((FAR_FETCHED, body + _escaped(separator)) for separator in _SEPARATORS)


def returned(code: Code) -> Iterator[Edit]:
    """A function returns, or a variable starts with, a fixed value that should be another one or be computed."""
    for statement in code.results:
        value = statement.value
        is_empty = isinstance(value, (ast.List, ast.Tuple)) and not value.elts
        if value is None or not (is_empty or isinstance(value, ast.Constant) or isinstance(statement, ast.Return)):
            continue
        held, is_fixed = code.types(value) - {"NoneType"}, is_empty or isinstance(value, ast.Constant)
        forms = ["0", "-1", "[]", '""', "None", "True", "False"] if isinstance(statement, ast.Return) else []
        for form in [*forms, *(["[[]]", "[0]", "[1]"] if is_empty else [])]:
            yield from code.replace(RARE if is_fixed and (not held or is_empty) else FAR_FETCHED, value, form)
        for other in values_at(code, statement):
            kind = (RARE if is_fixed else FAR_FETCHED).times(other.weight)
            if not held or are_alike(held, other.held):
                yield from code.replace(kind, value, other.text)
            if is_empty:
                yield from code.replace(kind, value, f"[{other.text}]")
            if held == {"bool"} and other.held & NUMBERS:
                for sign in ("==", ">"):
                    yield from code.replace(kind, value, f"{other.text} {sign} 0")


EDITS = (numbers, texts, returned)
