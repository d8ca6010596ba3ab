"""Reading the scores that a document reports, and tying each to the data set and options that should give it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reference_impls.common.task import Case, Metrics
from rules.documents.claims import wording
from rules.documents.claims.measures import NUMBER, Measure, Number, Unit
from rules.documents.claims.statements import Statement, plain, statements
from rules.documents.claims.vocabulary import Call, Mention, Vocabulary
from rules.documents.document import Document
from rules.finding import Place
from rules.numerics.intervals import Reported


@dataclass(frozen=True, kw_only=True)
class Claim:
    """`doubt` says, in Korean, why the reading is not certain.

    Without a `call` the claim is ambiguous and is not run. With a call and a doubt, a run can confirm the reading, but
    cannot refute the score.
    """

    text: str
    measure: Measure
    unit: Unit
    reported: Reported
    places: tuple[Place, ...]  # everywhere that it is written
    total: int | None = None  # of a count that is written as a fraction
    call: Call | None = None
    doubt: str = ""
    rival: bool = False  # it seems to be another method's score, given for comparison

    def score(self, metrics: Metrics) -> float | None:
        """A verdict's score in this claim's unit."""
        return self.measure.value(metrics, self.unit)

    def show(self, score: float, more: int = 0) -> str:
        """A score with the claim's own digits, or some more."""
        decimals = min(len(f"{self.reported.step:.20f}".partition("1")[0]) - 1, 6)
        return f"{score:,.{max(decimals, 0) + more}f}{'%' if self.unit == 'percent' else ''}"


_CONTEXT_LINES = 6
_EXACT_DECIMALS = 4
_EQUALS = r" ?(?:값)?(?:[=:은는이가]|is|was|of) ?"
_FILE = re.compile(r"[a-z0-9_-]\S{0,80}\.(?:py|exe|txt|jar)")
_WORD = re.compile(r"[a-z]+|[가-힣]+")


@dataclass(frozen=True)
class _Score:
    """A number that may be a score, with the mentions and the other words that go with it."""

    number: Number
    unit: Unit
    mentions: Sequence[Mention]
    words: str
    alone: bool = True  # no other number competes for the same mentions


