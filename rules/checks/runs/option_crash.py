"""The program crashes on an ordinary value of one of its own options."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.experiments.settings import Setting, attempt, mentions, screen, settings, telling
from rules.finding import Finding
from rules.lab import Run
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="option-crash",
    name="옵션을 주면 나는 오류",
    why="프로그램이 스스로 내놓은 옵션에 평범한 값을 줬는데 오류로 끝난다면 그 기능은 쓸 수 없다.",
    remedy="옵션마다, 선택지마다 한 번씩 실행해 보고 오류가 나는 경로를 고치거나 그 옵션을 뺀다.",
    theme="wiring",
    minutes=15,
    stage=Stage.OPTIONS,
    symptom="failing",
)


# What the option needs and our sandbox lacks: a package, a saved model, a display, a GPU, someone at the keyboard.
_SURROUNDINGS = ("ImportError", "NotFoundError", "OSError", "IOError", "PermissionError", "EOFError", "TclError")
_HARDWARE = ("cuda", "gpu", "display")


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if not subject.working:
        return
    for setting in subject.derived(settings):
        # A number may be out of range for one data set, so all that we try must crash.
        groups = [[words] for words in setting.tries] if setting.offered else [list(setting.tries)]
        for group in groups:
            if runs := _crashes(subject, group):
                yield _finding(subject, setting, runs)
                break


def _crashes(subject: Subject, group: list[tuple[str, ...]]) -> list[Run]:
    """The runs on a course case, if each crashes there as on the tiny input."""
    if not all(_is_fault(subject, attempt(subject, screen(subject), words).run) for words in group):
        return []
    default = telling(subject)
    runs = [attempt(subject, default, words).run for words in group]
    return runs if all(_is_fault(subject, run) for run in runs) else []


def _is_fault(subject: Subject, run: Run) -> bool:
    """A refusal by `raise` or `assert` in the program's own code is no fault."""
    failure = run.failure
    if run.ending != "crashed" or not failure or not failure.place or failure.kind.endswith(_SURROUNDINGS):
        return False
    if any(word in failure.message.lower() for word in _HARDWARE):
        return False
    module = subject.project.module(failure.place.path)
    checks: list[ast.stmt] = [*module.nodes(ast.Raise), *module.nodes(ast.Assert)] if module else []
    return not any(node.lineno <= (failure.place.line or 0) <= (node.end_lineno or 0) for node in checks)


def _finding(subject: Subject, setting: Setting, runs: list[Run]) -> Finding:
    failure, typed = runs[0].failure, " ".join(runs[0].experiment.options)
    assert failure is not None
    documented = mentions(subject, setting.option)
    others = "".join(f" {quote(' '.join(run.experiment.options))} 옵션도 마찬가지다." for run in runs[1:])
    return subject.finding(
        RULE.id,
        failure.place,
        key=setting.option.name,
        title=f"{quote(typed)} 옵션을 주면 {quote(failure.kind)} 오류로 끝난다",
        severity="major" if documented else "minor",
        scope="extra",
        proposed=True,
        note=f"여기서 {quote(failure.kind)} 오류가 난다",
        detail=f"기본값으로는 결과를 내는 {quote(runs[0].experiment.case.id)} 케이스에서 이 옵션만 더하면 "
        f"실패한다.{others} 마지막 메시지는 다음과 같다: {quote(failure.message)}.",
        related=(setting.place, *documented[:1]),
        evidence=tuple(run.evidence("옵션을 준 실행") for run in runs),
    )
