"""What came of one call, beside what the solution made of it.

An *answer* is plain data. It has `value`, with `changed` for the arguments that were changed in place and `printed`
where the value is None. Or it has `raised`, the names of an exception's classes. Or it has `draws`, many results.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from reference_impls.common.text import quote
from reference_impls.functions.comparison import Difference, Tolerance, first_difference
from reference_impls.functions.sampling import distribution_difference
from reference_impls.functions.showing import show

Call = dict[str, Any]  # `args`, the `keywords` of the last ones, all their `names`, and perhaps `then` and `repeats`
Answer = dict[str, Any]

# What a program wrote may be anything, and reading it as a value then raises one of these.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_WIDTH = 100
_DECIMAL = re.compile(r"(?<![\w.'\"])(-?\d+\.\d+(?:e[-+]\d+)?)")
_ASPECTS = {"value": "값이", "type": "타입이", "shape": "모양(shape)이", "length": "길이가", "labels": "레이블이"}


@dataclass(frozen=True)
class Mismatch:
    """`text` is a Korean sentence that gives no value away, and `detail` shows the first place that differs."""

    kind: str
    text: str
    detail: str


_UNREADABLE = Mismatch("unreadable", "결과를 값으로 읽을 수 없다.", "")


def answers_in(data: bytes, count: int) -> list[Answer]:
    """Return the answers in a file of results. One that is missing or malformed is empty."""
    try:
        rows = [json.loads(line) for line in data.splitlines()[:count]]
    except MALFORMED:
        rows = []
    return [row if isinstance(row, dict) else {} for row in rows] + [{}] * (count - len(rows))


def written(answers: list[Answer]) -> bytes:
    return "".join(json.dumps(answer) + "\n" for answer in answers).encode()


def mismatch(
    call: Call, expected: Answer, actual: Answer, tolerance: Tolerance, changes: Collection[str] = ()
) -> Mismatch | None:
    """Return how an answer departs from the solution's. `changes` are the arguments that must be changed in place."""
    try:
        return next(_mismatches(call, expected, actual, tolerance, changes), None)
    except MALFORMED:
        return _UNREADABLE


def _mismatches(
    call: Call, expected: Answer, actual: Answer, tolerance: Tolerance, changes: Collection[str]
) -> Iterator[Mismatch]:
    if "raised" in expected:
        if expected["raised"][0] not in actual.get("raised", ()):
            text = f"{quote(expected['raised'][0])} 예외를 내야 하는 호출에서 그 예외를 내지 않는다."
            yield Mismatch("no-exception", text, f"실제 결과: {quote(show_answer(call, actual), _WIDTH)}")
    elif "raised" in actual:
        yield Mismatch("exception", "호출이 오류로 끝난다.", f"오류: {quote(show_answer(call, actual), 2 * _WIDTH)}")
    elif "draws" in expected:
        if len(actual["draws"]) != len(expected["draws"]):
            yield _UNREADABLE
        if detail := distribution_difference(expected["draws"], actual["draws"], tolerance):
            yield Mismatch("distribution", "무작위로 뽑은 결과의 분포가 풀이와 다르다.", detail)
    else:
        if found := first_difference(expected["value"], actual["value"], tolerance):
            yield _worded("반환값", "결과", found)
        yield from _in_place(call, expected, actual, tolerance, changes)
        ours, theirs = (answer.get("printed", "").split() for answer in (expected, actual))
        if ours and not expected["changed"] and ours != theirs:
            detail = f"기대한 출력 {quote(' '.join(ours), _WIDTH)}, 실제 출력 {quote(' '.join(theirs), _WIDTH)}"
            yield Mismatch("printed", "화면에 출력한 내용이 풀이와 다르다.", detail)


def _in_place(
    call: Call, expected: Answer, actual: Answer, tolerance: Tolerance, changes: Collection[str]
) -> Iterator[Mismatch]:
    """A solution that returns its result may change an argument only in passing, so that change is not asked for."""
    for number, (name, given) in enumerate(zip(call["names"], call["args"], strict=True)):
        wanted, got = (answer["changed"].get(str(number), given) for answer in (expected, actual))
        is_changed = str(number) in expected["changed"]
        if is_changed and expected["value"] is not None and name not in changes:
            continue
        if found := first_difference(wanted, got, tolerance):
            told = _worded(f"호출한 뒤 {quote(name)} 인자", name, found)
            kept = Mismatch("changed", f"그대로 두어야 할 {quote(name)} 인자를 제자리에서 바꾼다.", told.detail)
            yield Mismatch("in-place", told.text, told.detail) if is_changed else kept


