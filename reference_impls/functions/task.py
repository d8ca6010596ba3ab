"""An assignment of functions. Each call of the course is a case, and a function's generated calls are one more."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reference_impls.common.task import Case, Files, Flaw, Verdict
from reference_impls.common.text import quote
from reference_impls.declared.comparison import STREAM
from reference_impls.declared.task import WithoutAlgorithm
from reference_impls.functions.answers import (
    MALFORMED,
    Answer,
    Call,
    Mismatch,
    answers_in,
    mismatch,
    remoteness,
    show_both,
    written,
)
from reference_impls.functions.function import Answered, Function, Inputs, Solution
from reference_impls.functions.showing import show, show_call
from reference_impls.functions.values import label_of, secret_of, veiled

CALLS, RESULTS = "_calls.json", "_results.jsonl"
MORE = 24  # generated calls of each function
_POOL = 150  # generated calls that a diagnosis may draw on
_WIDTH = 300


def case_of(case_id: str, function: Function, calls: Sequence[Answered]) -> Case:
    """Return a case of these calls. Its arguments are the function's name, and the call as a student would type it."""
    first = calls[0]
    typed = first.text or show_call(function.name, first.call, first.call["names"])
    order = json.dumps({"function": function.name, "calls": [one.call for one in calls]}).encode()
    answers = {RESULTS: written([one.answer for one in calls])}
    return Case(case_id, (function.name, typed), {CALLS: order}, answers, secret=first.hidden)


def weighted_cases(function: Function) -> Iterator[tuple[Case, float]]:
    """Yield a function's cases with their points. Its generated calls, if they count, carry half of them."""
    share = function.points / (2 if function.more else 1)
    for number, one in enumerate(function.listed, 1):
        yield case_of(f"{function.name}-{number}", function, [one]), share / len(function.listed)
    if function.more:
        yield case_of(f"{function.name}-more", function, function.more), share


def calls_of(case: Case) -> list[Call]:
    return list(json.loads(case.inputs[CALLS])["calls"])


@dataclass
class FunctionsTask(WithoutAlgorithm):
    """Meets `Task`, `Divisible`, `Describable`, `Presentable` and `Composite`."""

    name: str
    functions: Mapping[str, Function]
    solution: Solution
    inputs: dict[str, Inputs] = field(default_factory=dict)  # by function, as far as they were needed
    keywords: tuple[str, ...] = ()
    metric: str = "agreeing"
    metric_label: str = "풀이와 일치한 호출"
    higher_is_better: bool = True
    _judged: dict[tuple[bytes, ...], list[Mismatch | None]] = field(default_factory=dict)

    def solve(self, case: Case) -> Files:
        return case.answers

    def collect(self, case: Case, written: Files) -> dict[str, str]:
        return {RESULTS: RESULTS} if RESULTS in written else {}

    def judge(self, case: Case, outputs: Files, conventions: frozenset[str] | None = None) -> Verdict:
        if not outputs:
            return Verdict("missing", "결과가 없다.")
        found, name = self.mismatches(case, outputs), case.args[0]
        metrics = {"agreeing": found.count(None), "calls": len(found)}
        number, first = next(((n, one) for n, one in enumerate(found) if one), (0, None))
        if first is None:
            is_helped = any(answer.get("helped") for answer in answers_in(outputs[RESULTS], len(found)))
            setting = "틀린 보조 함수를 풀이의 것으로 바꾸면 " if is_helped else ""
            calls = f"새로 만든 호출 {len(found)}개의 " if len(found) > 1 else ""
            return Verdict("right", f"{setting}{quote(name)} 함수는 {calls}결과가 풀이와 같다.", metrics)
        call = calls_of(case)[number]
        text = show_call(name, call, [show(value) for value in call["args"]])
        shown = case.args[1] if len(found) == 1 and len(text) > _WIDTH else text
        examples = tuple(filter(None, (f"호출: {quote(shown, _WIDTH)}", first.detail)))
        wrong = len(found) - found.count(None)
        count = f"새로 만든 호출 {len(found)}개 중 {wrong}개가 틀렸다. " if len(found) > 1 else ""
        return Verdict("wrong", count + first.text, metrics, (Flaw(f"{name}: {first.kind}", first.text, examples),))

    def mismatches(self, case: Case, outputs: Files) -> list[Mismatch | None]:
        """Return for each call how its answer is wrong, or None if it is right."""
        key = case.inputs[CALLS], case.answers[RESULTS], outputs.get(RESULTS, b"")
        if key not in self._judged:
            function, calls = self.functions[case.args[0]], calls_of(case)
            pairs = zip(calls, _answers(case, case.answers), _answers(case, outputs), strict=True)
            self._judged[key] = [mismatch(*pair, function.tolerance, function.changes) for pair in pairs]
        return self._judged[key]

    def share(self, case: Case, outputs: Files, verdict: Verdict) -> float:
        return verdict.metrics["agreeing"] / verdict.metrics["calls"] if verdict.metrics else 0

    def distance(self, case: Case, first: Files, second: Files) -> float:
        function, calls = self.functions[case.args[0]], calls_of(case)
        gaps = [
            0 if ours == theirs or not mismatch(call, theirs, ours, function.tolerance) else remoteness(ours, theirs)
            for call, ours, theirs in zip(calls, *(_answers(case, files) for files in (first, second)), strict=True)
        ]
        return sum(gaps) / len(gaps)

    def describe(self, case: Case, outputs: Files) -> Sequence[str]:
        first = next(filter(None, self.mismatches(case, outputs)), None)
        return [f"처음 달라지는 곳은 다음과 같다. {first.detail}."] if first and first.detail else []

    def presented(self, case: Case, outputs: Files) -> tuple[Files, Files, Files]:
        """Of several calls, the first that is wrong is shown."""
        number = next((n for n, one in enumerate(self.mismatches(case, outputs)) if one), 0)
        call = calls_of(case)[number]
        given = "\n".join(f"{name} = {show(value)}" for name, value in zip(call["names"], call["args"], strict=True))
        wanted, got = (_answers(case, files)[number] for files in (case.answers, outputs))
        expected, actual = show_both(call, wanted, got, self.functions[case.args[0]].tolerance)
        return {"인자": given.encode()}, {STREAM: expected.encode()}, {STREAM: actual.encode()} if outputs else {}

    def part_of(self, case: Case) -> str:
        return case.args[0]

    def part(self, name: str) -> "FunctionsTask":
        function, inputs = self.functions[name], self._inputs_of(name)
        if function.is_hidden or not inputs.first(1):
            return FunctionsTask(self.name, {name: function}, self.solution, self.inputs)
        return GeneratingFunctionTask(self.name, {name: function}, self.solution, self.inputs, own=inputs)

    def doubtful(self, name: str) -> Case | None:
        function = self.functions[name]
        calls = [] if function.has_contract or function.is_hidden else self._inputs_of(name).first(MORE)
        return case_of(f"{name}-unchecked", function, calls) if calls else None

    def _inputs_of(self, name: str) -> Inputs:
        return self.inputs.setdefault(name, Inputs(self.functions[name], self.solution))

    def tiny(self) -> Case:
        functions = sorted(self.functions.values(), key=lambda function: function.samples)
        return next(case for function in functions for case, _ in weighted_cases(function) if not case.secret)

    def helper_table(self, case: Case, helpers: Sequence[str], asked: bytes | None) -> dict[str, str]:
        """Return the solution's answers to calls of these helpers, each encrypted with its call.

        The calls are those that the solution makes for this case, or else those that a program `asked` for.
        """
        if asked is None:
            rows = self.solution.ask(case.args[0], "helpers", calls_of(case))
            wanted = [(name, call) for row in rows for name, call in row.get("calls", ())]
        else:
            wanted = _requests(asked)
        table = {}
        for helper in helpers:
            calls = [call for name, call in wanted if name == helper]
            for call, answer in zip(calls, self.solution.ask(helper, "plain", calls), strict=True):
                secret, text = secret_of(helper, call), json.dumps(answer).encode()
                table[label_of(secret)] = veiled(secret, text).hex() if "value" in answer else ""
        return table

    def merged(self, case: Case, own: Files, helped: Files) -> Files:
        """Return a program's own answers, but for those that are right only with the solution's helpers.

        A wrong answer that was made with those helpers is dropped, since a program could put theirs into it.
        """
        verdicts = (self.mismatches(case, files) for files in (own, helped))
        rows = zip(*verdicts, _answers(case, own), _answers(case, case.answers), strict=True)
        chosen = [{**right, "helped": True} if before and not after else mine for before, after, mine, right in rows]
        return {RESULTS: written(chosen)} if any("helped" in answer for answer in chosen) else own


