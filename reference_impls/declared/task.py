"""An assignment that a course file declares: any command, with expected outputs and a comparison."""

import posixpath
from collections.abc import Mapping, Sequence

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case, Files, Flaw, Metrics, Parameter, Probe, Verdict
from reference_impls.common.text import decode, quote
from reference_impls.declared.comparison import STREAM, Comparison


class DeclaredTask:
    """Meets `Task`. It knows no algorithm, so it has no baselines, generator or probes."""

    name = "command"
    parameters: tuple[Parameter, ...] = ()

    def __init__(
        self, comparison: Comparison, outputs: Sequence[str], keywords: tuple[str, ...], required: Sequence[Case]
    ) -> None:
        self.comparison, self.keywords = comparison, keywords
        self._outputs, self._required = tuple(outputs), required
        scored = comparison.kind == "metric"
        self.metric, self.metric_label = ("value", "측정값") if scored else ("matching", "일치한 줄")
        self.higher_is_better = comparison.higher_is_better or not scored

    def solve(self, case: Case) -> Files:
        return case.answers

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        nearest_last = sorted(written, key=len, reverse=True)
        paths = {posixpath.basename(path): path for path in nearest_last}
        return {name: paths[name] for name in self._names(case) if name in paths}

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        if not outputs:
            return Verdict("missing", "결과가 없다.")
        if self.comparison.kind == "metric":
            return self._scored(outputs)
        counts = {
            name: self.comparison.mismatches(_text(outputs.get(name, b"")), _text(expected))
            for name, expected in case.answers.items()
        }
        wrong, total = (sum(column) for column in zip(*counts.values(), strict=True))
        errors = tuple(
            Flaw("mismatch", f"{_label(name)}의 {lines:,}줄 중 {differing:,}줄이 기대한 결과와 다르다.", file=name)
            for name, (differing, lines) in counts.items()
            if differing
        )
        summary = " ".join(flaw.text for flaw in errors) or f"출력 {total:,}줄이 모두 기대한 결과와 같다."
        return Verdict("wrong" if wrong else "right", summary, {"matching": total - wrong, "lines": total}, errors)

    def baselines(self, case: Case) -> Mapping[str, Metrics]:
        return {}

    def distance(self, case: Case, first: Files, second: Files) -> float:
        if self.comparison.kind == "metric":
            ours, theirs = self._value(first), self._value(second)
            if ours is None or theirs is None or ours == theirs:
                return float(ours != theirs)
            return abs(ours - theirs) / (abs(ours) + abs(theirs))
        pairs = ((_text(first.get(name, b"")), _text(second.get(name, b""))) for name in self._names(case))
        differing, total = map(sum, zip(*(self.comparison.mismatches(*pair) for pair in pairs), strict=True))
        return differing / total if total else 0

    def damage(self, case: Case, outputs: Files) -> Sequence[Flaw]:
        return ()

    def generate(self, case_id: str, args: tuple[str, ...], seed: int) -> Case:
        raise InputError(f"{case_id} 케이스는 데이터를 만들 수 없다. 과목 파일에 입력 파일을 적어야 한다.")

    def tiny(self) -> Case:
        return min(self._required, key=lambda case: sum(map(len, case.inputs.values())))

    def probes(self) -> Sequence[Probe]:
        return ()

    def _names(self, case: Case) -> tuple[str, ...]:
        return tuple(case.answers) or self._outputs or (STREAM,)

    def _value(self, outputs: Files) -> float | None:
        return self.comparison.value("\n".join(map(_text, outputs.values())))

    def _scored(self, outputs: Files) -> Verdict:
        value = self._value(outputs)
        if value is None:
            flaw = Flaw("no-value", "출력에서 측정값을 찾지 못했다.")
            return Verdict("wrong", flaw.text, errors=(flaw,))
        bar = f"기준({self.comparison.threshold:g} {'이상' if self.higher_is_better else '이하'})"
        if self.comparison.reaches(value):
            return Verdict("right", f"측정값({value:g})이 {bar}을 만족한다.", {"value": value})
        flaw = Flaw("threshold", f"측정값({value:g})이 {bar}을 만족하지 못한다.")
        return Verdict("wrong", flaw.text, {"value": value}, (flaw,))


def _label(name: str) -> str:
    return "표준 출력" if name == STREAM else f"{quote(name)} 파일"


def _text(data: bytes) -> str:
    """An output that is not text matches nothing."""
    try:
        return decode(data)
    except InputError:
        return "\0"
