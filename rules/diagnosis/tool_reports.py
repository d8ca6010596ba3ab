"""What a sanitizer, the compiler's warnings or a Java exception say of a failure that no patch cures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.task import Files
from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.lab import Failure
from rules.repair.edits import Chain, Edit
from rules.repair.languages.compiled import Compiled
from rules.repair.languages.guards import NOT_FOUND, NOTHING_CHOSEN
from rules.repair.languages.language import Line, Lines
from rules.repair.languages.printing import NOT_ASKED, WORDING
from rules.repair.runner import Example, Runner

_MOST_TRIED = 30  # edits that may show a line, though they mend nothing
_EMPTY_CHOICES = (NOTHING_CHOSEN.reason, NOT_FOUND.reason)
_TINY_INPUT = 100  # bytes
_OUTSIDE = "배열이나 컨테이너의 범위 밖을 읽거나 쓴다."
_BY_ZERO = "정수를 0으로 나눈다."
_TOO_DEEP = "재귀가 끝나지 않거나 너무 깊어서 스택이 넘친다."
_SANITIZERS = {
    **dict.fromkeys(("index-out-of-bounds", "container-overflow", "dynamic-stack-buffer-overflow"), _OUTSIDE),
    **dict.fromkeys((f"{where}-buffer-overflow" for where in ("heap", "stack", "global")), _OUTSIDE),
    "stack-buffer-underflow": _OUTSIDE,
    "heap-use-after-free": "이미 해제한 메모리를 쓴다. 컨테이너가 커진 뒤에 예전 포인터나 반복자를 써도 그렇게 된다.",
    "stack-use-after-scope": "블록이 끝나 사라진 지역 변수를 가리키는 포인터나 참조를 쓴다.",
    "double-free": "같은 메모리를 두 번 해제한다.",
    "stack-overflow": "재귀가 너무 깊거나 지역 배열이 너무 커서 스택이 넘친다.",
    "SEGV": "프로그램의 것이 아닌 주소를 읽거나 쓴다.",
    "ABRT": "처리하지 않은 예외나 실패한 검사 때문에 프로그램이 중단된다.",
    "null-pointer": "널 포인터가 가리키는 곳을 읽거나 쓴다.",
    "integer-overflow": "계산한 값이 정수형의 범위를 넘는다.",
    "division-by-zero": _BY_ZERO,
    "shift-too-far": "자료형의 비트 수 이상으로, 또는 음수만큼 시프트한다.",
    "missing-return": "값을 반환해야 하는 함수가 `return` 문장 없이 끝난다.",
    "array-size": "배열의 크기로 0 이하의 값을 쓴다.",
}
# Only warnings that mostly mean a wrong result, the surest first.
_WARNINGS = {
    "uninitialized": "값을 넣지 않은 변수를 읽는다.",
    "format": "서식의 변환 지정자가 인자와 맞지 않는다.",
    "return-local-addr": "함수가 끝나면 사라지는 지역 변수의 주소를 반환한다.",
    "sizeof-array-argument": "매개변수로 받은 배열의 `sizeof` 값은 배열이 아니라 포인터의 크기다.",
    "empty-body": "조건 바로 뒤의 세미콜론이 본문이 된다.",
    "misleading-indentation": "중괄호가 없어서, 들여 쓴 문장 중 첫 문장만 본문이 된다.",
    "bool-compare": "비교의 참과 거짓을 다시 수와 비교한다.",
}
_EXCEPTIONS = {
    **dict.fromkeys(
        ("ArrayIndexOutOfBoundsException", "IndexOutOfBoundsException"), "배열이나 리스트의 범위 밖에 접근한다."
    ),
    "StringIndexOutOfBoundsException": "문자열의 범위 밖에 있는 위치를 쓴다.",
    "NullPointerException": "값이 `null`인 변수나 원소를 객체처럼 쓴다. 맵에 없는 키를 찾은 결과도 `null`이다.",
    "ArithmeticException": "정수를 0으로 나누는 것과 같이 할 수 없는 계산을 한다.",
    "NumberFormatException": "수가 아닌 문자열을 수로 바꾸려 한다. 빈 문자열이나 공백이 섞여도 그렇게 된다.",
    "InputMismatchException": "입력의 다음 값이 읽으려는 자료형과 다르다.",
    "NoSuchElementException": "남은 입력이나 원소가 없는데 더 읽는다.",
    "EmptyStackException": "비어 있는 스택에서 값을 꺼낸다.",
    "ConcurrentModificationException": "컬렉션을 순회하는 도중에 그 컬렉션에 원소를 넣거나 뺀다.",
    "UnsupportedOperationException": "바꿀 수 없는 컬렉션을 바꾸려 한다.",
    "ClassCastException": "객체를 실제와 다른 클래스로 형 변환한다.",
    "NegativeArraySizeException": "배열의 크기로 음수를 쓴다.",
    "StackOverflowError": _TOO_DEEP,
}


def with_tool_report(runner: Runner, finding: Finding, inputs: Sequence[Example], known: Sequence[Example]) -> Finding:
    """Add what is seen on a compiled program's failing inputs, the surest first. The smallest input is the first."""
    failing = inputs[0]
    language, failure = runner.language, runner.trial(failing).run.failure
    if not isinstance(language, Compiled) or finding.reason:
        return finding
    if not runner.is_slow and (guard := _unhandled_case(runner, failing, known)):
        return _at_edit(finding, guard)
    if failure and failure.kind in _EXCEPTIONS:
        return replace(finding, reason=_EXCEPTIONS[failure.kind])
    if finding.line is not None or runner.is_slow:
        return finding
    if loop := _endless_loop(runner, failing):
        return replace(finding, path=loop[0], line=loop[1], note="작은 입력에서도 이 반복을 빠져나오지 못한다")
    if edit := _misprint(runner, failing, known):
        return _at_edit(finding, edit)
    for example in (failing, inputs[-1]):  # only a large input may reach the end of an array
        error = language.inspect(example.case).error
        if error and error.kind in _SANITIZERS and not _is_harmless(runner, language, error, example, known):
            return _with_error(finding, error, example)
    place = next(_warned(language.inspect(failing.case).warnings, runner.trail(failing).lines), None)
    return replace(finding, path=place.path, line=place.line, note=place.note) if place else finding