@dataclass(kw_only=True)
class GeneratingFunctionTask(FunctionsTask):
    """The task of one function alone. It meets `Generative` too, for the diagnosis of a function that has failed."""

    own: Inputs

    def small_case(self, seed: int) -> Case:
        made = self.own.first(seed % _POOL + 1)
        number = seed % _POOL % len(made)
        return self._alone(f"generated{number + 1}", made[number])

    def smaller(self, case: Case) -> Iterable[Case]:
        calls = calls_of(case)
        if len(calls) > 1:
            pairs = (Answered(*pair) for pair in zip(calls, _answers(case, case.answers), strict=True))
            return sorted((self._alone("smaller", one) for one in pairs), key=lambda one: one.size)
        return [self._alone("smaller", one) for one in self.own.smaller(calls[0])]

    def _alone(self, label: str, one: Answered) -> Case:
        [function] = self.functions.values()
        return case_of(f"{function.name}-{label}", function, [one])


def _answers(case: Case, files: Files) -> list[Answer]:
    return answers_in(files.get(RESULTS, b""), case.answers[RESULTS].count(b"\n"))


def _requests(asked: bytes) -> list[tuple[str, Call]]:
    """Return the calls that a program asked for, less any that would make the solution's process run or import code."""
    try:
        read = json.loads(asked)
        rows = [(str(name), {"args": list(call["args"]), "keywords": list(call["keywords"])}) for name, call in read]
        return [(name, call) for name, call in rows if not any(tagged(call, "code", "library", "function"))]
    except MALFORMED:
        return []


def tagged(data: dict[str, Any] | list[Any], *tags: str) -> Iterator[dict[str, Any]]:
    """Yield the parts of encoded data that have one of these tags."""
    if isinstance(data, dict) and data.get("t") in tags:
        yield data
    for item in data.values() if isinstance(data, dict) else data:
        if isinstance(item, dict | list):
            yield from tagged(item, *tags)


def named_in(calls: Sequence[Call]) -> set[str]:
    """Return the program's functions and classes that the arguments of these calls are, or are made of."""
    return {str(part.get("name", part.get("v"))) for part in tagged(list(calls), "function", "object")}
