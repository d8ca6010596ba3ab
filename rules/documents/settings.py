"""Values that a document states for named settings, and the values that the code gives the same names."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rules.documents.document import Document, Line
from rules.finding import Place
from rules.source.module import Module
from rules.source.scopes import defaults
from rules.source.syntax import last_name, literal

NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# Not the start of a range, a product, a power or a quantity with a multiplier.
_WHOLE = r"(?![A-Za-z0-9_]|[.,]\d|\s?(?:[-~*/^×만천]|x\s?\d|(?:to|or) \d))"
VALUE = rf"(?P<value>{NUMBER}|[A-Za-z][A-Za-z0-9_]*){_WHOLE}"
_NAME = r"(?P<name>(?:[A-Za-z][A-Za-z0-9_-]*+ ){0,2}[A-Za-z][A-Za-z0-9_-]*+|학습률|에포크|에폭)"
_START = r"(?<![A-Za-z0-9_])"
_NOUN = r"\s*(?:인자|옵션|값|파라미터|매개변수|option|parameter|argument)?\s*"
DEFAULT = r"(?:defaults?(?: value)?(?: is| to)?|기본 ?값[은이]?|디폴트(?: ?값)?[은는]?|기본)\s*[:=]?\s*"
_DEFAULTS = (
    rf"{_START}{_NAME}{_NOUN}[(\[]\s*{DEFAULT}{VALUE}\s*[)\],]",
    rf"{_START}{_NAME}{_NOUN}(?:defaults to|has a default (?:value )?of|의 (?:기본 ?값|디폴트 ?값?)[은는])\s*{VALUE}",
    rf"\bdefault (?:value (?:of|for) )?{_NAME} is {VALUE}",
    rf"기본 {_NAME}{_NOUN}[은는] {VALUE}",
    rf"^[\s|*-]*(?:-\w[^,]{{0,20}}, )?--{_NAME}(?:(?!--)[^(])*\({DEFAULT}{VALUE}\s*\)",
)
_CHOSEN = (
    rf"{_START}{_NAME}{_NOUN}[은는을를] ?{VALUE} ?(?:번|회|개)?(?:으로|로) ?(?:설정|지정|고정|정했|두었)",
    rf"\b(?:I|we) set (?:the )?{_NAME} (?:to|as) {VALUE}",
    rf"{_START}{_NAME} (?:is|was) set to {VALUE}",
    rf"^\|? ?{_NAME} +\| +{VALUE} *\|?$",
)
_SUPPOSING = r"(?i)\b(?:if|when|tried|first|initially|example)\b|하면|경우|[을할] 때|처음|예를|보았|봤"
_SYNONYMS = {"lr": "learningrate", "학습률": "learningrate", "에폭": "epoch", "에포크": "epoch"}


class Statement(NamedTuple):
    """`names` are the readings of the words before the value, longest first. Not `default` means "was set to"."""

    names: tuple[str, ...]
    value: str
    default: bool
    line: Line


class Setting(NamedTuple):
    """`value` is None where the name gets something that is not a literal."""

    name: str
    value: object
    place: Place


def canonical(name: str) -> str:
    """The same for `--n-epochs`, `EPOCHS` and `epoch`."""
    name = re.sub(r"[\W_]", "", re.sub(r"^[-_]*(?:n|num)[-_ ]", "", name.lower())).removesuffix("s")
    return _SYNONYMS.get(name, name)


def statements(document: Document) -> Iterator[Statement]:
    for line in document.lines:
        if line.style == "output":
            continue
        text = re.sub(r"[`*'\"‘’“”]", "", " ".join(line.text.split()))
        if re.search("(?i)default|기본|디폴트", text):
            for pattern in _DEFAULTS:
                yield from (_statement(m["name"], m["value"], True, line) for m in re.finditer(pattern, text, re.I))
        if line.style != "code" and not re.search(_SUPPOSING, text):
            for pattern in _CHOSEN:
                yield from (_statement(m["name"], m["value"], False, line) for m in re.finditer(pattern, text, re.I))
    for table in document.tables:
        header, *rows = table.rows
        column = next((at for at, cell in enumerate(header.cells) if re.fullmatch(DEFAULT, cell, re.I)), None)
        for row in rows:
            if column and column < len(row.cells) and re.fullmatch(VALUE, value := row.cells[column].strip("'\"")):
                yield Statement((canonical(row.cells[0].split(",")[-1]),), value, True, row.line)


def _statement(name: str, value: str, default: bool, line: Line) -> Statement:
    words = re.sub(r"(?i) (?:option|parameter|argument)$", "", name).split()
    return Statement(tuple(canonical(" ".join(words[at:])) for at in range(len(words))), value, default, line)


def agrees(said: str, value: object) -> bool:
    """A percentage agrees with its fraction."""
    if isinstance(value, bool):
        return said.lower() in (("true", "on", "yes", "1") if value else ("false", "off", "no", "0", "none"))
    if re.fullmatch(NUMBER, said) and re.fullmatch(NUMBER, str(value)):
        stated, actual = (float(str(number).replace(",", "")) for number in (said, value))
        return any(abs(stated - actual * scale) <= 1e-9 * abs(stated) for scale in (1, 100 if 0 < actual < 1 else 1))
    return canonical(said) == canonical(str(value))


def settings_in(modules: Iterable[Module]) -> dict[str, list[Setting]]:
    """By canonical name, everything that assignments, keyword arguments, defaults and dictionaries give it."""
    settings: dict[str, list[Setting]] = defaultdict(list)
    for module in modules:
        for name, value in _named_values(module):
            passed_on = canonical(last_name(value)) == canonical(name)
            if name and not passed_on:
                settings[canonical(name)].append(Setting(name, literal(value), module.place(value)))
    return settings


def _named_values(module: Module) -> Iterator[tuple[str, ast.AST]]:
    for assignment in module.nodes(ast.Assign):
        for target in assignment.targets:
            yield from ((last_name(part), assignment.value) for part in getattr(target, "elts", [target]))
    yield from ((last_name(node.target), node.value) for node in module.nodes(ast.AnnAssign) if node.value)
    yield from ((last_name(node.target), node) for node in module.nodes(ast.AugAssign))
    yield from ((keyword.arg or "", keyword.value) for keyword in module.nodes(ast.keyword))
    for table in module.nodes(ast.Dict):
        yield from ((str(literal(key) or ""), value) for key, value in zip(table.keys, table.values, strict=True))
    for arguments in module.nodes(ast.arguments):
        yield from defaults(arguments).items()
