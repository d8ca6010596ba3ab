"""What `auditor init --check` tells the staff about their functions, beside the solution's own run."""

from collections.abc import Iterator

from auditor.course.functions import FunctionSpec
from reference_impls.common.text import quote
from reference_impls.functions.comparison import Tolerance
from reference_impls.functions.function import Function
from reference_impls.functions.task import FunctionsTask


def mistakes(task: FunctionsTask, spec: FunctionSpec) -> Iterator[str]:
    """A call that tests for an exception may break `requires`, and no other may."""
    function = task.functions[spec.name]
    answered = [one for one in function.listed if "raised" not in one.answer and spec.requires]
    for one, verdict in zip(
        answered, task.solution.ask(spec.name, "valid", [one.call for one in answered]), strict=True
    ):
        if "raised" in verdict:
            said = quote(f"{verdict['raised'][0]}: {verdict['message']}")
            yield f"{quote(one.text)} 호출에서 requires 식이 오류를 낸다: {said}"
        elif not verdict["value"]:
            yield f"{quote(one.text)} 호출이 requires 식을 만족하지 않는다."
    if not any(one.answer.get(key) not in (None, "", {}) for one in function.listed for key in one.answer):
        yield f"{quote(spec.name)} 함수는 돌려주는 것도, 바꾸는 것도, 출력하는 것도 없어 빈 함수가 만점을 받는다."


def warnings(task: FunctionsTask, specs: tuple[FunctionSpec, ...]) -> Iterator[str]:
    for spec in specs:
        yield from (f"{quote(spec.name)} 함수: {text}" for text in _about(task.functions[spec.name], spec))
    if open_ended := [
        quote(spec.name) for spec in specs if not spec.requires and not task.functions[spec.name].samples
    ]:
        yield f"requires 항목이 없는 함수({', '.join(open_ended)})는 새로 만든 입력으로 감점하지 않는다."


def _about(function: Function, spec: FunctionSpec) -> Iterator[str]:
    if function.samples:
        repeats = min(one.call["repeats"] for one in function.listed if "repeats" in one.call)
        yield f"결과가 무작위여서 {repeats:,}번씩 호출해 분포로 비교한다."
    elif spec.requires and not function.more:
        yield "requires 식에 맞는 입력을 새로 만들지 못해, 적은 호출로만 채점한다."
    if spec.tolerance is None and function.tolerance != Tolerance():
        yield f"풀이가 수렴할 때까지 반복하므로 {function.tolerance.absolute:g}까지의 차이를 인정한다(tolerance 항목)."
    for one in function.listed:
        if "raised" in one.answer:
            yield f"{quote(one.text)} 호출은 {quote(one.answer['raised'][0])} 예외를 내야 맞는 것으로 친다."
    returning = (one for one in function.listed if one.answer.get("value") is not None)
    changed = {one.call["names"][int(number)] for one in returning for number in one.answer["changed"]}
    for name in sorted(changed - set(spec.changes)):
        yield f"풀이가 {quote(name)} 인자를 제자리에서 바꾼다. 학생도 바꾸어야 한다면 changes 항목에 적는다."
