"""Finding a program's data sets, arguments and options where a text names them."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from reference_impls.common.task import Case, Task
from rules.numerics.axes import spell
from rules.source.options import Option

REACH = 8  # a numeric argument is taken to lie within this factor of the course's value

_VALUE = r"(\d+(?:\.\d+)?(?:e-?\d+)?|\.\d+)(?![\d/]|\.\d)"
_BEFORE, _AFTER = r"(?<![a-z0-9_])", r"(?![a-z0-9_]|\.[a-z0-9])"
_ORDINAL = re.compile(
    rf"{_BEFORE}(?:(?:data|test) ?(?:set|case)?|case|example|input|데이터 ?셋?|테스트|예제|케이스)"
    rf"[ _#]?(\d){_AFTER}(?! ?/)"
)


@dataclass(frozen=True)
class Mention:
    """`name` is a case's id, an argument's position, or an option's flag; an ordinal has only a value."""

    kind: Literal["case", "ordinal", "argument", "option", "choice"]
    name: str
    value: str = ""
    start: int = 0


@dataclass(frozen=True)
class Call:
    """A case, with the program's own options."""

    case: Case
    options: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return " ".join((*self.case.args, *self.options))


@dataclass
class Vocabulary:
    task: Task
    cases: Mapping[str, Case]
    options: Sequence[Option]
    _patterns: list[tuple[re.Pattern[str], Callable[[re.Match[str]], list[Mention]]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.options = [option for option in self.options if option.flags and not option.required]
        self.numbers = [index for index, parameter in enumerate(self.task.parameters) if parameter.role == "number"]
        # One case for each data set; the others differ from it only in their arguments.
        by_data = {tuple(case.inputs): case for case in reversed(list(self.cases.values()))}
        self.data_sets = [case for case in self.cases.values() if by_data[tuple(case.inputs)] is case]
        if self.numbers:
            for case in self.data_sets:
                self._add_command(case)
        for option in self.options:
            self._add_option(option)
        for index in self.numbers:
            self._add_argument(index)
        self._add_names()
        self._patterns.append((_ORDINAL, lambda match: [Mention("ordinal", "", match[1])]))

    def scan(self, text: str) -> tuple[list[Mention], str]:
        """The mentions in a lower-case text, in order, and the text with them blanked out."""
        mentions: list[Mention] = []
        for pattern, read in self._patterns:
            for match in pattern.finditer(text):
                mentions += [replace(mention, start=match.start()) for mention in read(match)]
                text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
        return sorted(mentions, key=lambda mention: mention.start), text

    def call(self, case: Case, mentions: Sequence[Mention]) -> Call:
        """The call that these mentions describe. Later ones win, and a default value is left out."""
        given = {int(mention.name): mention.value for mention in mentions if mention.kind == "argument"}
        args = tuple(spell(float(given[index])) if index in given else arg for index, arg in enumerate(case.args))
        chosen = {mention.name: mention.value for mention in mentions if mention.kind in ("option", "choice")}
        options = [word for option in self.options if option.name in chosen for word in _typed(option, chosen)]
        return Call(with_arguments(case, args, self.cases), tuple(options))

    def is_ordinary(self, call: Call) -> bool:
        """Whether its numbers are near the course's. Others are likelier misread than meant, and can be very dear."""
        usual = next(case for case in self.data_sets if case.inputs.keys() == call.case.inputs.keys())
        pairs = ((float(call.case.args[index]), float(usual.args[index])) for index in self.numbers)
        return all(course / REACH <= value <= course * REACH for value, course in pairs)

    def _add(self, pattern: str, mention: Mention) -> None:
        """A group in the pattern gives the mention its value."""
        compiled = re.compile(pattern)
        self._patterns.append(
            (compiled, lambda match: [replace(mention, value=match[1]) if match.groups() else mention])
        )

    def _add_command(self, case: Case) -> None:
        parts = {"number": _VALUE + "%?", "output": r"\S+"}
        words = [
            parts.get(parameter.role) or rf"(?:\S{{0,200}}[/\\])?{re.escape(arg.lower())}"
            for arg, parameter in zip(case.args, self.task.parameters, strict=False)
        ]

        def read(match: re.Match[str]) -> list[Mention]:
            values = zip(self.numbers, match.groups(), strict=False)
            return [Mention("case", case.id), *(Mention("argument", str(index), value) for index, value in values)]

        self._patterns.append((re.compile(r"(?<!\S)" + r"\s+".join(words)), read))

    def _add_argument(self, index: int) -> None:
        """Its best name is enough; a vaguer one needs `min` before it or `=` after it."""
        words = self.task.parameters[index].words
        names = "|".join(map(_loosely, words))
        least = r"(?:min(?:imum)?|최소)[ _.]?"
        best = [rf"(?:{least})?{_loosely(word)}" for word in words[:1] if len(word) > 1]
        name = "|".join((*best, rf"{least}(?:{names})", rf"(?:{names})(?= ?=)"))
        self._add(rf"{_BEFORE}(?:{name})[은는이가을를]?[ =:(]{{0,4}}{_VALUE} ?%?", Mention("argument", str(index)))

    def _add_option(self, option: Option) -> None:
        flags = "|".join(re.escape(flag.lower()) for flag in option.flags)
        if option.switch:
            self._add(rf"(?<![\w\[-])(?:{flags})(?![a-z0-9_-])", Mention("option", option.name))
            return
        names = [name for name in dict.fromkeys((option.dest, option.name.lstrip("-"))) if len(name) > 1]
        name = rf"(?<![a-z0-9_-])(?:{'|'.join([flags, *(rf'(?:max[ _]?)?{_loosely(name)}s?' for name in names)])})"
        for choice in map(str, option.choices):
            value = _loosely(choice) + _AFTER
            self._add(rf"{name}[ =:]{{1,3}}{value}", Mention("option", option.name, choice))
            if choice[:1].isalpha() and len(choice) > 2:
                self._add(_BEFORE + value, Mention("choice", option.name, choice))
        if not option.choices:
            self._add(rf"{name}[은는이가을를]?[ =:]{{1,3}}{_VALUE}(?! ?%)", Mention("option", option.name))

    def _add_names(self) -> None:
        names = {case.id: set(_names(case)) for case in self.data_sets}
        uses = Counter(name for own in names.values() for name in own)
        for case_id, own in names.items():
            spellings = sorted((name for name in own if uses[name] == 1), key=lambda name: (-len(name), name))
            if spellings:
                self._add(rf"{_BEFORE}(?:{'|'.join(map(re.escape, spellings))}){_AFTER}", Mention("case", case_id))


def with_arguments(case: Case, args: tuple[str, ...], known: Mapping[str, Case]) -> Case:
    """The same data under other arguments: a course case if there is one, so that its run is shared."""
    same = (other for other in (case, *known.values()) if other.args == args and other.inputs == case.inputs)
    return next(same, None) or replace(case, args=args)


def _typed(option: Option, chosen: Mapping[str, str]) -> tuple[str, ...]:
    value = chosen[option.name]
    if option.switch:
        return (option.name,)
    numeric = isinstance(option.default, int | float) and not option.choices
    return () if (float(value) == option.default if numeric else value == str(option.default)) else (option.name, value)


def _names(case: Case) -> Iterator[str]:
    """Its files, and their stems unless those are ordinary words. A case's id is ours, and documents do not know it."""
    for name in (*case.inputs, *case.answers, *(arg for arg in case.args if not re.fullmatch(r"[\d.]+", arg))):
        yield name.lower()
        if not (stem := posixpath.splitext(name)[0].lower()).isalpha():
            yield stem


def _loosely(name: str) -> str:
    """A pattern by which `mingain`, `min_gain` and `min gain` are one name."""
    return "[-_ ]?".join(map(re.escape, re.sub(r"[-_ ]", "", name.lower())))