@dataclass
class Reader:
    """`sizes` maps the number of rows in a test set to its case."""

    document: Document
    vocabulary: Vocabulary
    measure: Measure
    sizes: Mapping[int, Case]

    def claims(self) -> Iterator[Claim]:
        for statement in statements(self.document):
            for score in self._in_sentence(statement) if statement.column is None else self._in_cell(statement):
                if self._is_result(statement, score):
                    yield self._claim(statement, score)

    def _numbers(self, text: str) -> list[tuple[re.Match[str], Number, Unit]]:
        numbers = [(match, self._number(match)) for match in NUMBER.finditer(text)]
        return [(match, n, unit) for match, n in numbers if (unit := self.measure.unit_of(n, self.sizes))]

    def _number(self, match: re.Match[str]) -> Number:
        """Read a number. A bare 0 right after the measure's name, as in `RMSE = 0`, is a score and is meant exactly."""
        number, before = Number.of(match), match.string[: match.start()]
        if number.text == "0" and re.search(rf"(?:{self.measure.words}){_EQUALS}$", before):
            return replace(number, decimals=_EXACT_DECIMALS)
        return number

    def _in_sentence(self, statement: Statement) -> Iterator[_Score]:
        """Of several scores, each takes the mentions since the one before it."""
        mentions, rest = self.vocabulary.scan(statement.text)
        rest = wording.RUNS.sub(lambda match: " " * len(match[0]), rest)
        numbers = self._numbers(rest)
        ends = [match.end() for match, _, _ in numbers[:-1]] + [len(rest)]
        for (_, number, unit), start, end in zip(numbers, [0, *ends], ends, strict=False):
            own = [mention for mention in mentions if start <= mention.start < end]
            trailing = any(mention.start > numbers[-1][0].start() for mention in mentions)
            alone = len(numbers) == 1 or (bool(own) and not trailing)
            yield _Score(number, unit, own if alone else [m for m in mentions if m.start < end], rest, alone)

    def _in_cell(self, statement: Statement) -> Iterator[_Score]:
        heading = statement.column or ""
        if self.vocabulary.scan(f"{heading} = {statement.text}")[1].count(statement.text) == 0:
            return  # the column gives a setting
        mentions, words = self.vocabulary.scan(heading)
        for name, cell in statement.row:
            found, rest = self.vocabulary.scan(f"{name} = {cell}" if NUMBER.fullmatch(cell) else cell)
            if not NUMBER.match(cell):
                mentions += found
                words += f" {rest} {name if self.measure.named.search(name) else ''}"
            elif not NUMBER.search(rest):
                mentions += found
        for _, number, unit in self._numbers(statement.text)[:1]:
            yield _Score(number, unit, mentions, f"{words} {statement.text}")

    def _is_result(self, statement: Statement, score: _Score) -> bool:
        """The measure is named, or the number stands with nothing but a data set or setting among the results."""
        if wording.NOT_A_RESULT.search(score.words) or (statement.line.style == "output" and "epoch" in score.words):
            return False
        if score.unit == "count" and score.number.total is None and not score.number.counted and not statement.column:
            return False
        if self.measure.named.search(score.words):
            return True
        if score.number.total is not None:
            return score.number.total > 10 or not self._strange(score)
        is_outcome = wording.RESULTS.search(score.words) and not wording.ANOTHER_QUANTITY.search(score.words)
        if is_outcome and self._fitting(score):
            return True
        around = " ".join(self._context(statement))
        tied = score.mentions or self._context_mentions(statement)
        among_results = wording.RESULTS.search(around) or self.measure.named.search(around)
        return bool(tied and among_results and not self._strange(score))

    def _claim(self, statement: Statement, score: _Score) -> Claim:
        nearby = " ".join((statement.text, *self._context(statement), *self._following(statement)))
        counts = {int(match[1] or match[2]) for match in wording.RUNS.finditer(nearby)}
        call, doubt = self._tie(statement, score)
        return Claim(
            text=score.number.text,
            measure=self.measure,
            unit=score.unit,
            reported=score.number.reported(max(counts.pop(), 1) if len(counts) == 1 else 1),
            places=(self.document.place(statement.line),),
            total=score.number.total,
            call=call,
            rival=bool(wording.ANOTHER_METHOD.search(score.words) or (statement.column and self._strange(score))),
            doubt=doubt or (self._doubt(statement, score, call) if call else ""),
        )

    def _tie(self, statement: Statement, score: _Score) -> tuple[Call | None, str]:
        if wording.APPROXIMATE.search(score.words):
            return None, "어림값이나 범위로 적혀 있다."
        if wording.ANOTHER_VERSION.search(score.words):
            return None, "제출한 프로그램이 아닌 다른 버전이나 방법의 점수로 읽힌다."
        context = self._context_mentions(statement)
        own = self._cases(score.mentions)
        sized = self.sizes.get(score.number.total or 0)
        cases = [sized] if sized else own or self._cases(context)
        if len(cases) != 1:
            cases = self._fitting(score)
        mentions = [*(mention for mention in context if mention.kind != "choice"), *score.mentions]
        if len(self.vocabulary.data_sets) == 1 and (
            not self.vocabulary.numbers or any(m.kind == "argument" for m in mentions)
        ):
            cases = own = self.vocabulary.data_sets
        elif len(cases) != 1 or len(self.vocabulary.data_sets) == 1:
            return None, "어느 데이터와 설정으로 얻은 값인지 적혀 있지 않다."
        if own and self._cases(context) not in ([], own):
            mentions = list(score.mentions)  # the lines above speak of another data set
        inferred = not own and score.number.total is None
        call = self.vocabulary.call(cases[0], mentions)
        if not self.vocabulary.is_ordinary(call):
            return None, "함께 적힌 인자가 과목의 값과 너무 멀어 제대로 읽었는지 알 수 없다."
        return call, "어느 데이터의 값인지 그 문장에 적혀 있지 않아 짐작했다." if inferred else ""

    def _fitting(self, score: _Score) -> list[Case]:
        """Return the test sets on which some count of right rows prints as this percentage, to two decimals or more."""
        if score.unit != "percent" or score.number.decimals < 2:
            return []
        reported = score.number.reported(1)
        shares = {total: 100 * round(reported.value * total / 100) / total for total in self.sizes}
        return [self.sizes[total] for total, share in shares.items() if reported.matches(share)]

    def _doubt(self, statement: Statement, score: _Score, call: Call) -> str:
        context = " ".join(self._context(statement))
        named = {mention.name for mention in score.mentions}
        other_options = [m for m in self._mentions if m.kind == "option" and m.name not in named]
        evident = (
            score.number.total or self.measure.named.search(score.words) or (statement.column and score.number.percent)
        )
        doubts = {
            "노트북에서 나온 값이라 제출한 프로그램의 점수가 아닐 수 있다.": self.document.kind == "notebook",
            "무엇을 어떻게 잰 값인지 확실하지 않다.": not self.measure.exact or not evident,
            "알아볼 수 없는 조건이 함께 적혀 있다.": (
                not score.alone or self._strange(score) or wording.ANOTHER_VERSION.search(context)
            ),
            "여러 번 실행한 것 가운데 가장 좋은 값일 수 있다.": wording.BEST_OF_MANY.search(context),
            "문서의 다른 곳에 적힌 옵션으로 얻은 값일 수 있다.": any(
                not set(self.vocabulary.call(call.case, [mention]).options) <= set(call.options)
                for mention in other_options
            ),
        }
        return next((text for text, holds in doubts.items() if holds), "")

    def _strange(self, score: _Score) -> bool:
        rest = NUMBER.sub(" ", self.measure.named.sub(" ", score.words.replace(score.number.text, " ")))
        return not all(map(wording.PLAIN.fullmatch, _WORD.findall(_FILE.sub(" ", rest))))

    def _cases(self, mentions: Sequence[Mention]) -> list[Case]:
        """Files name a data set best. `dataset1` is the first or the second, as the document's other labels show."""
        sets = self.vocabulary.data_sets
        if named := [case for case in sets if any(m.kind == "case" and m.name == case.id for m in mentions)]:
            return named
        used = {int(mention.value) for mention in self._mentions if mention.kind == "ordinal"}
        bases = [base for base in (0, 1) if used <= set(range(base, base + len(sets)))]
        if len(bases) != 1:
            return []
        return [sets[n - bases[0]] for n in sorted({int(m.value) for m in mentions if m.kind == "ordinal"})]

    def _context(self, statement: Statement) -> list[str]:
        """The headings above a statement and the lines before it in its section, nearest last."""
        before = self.document.lines[max(statement.index - _CONTEXT_LINES, 0) : statement.index]
        texts = [line.text for line in before if line.section == statement.line.section]
        return [plain(text) for text in (*statement.line.section[-2:], *texts)]

    def _following(self, statement: Statement) -> list[str]:
        after = self.document.lines[statement.index : statement.index + _CONTEXT_LINES * 2]
        return [plain(line.text) for line in after if line.section == statement.line.section]

    def _context_mentions(self, statement: Statement) -> list[Mention]:
        """Those of the nearest line above that has any, unless they went to a score of its own."""
        for text in reversed(self._context(statement)):
            mentions, rest = self.vocabulary.scan(text)
            if mentions:
                return [] if self._numbers(rest) else mentions
        return []

    @cached_property
    def _mentions(self) -> list[Mention]:
        return [mention for line in self.document.lines for mention in self.vocabulary.scan(plain(line.text))[0]]