def _at_edit(finding: Finding, edit: Edit) -> Finding:
    """Where a crash has given the finding a line already, that line stays as a related place."""
    crash = [Place(finding.path, finding.line, finding.note)] if finding.path and finding.line else []
    finding = replace(finding, related=(*crash, *finding.related), reason=edit.kind.reason)
    return replace(finding, path=edit.path, line=edit.lines[0], note=edit.kind.reason.removesuffix("."))


def _endless_loop(runner: Runner, failing: Example) -> Line | None:
    """Return the one loop that a run was never seen to leave. On a large input it might only be slow."""
    if runner.trial(failing).run.ending != "timed-out" or failing.case.size > _TINY_INPUT:
        return None
    loops = runner.language.endless_loops(runner.trail(failing).lines)
    return loops[0] if len(loops) == 1 else None


def _misprint(runner: Runner, failing: Example, known: Sequence[Example]) -> Edit | None:
    """Return an edit of a print statement that mends the text around the numbers, though these may still be wrong."""

    def wording(outputs: Files) -> list[bytes]:
        return [re.sub(rb"-?\d+(?:\.\d+)?", b"0", b" ".join(data.split())) for data in outputs.values()]

    def is_worded_right(example: Example, chain: Chain) -> bool:
        return wording(runner.trial(example, chain, short_limit=True).run.outputs) == wording(runner.expected(example))

    before = runner.trial(failing)
    if not before.produced or is_worded_right(failing, ()):
        return None
    edits = [edit for edit in runner.language.edits({}) if edit.kind.reason in (NOT_ASKED.reason, WORDING.reason)]
    for edit in edits[:_MOST_TRIED]:
        after = runner.trial(failing, (edit,), short_limit=True).run.outputs
        is_printed = edit.kind.removes_code and after and after != before.run.outputs
        if is_printed or all(is_worded_right(example, (edit,)) for example in (failing, *known)):
            return edit
    return None


def _unhandled_case(runner: Runner, failing: Example, known: Sequence[Example]) -> Edit | None:
    """Return a guard for an empty choice that ends a crash and disturbs no passing input, though its answer is wrong.

    Such a guard acts only where nothing was chosen, so that is the case which the program does not expect.
    """
    if runner.trial(failing).run.ending != "crashed":
        return None
    passing = [example for example in runner.affordable(known) if runner.passes(example)]
    if not passing:
        return None
    edits = [edit for edit in runner.language.edits({}) if edit.kind.reason in _EMPTY_CHOICES]
    for edit in edits[:_MOST_TRIED]:
        is_ended = runner.trial(failing, (edit,), short_limit=True).produced
        if is_ended and all(runner.passes(example, (edit,), short_limit=True) for example in passing):
            return edit
    return None


def _is_harmless(
    runner: Runner, language: Compiled, error: Failure, failing: Example, known: Sequence[Example]
) -> bool:
    """An error that a passing input has too need not be why a result is wrong."""
    passing = next((example for example in runner.affordable(known) if runner.passes(example)), None)
    other = language.inspect(passing.case).error if passing and runner.trial(failing).run.ok else None
    return other is not None and (other.kind, other.place) == (error.kind, error.place)


def _with_error(finding: Finding, error: Failure, failing: Example) -> Finding:
    assert error.place
    reason, case = _SANITIZERS[error.kind], quote(failing.case.id)
    return replace(
        finding,
        path=error.place.path,
        line=error.place.line,
        note=f"여기서 {reason.partition('.')[0]}",
        reason=reason,
        detail=f"{finding.detail} {case} 입력으로 실행하면 새니타이저가 이 줄에서 멈춘다: {quote(error.message)}.",
        remedy="`-g -fsanitize=address,undefined` 옵션으로 빌드해 같은 입력을 실행하면 이 오류를 직접 볼 수 있다.",
        related=tuple(replace(frame, note="여기서 호출한다") for frame in error.frames[-3:-1] if frame != error.place),
    )


def _warned(warnings: Sequence[Failure], executed: Lines) -> Iterator[Place]:
    """Yield the lines that a failing run executes and that the compiler warns of."""
    for kind, meaning in _WARNINGS.items():
        for place in (warning.place for warning in warnings if warning.kind == kind):
            if place and (place.path, place.line) in executed:
                yield replace(place, note=f"컴파일러가 경고하는 줄이다. {meaning.removesuffix('.')}")
