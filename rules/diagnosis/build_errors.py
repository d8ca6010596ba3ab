"""A C, C++ or Java program that does not compile: its first error in plain words, and a patch if one token mends it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from reference_impls.common.text import quote
from rules.finding import Finding, Fix, FixStatus, Place
from rules.lab import Experiment, if_possible
from rules.repair.diffs import git_diff
from rules.repair.edits import Edit
from rules.repair.languages.compiled import Compiled
from rules.repair.languages.tokens import mends
from rules.repair.patch import Patch
from rules.repair.repairing import limit_for
from rules.repair.verifier import PatchCheck, on_case, verify
from rules.subject import Subject

_MOST_BUILDS = 4
_UNENDED = r"^expected (?:',' or )?';'(?! before '\)')|^';' expected|^expected initializer"
# The messages of GCC, Clang and javac, and what each means. The first that matches counts.
_MEANINGS = {
    r"at end of input|reached end of file": "여는 중괄호와 닫는 중괄호의 수가 맞지 않은 채로 파일이 끝난다.",
    r"missing terminating|unclosed (?:string|character)": "따옴표를 열고 그 줄에서 닫지 않았다.",
    r"'else' without": "`else` 앞에 짝이 되는 `if` 문이 없다. 중괄호나 세미콜론이 `if` 문을 먼저 끝냈을 수 있다.",
    r"function-definition is not allowed": "함수 안에서 다른 함수가 시작된다. 앞 함수의 중괄호가 닫히지 않았다.",
    _UNENDED: "문장이 끝나야 할 자리에 세미콜론이 없다. 빠진 곳은 바로 앞 줄일 수 있다.",
    r"undeclared|not declared|cannot find symbol": "선언되지 않은 이름을 쓴다. 철자가 다르거나 선언한 블록 밖이다.",
    r"might not have been initialized": "값을 넣지 않은 변수를 읽는 경로가 있다.",
    r"missing return statement": "값을 반환하지 않고 메서드가 끝나는 경로가 있다.",
    r"unreachable statement": "앞 문장에서 실행이 끝나므로 이 문장에는 올 수 없다.",
    r"possible lossy conversion": "범위가 더 넓은 자료형의 값을 형 변환 없이 좁은 자료형에 넣는다.",
    r"incompatible types|bad operand type|incomparable types": "값의 자료형이 그 자리에 필요한 자료형과 다르다.",
    r"already defined": "같은 이름을 같은 범위에서 두 번 선언한다.",
    r"from a static context": "`static` 메서드에서 객체 없이 인스턴스의 멤버를 쓴다.",
    r"unreported exception": "이 호출이 던질 수 있는 예외를 잡지도 않고 `throws` 절에 적지도 않았다.",
    r"cannot be applied to|no suitable": "인자의 수나 자료형이 메서드의 선언과 다르다.",
    r"expected|illegal start|not a statement|extraneous": "문법에 맞지 않는 기호가 있다. 괄호의 짝과 빠진 기호를 본다.",
}


def build_errors(subject: Subject) -> Iterator[Finding]:
    """Yield the findings that report the failed build, told better."""
    failure = subject.tiny.run.failure
    if failure is None or failure.place is None:
        return
    meaning = next((text for pattern, text in _MEANINGS.items() if re.search(pattern, failure.message)), "")
    check = _mended(subject, failure.place)
    for finding in subject.found("run-failure"):
        detail = f"컴파일러의 첫 오류는 다음과 같다: {quote(failure.message)}. {meaning}".strip()
        told = replace(finding, detail=detail, reason=meaning, remedy="첫 오류부터 고치고 다시 컴파일한다.")
        yield _with_patch(subject, told, check) if check else told


def _mended(subject: Subject, place: Place) -> PatchCheck | None:
    """Return the check of an edit after which the program compiles, and if possible also passes the tiny input."""
    language = Compiled(subject)
    program = next((each for each in language.programs if each.path == place.path), None)
    if program is None:
        return None
    building: list[Patch] = []
    for edit in islice(mends(program, place.line or 1), _MOST_BUILDS):
        patch = Patch((edit,), language.patcher.patch((edit,)), 1, "search")
        run = if_possible(partial(subject.lab.run, Experiment(subject.tiny.case, patch=patch.files)))
        if run and subject.judged(run).is_sound:
            building.insert(0, patch)
            break
        building += [patch] if run and run.ending != "build-failed" and edit.kind.explains else []
    if not building:
        return None
    files = building[0].files
    runs = (
        (each, subject.lab.run(Experiment(each.case, patch=files), limit_for(subject, each)))
        for each in subject.required
    )
    return verify(building[0], (on_case(subject, before, run) for before, run in runs))


def _with_patch(subject: Subject, finding: Finding, check: PatchCheck) -> Finding:
    edit = check.patch.edits[0]
    status: FixStatus
    if check.status == "verified":
        status, effect = "verified", "적용하면 컴파일되고, 필수 케이스를 모두 통과한다."
    else:
        status, effect = "partial", f"적용하면 컴파일된다. 다만 필수 케이스 {len(check.leaves)}개는 통과하지 못한다."
    noticed = Place(edit.path, finding.line, "컴파일러는 여기서 오류를 알아챈다")
    return replace(
        finding,
        line=edit.lines[0],
        note="원인이 있는 줄이다",
        related=(noticed,) if finding.line != edit.lines[0] else (),
        reason=_reason(edit),
        remedy="패치대로 고친다.",
        fix=Fix(git_diff(subject.project.files, check.patch.files), status, effect),
        evidence=(*finding.evidence, *check.comparisons[0].evidence[1:]),
    )


def _reason(edit: Edit) -> str:
    return edit.kind.reason.format(old=quote(edit.old), new=quote(edit.new))
