"""The answer of `auditor repro`, for scripts and for people."""

from dataclasses import asdict
from typing import Any

from auditor.repro.inquiry import Inquiry
from auditor.repro.runner import EXIT_STATUS, STDOUT, Attempt
from reference_impls.common.text import quote
from rules.numerics.difference import Difference, compare_files, line_change
from rules.variation import CLOCK, SOURCES, UNCONTROLLED_REMEDY, Effect, Source

_NAMES = {STDOUT: "표준 출력", EXIT_STATUS: "종료 코드"}
_LISTED = 8


def as_json(inquiry: Inquiry) -> dict[str, Any]:
    variation = inquiry.variation
    causes = list(dict.fromkeys(source.cause for source in variation.sources))
    return {
        "repeatable": variation.witness is None,
        "causes": causes or (["uncontrolled"] if variation.witness else []),
        "difference": max(variation.difference, _least_difference(inquiry)).code,
        "runs": inquiry.runs,
        "python": inquiry.saw_python,
        "outputs": {name: difference.code for name, difference in _by_output(inquiry).items()},
        "details": [
            {
                "cause": source.cause,
                "generator": source.generator,
                "difference": effect.difference.code,
                "places": _places(inquiry, source),
            }
            for effect in variation.causes
            for source in effect.sources
        ],
        "times": [asdict(mention) | {"places": _places(inquiry, CLOCK)} for mention in inquiry.times],
    }


def _places(inquiry: Inquiry, source: Source) -> list[dict[str, Any]]:
    return [{"path": place.path, "line": place.line} for place in inquiry.places.get(source, [])]


def _least_difference(inquiry: Inquiry, output: str | None = None) -> Difference:
    """An output that holds a time does not repeat byte for byte."""
    timed = any(output in (None, mention.output) for mention in inquiry.times)
    return Difference.SAME_MEANING if timed else Difference.IDENTICAL


def as_text(inquiry: Inquiry) -> str:
    variation = inquiry.variation
    if variation.witness is None:
        sameness = "시간 표시만 빼고 같다" if inquiry.times else "바이트까지 같다"
        lines = [f"반복 가능하다. 조건을 바꿔 가며 {inquiry.runs}번 실행한 결과가 {sameness}."]
        if inquiry.saw_python:
            lines.append("바꾼 조건: " + ", ".join(source.label for source in SOURCES))
    else:
        lines = [f"반복 가능하지 않다: {variation.difference.label} ({inquiry.runs}번 실행)"]
        for effect in variation.causes or [variation.witness]:
            lines += ["", *_cause(inquiry, effect)]
    lines += _times(inquiry)
    outputs = sorted(_by_output(inquiry).items(), key=lambda item: -item[1])
    lines += ["", "비교한 출력", *(f"  {_name(name)}: {difference.label}" for name, difference in outputs[:_LISTED])]
    if len(outputs) > _LISTED:
        lines.append(f"  그 밖에 {len(outputs) - _LISTED:,}개")
    if not inquiry.saw_python:
        lines += ["", "Python 안의 난수, 시계, 폴더 나열 순서는 바꾸지 못했다. 메모리 주소와 환경 변수만 바꿨다."]
    return "\n".join(lines)


def _times(inquiry: Inquiry) -> list[str]:
    if not inquiry.times:
        return []
    lines = ["", "시계에 따라 바뀌지만 결과로 보지 않은 것"]
    for mention in inquiry.times[:_LISTED]:
        if mention.line:
            lines.append(f"  {_name(mention.output)} {mention.line}번째 줄의 시각이나 걸린 시간")
        else:
            lines.append(f"  날짜나 시각이 든 이름. 예: {_name(mention.output)}")
    if places := inquiry.places.get(CLOCK, []):
        lines.append("  시계를 읽는 곳: " + ", ".join(quote(f"{p.path}:{p.line}") for p in places[:_LISTED]))
    return lines


def _cause(inquiry: Inquiry, effect: Effect[Attempt]) -> list[str]:
    if inquiry.variation.causes:
        lines = [f"원인: {' + '.join(source.label for source in effect.sources)} ({effect.difference.label})"]
        remedy = " ".join(source.remedy for source in effect.sources)
    else:
        lines, remedy = ["원인: 밖에서 고정할 수 없는 것. 모든 조건을 고정해도 결과가 달라진다."], UNCONTROLLED_REMEDY
    places = [place for source in effect.sources for place in inquiry.places.get(source, [])]
    if places:
        lines.append("  위치: " + ", ".join(quote(f"{place.path}:{place.line}") for place in places[:_LISTED]))
    if effect.result.exit_code is None:
        lines.append("  이 조건에서는 명령이 제때 끝나지 않아 중단했다.")
    elif effect.result.exit_code:
        lines.append(f"  이 조건에서는 명령이 실패했다: {quote(effect.result.stderr.strip().rpartition(chr(10))[2])}")
    elif change := line_change(inquiry.variation.control.outputs, effect.result.outputs):
        lines.append(f"  달라진 줄은 {change.changed:,}개다. 예: {_name(change.name)} {change.line}번째 줄")
        lines += [f"    - {quote(change.before)}", f"    + {quote(change.after)}"]
    return [*lines, f"  고치는 법: {remedy}"]


def _by_output(inquiry: Inquiry) -> dict[str, Difference]:
    """The worst that happened to each output. The exit status is listed only if it changed."""
    variation = inquiry.variation
    control = variation.control.outputs
    others = [effect.result.outputs for effect in (*variation.causes, variation.witness) if effect] or [control]
    worst = {}
    for name in sorted(set(control).union(*others)):
        only = [{name: files[name]} if name in files else {} for files in (control, *others)]
        worst[name] = max(_least_difference(inquiry, name), *(compare_files(only[0], other) for other in only[1:]))
    return {name: difference for name, difference in worst.items() if difference or name != EXIT_STATUS}


def _name(output: str) -> str:
    return _NAMES.get(output) or quote(output)
