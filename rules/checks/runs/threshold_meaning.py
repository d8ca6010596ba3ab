"""A decision tree's minimum-gain setting acts on the impurity that remains, and not on the gain.

Two tiny tables tell them apart. In one, every split gains much and leaves little impurity. In the other, the first
splits gain almost nothing and leave much. A threshold on gain stops the second tree; one on impurity stops the first.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reference_impls.common.abilities import GainDriven
from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.experiments.settings import attempt, mentions, settings
from rules.experiments.symptom import outcome, symptom_of
from rules.finding import Finding, Link, Place, Table
from rules.lab import Experiment
from rules.repair.edit import Declined
from rules.repair.rewriting import rewrite
from rules.rule import Rule, Stage
from rules.source.options import Option
from rules.source.report import Replace
from rules.source.syntax import last_name, literal
from rules.subject import Subject, Trial

RULE = Rule(
    id="threshold-meaning",
    name="이름과 다르게 작동하는 최소 이득",
    why="정보 이득은 부모의 불순도에서 자식들의 가중 불순도를 뺀 값이다. 빼지 않고 견주면 쓸모없는 분할은 그대로 두고 "
    "잘 나뉘는 가지를 잘라, 설정이 뜻과 반대로 작동한다.",
    remedy="부모의 불순도에서 자식들의 가중 불순도를 뺀 값을 기준값과 견준다. "
    "지금 동작이 의도라면 이름과 문서를 고친다.",
    theme="wiring",
    minutes=15,
    stage=Stage.OPTIONS,
)


@dataclass(frozen=True)
class _Knob:
    """An option, or a constant that is set by a patch."""

    name: str
    place: Place
    option: Option | None = None
    constant: ast.expr | None = None


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding | Link]:
    task = subject.task
    if not isinstance(task, GainDriven) or not subject.working:
        return
    knob = next(_knobs(subject), None)
    if knob is None:
        return
    trials, threshold = [], task.gain_threshold
    for large, value, learnt in ((True, threshold, False), (True, 0, True), (False, threshold, True)):
        trial = _run(subject, knob, task.gain_case(subject.tiny.case.args, large), value)
        if trial is None or not trial.produced:
            return
        right, total = task.rows_learnt(trial.case, trial.run.outputs)
        if (right == total) != learnt:
            return
        trials.append(trial)
    found = _finding(subject, task, knob, trials)
    yield found
    yield from _collapses(subject, knob, found)


def _is_minimum_gain(name: str) -> bool:
    name = name.lower()
    return "gain" in name and any(word in name for word in ("min", "thres", "cutoff", "limit"))


def _knobs(subject: Subject) -> Iterator[_Knob]:
    for setting in subject.derived(settings):
        option = setting.option
        if option.flags and option.type == "float" and _is_minimum_gain(f"{option.dest} {option.help}"):
            yield _Knob(option.name, setting.place, option)
    for module in subject.project.closure(subject.entry):
        for variable in (variable for scope in module.scopes for variable in scope.variables.values()):
            value = variable.bindings[0].value if len(variable.bindings) == 1 else None
            if value and _is_minimum_gain(variable.name) and type(number := literal(value)) is float and number > 0:
                yield _Knob(variable.name, module.place(value, "기준값을 정한 곳"), constant=value)


def _run(subject: Subject, knob: _Knob, case: Case, value: float) -> Trial | None:
    if knob.constant and (module := subject.project.module(knob.place.path)):
        patch = rewrite(subject.project, module, Replace(knob.constant, str(float(value))))
        if isinstance(patch, Declined):
            return None
        experiment = Experiment(case, patch=patch)
    else:
        experiment = Experiment(case, options=(knob.name, str(value)))
    return subject.judged(subject.lab.spend(experiment, subject.tiny.run.cpu))


def _comparison(subject: Subject) -> Place | None:
    """Where a minimum gain is compared with something that is computed."""
    for module in subject.project.closure(subject.entry):
        for node in module.nodes(ast.Compare):
            sides = (node.left, *node.comparators)
            if any(_is_minimum_gain(last_name(side)) for side in sides) and all(literal(s) is None for s in sides):
                return module.place(node, "이득이 아니라 남은 불순도를 기준값과 견준다")
    return None


def _finding(subject: Subject, task: GainDriven, knob: _Knob, trials: list[Trial]) -> Finding:
    place = _comparison(subject) or knob.place
    right, total = task.rows_learnt(trials[0].case, trials[0].run.outputs)
    stopped = f"{total}행 중 {right}행"
    rows = (
        ("이득이 크고 남는 불순도가 작은 표", "끝까지 나눈다", f"일찍 멈춘다({stopped} 정답)"),
        ("이득이 거의 없고 남는 불순도가 큰 표", "일찍 멈춘다", "끝까지 나눈다(모두 정답)"),
    )
    labels = ("이득이 큰 표", "이득이 큰 표, 기준값 0", "이득이 거의 없는 표")
    return subject.finding(
        RULE.id,
        place,
        key=knob.name,
        title=f"{quote(knob.name)} 값은 정보 이득이 아니라 남은 불순도의 기준으로 작동한다",
        severity="major",
        scope="extra",
        proposed=True,
        detail=f"이름과 반대로 움직인다. 값을 {task.gain_threshold} 하나로 두고 작은 표 둘을 학습시키면, 이득이 큰 "
        "분할에서는 멈추고 이득이 거의 없는 분할은 끝까지 이어 간다. 값이 0이면 앞의 표도 모두 맞힌다.",
        related=(
            *([knob.place] if place != knob.place else []),
            *(mentions(subject, knob.option)[:1] if knob.option else ()),
        ),
        tables=(Table(("학습 데이터", "최소 이득이라면", "실제"), rows),),
        evidence=tuple(trial.run.evidence(label) for trial, label in zip(trials, labels, strict=True)),
    )


def _collapses(subject: Subject, knob: _Knob, found: Finding) -> Iterator[Finding | Link]:
    """The threshold is blamed for a collapse only if switching it off ends the collapse."""
    if knob.option is None:
        return
    for collapse in subject.found("baseline-collapse"):
        if symptom := symptom_of(subject, collapse):
            run = symptom.runs[0]
            trial = attempt(subject, subject.judged(run), (*run.experiment.options, knob.name, "0"))
            cured = trial.produced and trial.verdict.quality != "collapsed"
            given, result = quote(f"{knob.name} 0"), outcome(subject, trial)
            sentence = f"{given} 옵션을 함께 줘도 {result} 이 기준값만의 문제는 아니다."
            if cured:
                sentence = f"{given} 옵션을 함께 주면 {result} 원인은 이 기준값이다."
                yield Link(collapse.id, found.id, "cured")
            yield replace(
                collapse,
                detail=f"{collapse.detail} {sentence}",
                evidence=(*collapse.evidence, trial.run.evidence("기준값을 끈 실행")),
            )
