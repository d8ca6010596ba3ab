"""The ways to judge a declared task's outputs: by lines, by a printed number, by a checker, or by a staff test."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from reference_impls.common.task import Case, Files, Flaw, Verdict
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM, Comparison
from reference_impls.declared.excerpts import show_difference, show_input, show_text, stream_label, text_of

TEST_PASSED = "passed\n"  # all that a staff test writes if it passes
# Returns a score from 0 to 1 for a case's outputs, and the staff's message about it.
Checker = Callable[[Case, Files], tuple[float, str]]


class Judge(Protocol):
    """The part of `Task` that depends on the course file's `compare` or `tests` key."""

    metric: str
    metric_label: str
    higher_is_better: bool = True

    def expected(self, case: Case) -> Files:
        """Return outputs that are known to be right, or none."""
        return case.answers

    def judge(self, case: Case, outputs: Files) -> Verdict:
        """Judge outputs, of which there is at least one."""

    def share(self, verdict: Verdict) -> float:
        """Return how much of a wrong result is right all the same, from 0 to 1."""
        return 0

    def distance(self, case: Case, first: Files, second: Files) -> float:
        """Return how far two outputs are apart in meaning, from 0 to 1."""


@dataclass
class ByLines(Judge):
    comparison: Comparison
    metric: str = "matching"
    metric_label: str = "일치한 줄"

    def judge(self, case: Case, outputs: Files) -> Verdict:
        errors, wrong, total = [], 0, 0
        for name, answer in case.answers.items():
            got, expected = text_of(outputs.get(name, b"")), text_of(answer)
            differing, lines = self.comparison.mismatches(got, expected)
            wrong, total = wrong + differing, total + lines
            if first := self.comparison.first_difference(got, expected):
                text = f"{stream_label(name)}의 {lines:,}줄 중 {differing:,}줄이 기대한 결과와 다르다."
                errors.append(Flaw("mismatch", text, (show_input(case), show_difference(first)), name, first.line))
        summary = " ".join(flaw.text for flaw in errors) or f"출력 {total:,}줄이 모두 기대한 결과와 같다."
        metrics = {"matching": total - wrong, "lines": total}
        return Verdict("wrong" if wrong else "right", summary, metrics, tuple(errors))

    def share(self, verdict: Verdict) -> float:
        return verdict.metrics["matching"] / verdict.metrics["lines"]

    def distance(self, case: Case, first: Files, second: Files) -> float:
        differing = total = 0
        for name in first.keys() | second.keys():
            wrong, lines = self.comparison.mismatches(text_of(first.get(name, b"")), text_of(second.get(name, b"")))
            differing, total = differing + wrong, total + lines
        return differing / total if total else 0


@dataclass
class ByExample(ByLines):
    """The answer is one of several right ones, and the checker that knows them all is not here."""

    def judge(self, case: Case, outputs: Files) -> Verdict:
        if case.answers and (verdict := super().judge(case, outputs)).quality == "right":
            return verdict
        if not any(data.strip() for data in outputs.values()) and any(data.strip() for data in case.answers.values()):
            return Verdict("missing", "출력이 비어 있다.")
        return Verdict("undecided", "맞는 답이 여럿인 과제여서, 키트의 답과 다른 답은 여기서 판정하지 않는다.")


@dataclass
class ByValue(Judge):
    comparison: Comparison
    higher_is_better: bool
    metric: str = "value"
    metric_label: str = "측정값"

    def judge(self, case: Case, outputs: Files) -> Verdict:
        value = self._value(outputs)
        if value is None:
            flaw = Flaw("no-value", "출력에서 측정값을 찾지 못했다.", _input_and_output(case, outputs))
            return Verdict("wrong", flaw.text, errors=(flaw,))
        bar = f"기준({self.comparison.threshold:g} {'이상' if self.higher_is_better else '이하'})"
        if self.comparison.reaches(value):
            return Verdict("right", f"측정값({value:g})이 {bar}을 만족한다.", {"value": value})
        flaw = Flaw("threshold", f"측정값({value:g})이 {bar}을 만족하지 못한다.", (show_input(case),))
        return Verdict("wrong", flaw.text, {"value": value}, (flaw,))

    def distance(self, case: Case, first: Files, second: Files) -> float:
        ours, theirs = self._value(first), self._value(second)
        if ours is None or theirs is None or ours == theirs:
            return float(ours != theirs)
        return abs(ours - theirs) / (abs(ours) + abs(theirs))

    def _value(self, outputs: Files) -> float | None:
        return self.comparison.value("\n".join(map(text_of, outputs.values())))


@dataclass
class ByChecker(Judge):
    checker: Checker
    metric: str = "score"
    metric_label: str = "채점기 점수"

    def expected(self, case: Case) -> Files:
        """A checker's answers may be mere hints, such as the best cost, so they do not count as an output."""
        return {}

    def judge(self, case: Case, outputs: Files) -> Verdict:
        score, message = self.checker(case, outputs)
        if score == 1:
            return Verdict("right", "채점기가 맞는 답으로 인정했다.", {"score": score})
        text = f"채점기가 1점 만점에 {score:.4g}점을 주었다"
        text += f"({quote(message, 300)})." if message else "."
        return Verdict("wrong", text, {"score": score}, (Flaw("rejected", text, _input_and_output(case, outputs)),))

    def share(self, verdict: Verdict) -> float:
        return verdict.metrics["score"]

    def distance(self, case: Case, first: Files, second: Files) -> float:
        """Two answers that the checker values alike mean the same, however their text differs."""
        if not first or not second:
            return float(first != second)
        return abs(self.checker(case, first)[0] - self.checker(case, second)[0])


@dataclass
class ByTest(Judge):
    """Reads pytest's verdict: `passed`, `excused`, `skipped`, or `failed` with the failing line and the reason."""

    metric: str = "passed"
    metric_label: str = "통과한 테스트"

    def expected(self, case: Case) -> Files:
        return {STREAM: TEST_PASSED.encode()}

    def judge(self, case: Case, outputs: Files) -> Verdict:
        ending, *reason = _lines(outputs)
        if ending == "passed":
            return Verdict("right", "과목의 테스트를 통과했다.", {"passed": 1})
        if ending == "excused":
            return Verdict("right", "과목이 이 환경에서는 건너뛰는 테스트여서 점수에 넣지 않았다.", counts=False)
        if ending == "failed" and reason:
            message = " ".join(line.strip() for line in reason[1:3])
            shown = (f"테스트의 줄: {quote(reason[0])}", f"결과: {quote(message, 300)}")
            flaw = Flaw("failed-test", "과목의 테스트를 통과하지 못했다.", shown)
        else:
            flaw = Flaw("unfinished-test", "과목의 테스트가 끝까지 실행되지 않았다.")
        return Verdict("wrong", flaw.text, {"passed": 0}, (flaw,))

    def distance(self, case: Case, first: Files, second: Files) -> float:
        return float(_lines(first)[0] != _lines(second)[0])


def _lines(outputs: Files) -> list[str]:
    return text_of(outputs.get(STREAM, b"")).splitlines() or [""]


def _input_and_output(case: Case, outputs: Files) -> tuple[str, str]:
    name, data = next(iter(outputs.items()))
    return show_input(case), f"실제 {stream_label(name)}: {show_text(data)}"
