"""The program scores no better than a trivial baseline, by default or under one of its own choices."""

from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.settings import Setting, attempt, mentions, screen, settings
from rules.experiments.symptom import case_evidence, case_summaries, number
from rules.finding import Finding, Table
from rules.rule import Rule, Stage
from rules.subject import Subject, Trial, largest

RULE = Rule(
    id="baseline-collapse",
    name="베이스라인 수준의 성능",
    why="가장 흔한 클래스나 평균 평점만 답해도 나오는 점수는 모델이 데이터에서 배운 것이 없다는 뜻이다.",
    remedy="예측값의 분포를 찍어 본다. 거의 한 값뿐이라면 학습을 일찍 끝내는 조건이나 기본값으로 빠지는 분기를 찾는다.",
    theme="correctness",
    minutes=40,
    stage=Stage.OPTIONS,
    symptom="failing",
)

_CHEAP_SHARE = 0.1  # of the budget that is left


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    if collapsed := [trial for trial in subject.graded if trial.quality == "collapsed"]:
        yield replace(_by_default(subject, largest(collapsed)), observed=subject.ids_of(collapsed))


@RULE.examines
def examine(subject: Subject) -> Iterator[Finding]:
    if not subject.working:
        return
    default, cheapest = largest(subject.working), screen(subject)
    is_dear = default.run.cpu > subject.lab.remaining * _CHEAP_SHARE
    if default.verdict.quality == "right" and subject.task.baselines(default.case):
        # Any number can be set to a useless value. A choice is the author's own claim that it works.
        for setting in (setting for setting in subject.derived(settings) if setting.offered):
            for words in setting.tries:
                # A dear case is not spent on an option that leaves the cheapest result as it is, such as `--plot`.
                if is_dear and attempt(subject, cheapest, words).run.outputs == cheapest.run.outputs:
                    continue
                trial = attempt(subject, default, words)
                if trial.quality == "collapsed":
                    yield _under_option(subject, setting, default, trial)


def _by_default(subject: Subject, trial: Trial) -> Finding:
    return subject.finding(
        RULE.id,
        key="default",
        title=f"{quote(trial.case.id)} 케이스의 성능이 단순한 베이스라인을 넘지 못한다",
        severity="critical",
        scope="result",
        detail=trial.verdict.summary,
        tables=(_table(subject, {"이 프로그램": trial}),),
        evidence=case_evidence([trial]),
    )


def _under_option(subject: Subject, setting: Setting, default: Trial, trial: Trial) -> Finding:
    typed = " ".join(trial.run.experiment.options)
    return replace(
        _by_default(subject, trial),
        id="",
        key=typed,
        title=f"{quote(typed)} 옵션을 주면 성능이 단순한 베이스라인 수준으로 무너진다",
        severity="major",
        scope="extra",
        proposed=True,
        path=setting.option.path,
        line=setting.option.line,
        note="프로그램이 스스로 내놓은 선택지다",
        detail=f"{case_summaries([trial])} 옵션 없이 실행하면 같은 케이스를 통과한다.",
        related=tuple(mentions(subject, setting.option)[:1]),
        tables=(_table(subject, {"기본값": default, quote(typed): trial}),),
        evidence=(trial.run.evidence("옵션을 준 실행"), default.run.evidence("기본 실행")),
    )


def _table(subject: Subject, trials: dict[str, Trial]) -> Table:
    case = next(iter(trials.values())).case
    scores = {**{name: trial.verdict.metrics for name, trial in trials.items()}, **subject.task.baselines(case)}
    rows = tuple((name, number(metrics.get(subject.task.metric))) for name, metrics in scores.items())
    return Table(("방법", subject.task.metric_label), rows)
