"""An option changes nothing, and the code behind it can have no effect.

Equal outputs alone prove nothing, since a limit may not bind on this data. So the reason must be found in the code.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice

from reference_impls.common.text import quote
from rules.experiments.settings import Setting, attempt, mentions, screen, settings, telling
from rules.experiments.symptom import score
from rules.finding import Finding, Place, Table
from rules.lab import Run
from rules.rule import Rule, Stage, rules_where
from rules.source.calls import CallGraph, Function, functions
from rules.source.module import Module
from rules.source.options import Option
from rules.source.syntax import called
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


@dataclass(frozen=True)
class Reason:
    """`cause` is the static finding that says the same, if there is one."""

    text: str
    place: Place
    cause: Finding | None = None
    related: tuple[Place, ...] = ()


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if not subject.working:
        return
    for setting in subject.derived(settings):
        if _may_be_dead(subject, setting.option):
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
    reason = _why_dead(subject, setting.option, *lines) if all(lines) and all(run.ok for run in traced) else None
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


Lines = frozenset[tuple[str, int]]

_UNSEEN = ("matplotlib", "seaborn", "plotly", "graphviz", "cv2", "PIL", "tkinter", "logging", "multiprocessing")


def _may_be_dead(subject: Subject, option: Option) -> bool:
    """Whether `_why_dead` could find a reason, so that no run is spent where it cannot."""
    return bool(option.choices) or any(subject.found(*_dropping_rules(), "unused-option", "unused-parameter"))


def _why_dead(subject: Subject, option: Option, default: Lines, changed: Lines) -> Reason | None:
    """From the lines that ran without and with the option, and from where its value goes."""
    extra = changed - default
    unused = list(_never_used(subject, extra, changed))
    idle = f" {', '.join(quote(f.module.label(f.node) + '.' + f.node.name) for f in unused)} 메서드는 실행되지 않는다."
    places = tuple(f.module.place(f.node, "옵션을 줘도 실행되지 않는다") for f in unused)
    if not default - changed and not _acts_unseen(subject, extra):  # switching code off is an effect too
        for found in subject.found(*_dropping_rules()):
            if found.path and found.line and (found.path, found.line) in extra:
                text = f"옵션을 주면 {len(extra)}줄이 더 실행되지만 거기서 만든 값은 버려진다."
                place = Place(found.path, found.line, "옵션을 줄 때만 실행되고 값은 버려진다")
                return Reason(text + idle if unused else text, place, found, places)
    return _unread(subject, option) if default == changed else None


def _acts_unseen(subject: Subject, lines: Lines) -> bool:
    """Whether these lines do what leaves no trace in a run, such as opening a window."""
    return any(
        (subject.project.qualified(module, call.func) or "").partition(".")[0] in _UNSEEN
        for module in subject.project.closure(subject.entry)
        for call in module.nodes(ast.Call)
        if (module.path, call.lineno) in lines
    )


def _never_used(subject: Subject, extra: Lines, ran: Lines) -> Iterator[Function]:
    """The public methods of a class that is constructed only under the option, if none of them runs."""
    for module in subject.project.closure(subject.entry):
        methods = [function for function in functions(module) if function.owner]
        for made in (m for m in methods if m.node.name == "__init__" and _ran(m, extra)):
            public = [m for m in methods if m.owner == made.owner and not m.node.name.startswith("_")]
            if not any(_ran(method, ran) for method in public):
                yield from public


def _ran(function: Function, lines: Lines) -> bool:
    body = range(function.node.body[0].lineno, (function.node.end_lineno or 0) + 1)
    return any((function.module.path, line) in lines for line in body)


def _unread(subject: Subject, option: Option) -> Reason | None:
    here, same = Place(option.path, option.line, "옵션을 선언한 곳"), "옵션을 줘도 실행되는 줄이 똑같다."
    for found in subject.found("unused-option"):
        if (found.path, found.line) == (option.path, option.line):
            return Reason(f"{same} 받은 값을 읽는 코드가 없다.", here, found)
    reads = [
        (module, node)
        for module in subject.project.closure(subject.entry)
        for node in module.nodes(ast.Attribute)
        if node.attr == option.dest and isinstance(node.ctx, ast.Load) and not _is_printed(module, node)
    ]
    ignoring = [_ignored_by(subject, module, node) for module, node in reads]
    if ignoring and all(ignoring) and (cause := ignoring[0]) and cause.path:
        text = f"{same} 값을 넘겨받는 매개변수가 쓰이지 않는다."
        return Reason(text, Place(cause.path, cause.line, "받은 값을 쓰지 않는다"), cause)
    if option.choices and reads and all(_is_tested(module, node) for module, node in reads):
        module, node = reads[0]
        text = f"{same} 이 값을 위한 분기가 없어 기본값과 같은 코드로 처리된다."
        return Reason(text, module.place(node, "이 값을 위한 분기가 없다"))
    return None


def _ignored_by(subject: Subject, module: Module, node: ast.expr) -> Finding | None:
    """The finding that says that the parameter which receives `node` is never used."""
    receivers = subject.project.derived(CallGraph).receivers(module, node)
    if len(receivers) != 1:
        return None
    function, name = receivers[0]
    header = range(function.node.lineno, function.node.body[0].lineno + 1)
    unused = (found for found in subject.found("unused-parameter") if found.path == function.module.path)
    return next((found for found in unused if found.line in header and found.key.endswith(f":{name}")), None)


def _is_printed(module: Module, node: ast.expr) -> bool:
    statement = module.statement(node)
    return isinstance(statement, ast.Expr) and called(statement.value) == "print"


def _is_tested(module: Module, node: ast.expr) -> bool:
    """`if args.mode == ...:` with a body on lines of its own, so that coverage shows which way it went."""
    test = module.parent(node)
    branch = module.parent(test) if isinstance(test, ast.Compare) else None
    return isinstance(branch, ast.If) and branch.body[0].lineno > branch.lineno


def _dropping_rules() -> list[str]:
    return rules_where(lambda rule: rule.drops_value)