def _worded(what: str, name: str, found: Difference) -> Mismatch:
    place, expected, actual = (quote(text, _WIDTH) for text in (name + found.place, found.expected, found.actual))
    if found.kind in ("missing", "surplus"):
        how, item = ("있어야 할 항목이 빠졌다", expected) if found.expected else ("없어야 할 항목이 들어 있다", actual)
        return Mismatch("items", f"{what}에 {how}.", f"{place}에 {how}: {item}")
    aspect = _ASPECTS[found.kind]
    text = f"{what}의 내용이 풀이와 다르다." if found.kind == "value" else f"{what}의 {aspect} 풀이와 다르다."
    return Mismatch(found.kind, text, f"{place}의 {aspect[:-1]}: 기대 {expected}, 실제 {actual}")


def show_answer(call: Call, answer: Answer) -> str:
    """Return an answer as lines of Python."""
    try:
        if "raised" in answer:
            return f"{answer['raised'][0]}: {answer.get('message', '')}".strip(": ")
        if "draws" in answer:
            return "\n".join([*map(show, answer["draws"][:3]), f"… ({len(answer['draws']):,}번 호출)"])
        changed = (f"{call['names'][int(n)]} = {show(data)}  # 호출한 뒤" for n, data in answer["changed"].items())
        return "\n".join([show(answer["value"]), *changed, *answer.get("printed", "").splitlines()])
    except MALFORMED:
        return "?"


def show_both(call: Call, expected: Answer, actual: Answer, tolerance: Tolerance) -> tuple[str, str]:
    """Return two answers as texts that differ only where the answers are judged to.

    An argument that only the program changed is shown on both sides. Decimals that agree within the tolerance are
    shown as one rounded number, in lines that are otherwise alike.
    """
    if "value" in expected and isinstance(actual.get("changed"), dict):
        kept = {str(number): given for number, given in enumerate(call["args"]) if str(number) in actual["changed"]}
        expected = {**expected, "changed": kept | expected["changed"]}
    texts = show_answer(call, expected), show_answer(call, actual)
    ours, theirs = (text.split("\n") for text in texts)
    for at in range(min(len(ours), len(theirs))):
        ours[at], theirs[at] = _rounded_alike(ours[at], theirs[at], tolerance)
    # If no difference is left, the decimals were parts of a text, which is compared exactly.
    return texts if ours == theirs else ("\n".join(ours), "\n".join(theirs))


def _rounded_alike(expected: str, actual: str, tolerance: Tolerance) -> tuple[str, str]:
    ours, theirs = _DECIMAL.split(expected), _DECIMAL.split(actual)  # the decimals are at the odd places
    if ours[::2] == theirs[::2]:
        for at in range(1, len(ours), 2):
            if ours[at] != theirs[at] and not first_difference(float(ours[at]), float(theirs[at]), tolerance):
                ours[at] = theirs[at] = f"≈{float(ours[at]):.3g}"
    return "".join(ours), "".join(theirs)


def remoteness(first: Answer, second: Answer) -> float:
    """Return how far apart two answers that differ are, from 0 to 1, so that a search can tell a nearer miss."""
    try:
        ours, theirs = (list(_flat([one.get("value"), one.get("changed")])) for one in (first, second))
        if len(ours) != len(theirs) or "value" not in first or "value" not in second:
            return 1
        gaps = [_gap(one, other) for one, other in zip(ours, theirs, strict=True)]
    except MALFORMED:
        return 1
    return 0.01 + 0.9 * sum(gaps) / len(gaps)


def _flat(data: Any) -> Iterator[Any]:
    if isinstance(data, list):
        yield from (leaf for item in data for leaf in _flat(item))
    elif isinstance(data, dict):
        pairs = data.get("t") == "dict"
        yield from _flat(sorted(data["v"], key=lambda pair: str(pair[0])) if pairs else list(data.values()))
    else:
        yield data


def _gap(first: Any, second: Any) -> float:
    if first == second or (first != first and second != second):
        return 0
    if not isinstance(first, int | float) or not isinstance(second, int | float):
        return 1
    gap = abs(first - second) / (abs(first) + abs(second))
    return gap if gap <= 1 else 1
