"""An option changes nothing, and the code behind it can have no effect."""

import re
from collections.abc import Iterator
from itertools import compress, islice

from reference_impls.common.text import quote
from rules.experiments.dead_code import Reason, may_be_dead, why_dead
from rules.experiments.settings import Setting, attempt, mentions, screen, settings, telling
from rules.experiments.symptom import score
from rules.finding import Finding, Table
from rules.lab import Run
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial

RULE = Rule(
    id="dead-option",
    name="효과 없는 옵션",
    why="받기만 하고 결과에 닿지 않는 옵션은 있다고 적은 기능이 없다는 뜻이고, 그 옵션으로 한 비교 실험은 같은 "
    "것끼리의 비교다. "
    "결과가 같다는 것만으로는 보고하지 않고, 실행된 줄과 코드에서 값이 버려지는 곳을 찾았을 때만 보고한다.",
    remedy="옵션의 값이 결과를 만드는 코드까지 닿게 고친 뒤, 옵션을 준 결과와 주지 않은 결과를 견줘 본다.",
    theme="wiring",
    stage=Stage.OPTIONS,
    symptom="unchanged",
)


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if not subject.working:
        return
    for setting in subject.derived(settings):
        if may_be_dead(subject, setting.option):
            small = screen(subject)
            proofs = (_prove(subject, setting, small, words) for words in _idle(subject, small, setting))
            yield from islice(filter(None, proofs), 1)


def _idle(subject: Subject, small: Trial, setting: Setting) -> Iterator[tuple[str, ...]]:
    """One choice can be dead beside live ones. A number is dead only if no value of it matters."""
    same = (_same(small.run, attempt(subject, small, words).run) for words in setting.tries)
    if setting.offered:
        yield from compress(setting.tries, same)
    elif all(same):
        yield setting.tries[0]


def _same(default: Run, other: Run) -> bool:
    """Printed numbers may be timings, so only the words on the screen count."""
    texts = [re.sub(r"[-+.\de]*\d", "0", run.stdout + run.stderr) for run in (default, other)]
    return other.ok and default.written == other.written and default.outputs == other.outputs and texts[0] == texts[1]


def _prove(subject: Subject, setting: Setting, small: Trial, words: tuple[str, ...]) -> Finding | None:
    traced = [attempt(subject, small, given, ("coverage",)).run for given in ((), words)]
    lines = [run.covered for run in traced]
    reason = why_dead(subject, setting.option, *lines) if all(lines) and all(run.ok for run in traced) else None
    if reason is None:
        return None
    default = telling(subject)
    # Every value of a number is kept as evidence, since a repaired option need not bind at the first.
    others = [attempt(subject, default, given) for given in ([words] if setting.offered else setting.tries)]
    if not all(_same(default.run, other.run) for other in others):
        return None
    return _finding(subject, setting, reason, [default, *others], traced[1])


def _finding(subject: Subject, setting: Setting, reason: Reason, trials: list[Trial], traced: Run) -> Finding:
    default, other, *_ = trials
    typed, documented = " ".join(other.run.experiment.options), mentions(subject, setting.option)
    name = typed if setting.option.choices else setting.option.name
    rows = (
        ("기본값", score(subject, default), "기준"),
        *((quote(" ".join(t.run.experiment.options)), score(subject, t), "바이트까지 같다") for t in trials[1:]),
    )
    is_at_option = (reason.place.path, reason.place.line) == (setting.place.path, setting.place.line)
    return subject.finding(
        RULE.id,
        reason.place,
        key=setting.option.name,
        title=f"{quote(name)} 옵션이 아무 일도 하지 않는다",
        severity="major" if documented else "minor",
        scope="extra",
        proposed=True,
        detail=f"{quote(default.case.id)} 케이스에서 {quote(typed)} 옵션을 준 결과가 기본 실행과 바이트까지 같다. "
        f"{reason.text}",
        related=(*([] if is_at_option else [setting.place]), *reason.related, *documented[:1]),
        tables=(Table(("옵션", "점수", "결과 파일"), rows),),
        evidence=(
            default.run.evidence("기본 실행"),
            *(trial.run.evidence("옵션을 준 실행") for trial in trials[1:]),
            traced.evidence("옵션을 주고 실행된 줄을 기록한 실행"),
        ),
        cause=reason.cause.id if reason.cause else None,
    )
