"""The fix for a finding, whichever rule made it."""

from reference_impls.common.error_log import log_error
from reference_impls.common.text import Files, quote
from rules.finding import Finding, Skip
from rules.repair.edit import Declined, Unsafe
from rules.repair.rewriting import rewrite
from rules.rule import static_rule, static_rule_ids
from rules.source.project import Project


def risk_of(found: Finding, files: Files) -> str:
    """How a fix could harm a working program or its data, in Korean. It is empty for a safe fix."""
    if isinstance(files, Unsafe):
        return files.risk
    return "지적이 확실하지 않아, 잘못이 없는 코드를 바꿀 수 있다." if found.basis == "suspected" else ""


def fixed_files(project: Project, found: Finding) -> Files | Skip:
    """The files that the fix changes, which are none where no fix is clear; or why a clear fix could not be made."""
    if found.rule not in static_rule_ids() or not (fix := static_rule(found.rule).fix):
        return {}
    what = f"{quote(found.path)} 파일의 {quote(found.rule)} 자동 수정"
    files: dict[str, bytes] = {}
    try:
        mend = fix(project, found)
        for module, edits in mend.edits.items():
            changed = rewrite(project, module, *edits)
            if isinstance(changed, Declined):
                return Skip(what, changed.reason, assignment=found.assignment)
            files |= changed
    except Exception as error:
        logged = log_error(error, f"fix of {found.rule}")
        return Skip(
            what, f"검사 도구의 내부 오류({logged})로 고치지 못했다.", assignment=found.assignment, crashed=True
        )
    return Unsafe(files, mend.risk) if files and mend.risk else files
