"""A patch that the TA wrote. It is validated like one that the search found, in any language."""

from reference_impls.common.errors import InputError
from rules.diagnosis.applying import apply_diff
from rules.diagnosis.edits import Edit, Kind, Splice
from rules.diagnosis.examples import Examples
from rules.diagnosis.runner import Runner
from rules.diagnosis.validation import Validated, Validator
from rules.finding import Skip

_KIND = Kind("조교가 찾은 원인으로, 이 줄을 패치대로 고치면 결과가 맞는다.", 1, named=True)
_REMEDY = "결정 파일의 `patch` 항목을 고친다. 저장소 최상위에서 만든 `git diff` 출력이어야 한다."


def validate_supplied(runner: Runner, examples: Examples) -> Validated | Skip:
    """Return the TA's patch as a validated chain of one edit, or why it is not used."""
    subject = runner.subject

    def refusal(reason: str) -> Skip:
        return Skip("조교가 준 패치", reason, _REMEDY, subject.assignment)

    try:
        applied = apply_diff({path: subject.project.files[path] for path in subject.sources}, subject.supplied_patch)
    except InputError as error:
        return refusal(str(error))
    if not examples.shown_by and not runner.failing(examples.known):
        return refusal("고치기 전에도 실패하는 입력이 없어서 쓰지 않았다.")
    path, lines = next(iter(applied.lines.items()))
    # The one splice only tells this edit from others.
    edit = Edit(path, (Splice(0, 0, subject.supplied_patch),), _KIND, lines, files=applied.files)
    validator = Validator(runner, examples)
    if validator.accept((edit,)) and validator.accepted:
        return validator.accepted
    return validator.partial((edit,)) or refusal(f"패치를 적용해도 {validator.objection} 그래서 쓰지 않았다.")
