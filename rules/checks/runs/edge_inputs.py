"""The rules that report on the probes and the batch of small generated inputs."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.task import Case
from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.probing import FRACTIONAL_EPS, GENERATED, Probed, batch, failures, probing
from rules.experiments.symptom import at_error, flaw_tables, patience
from rules.finding import Finding, Place, Result, Skip, Withdrawal
from rules.lab import LIMITS_EXCEEDED, Experiment
from rules.rule import Rule, Stage
from rules.source.options import Option, program_options
from rules.subject import Subject

# A small valid input makes the program crash or hang.
EDGE_CRASH = Rule(
    id="edge-crash",
    name="입력이나 옵션을 바꾸면 나는 오류",
    why="과목 데이터에는 우연히 없었을 뿐, 형식에 맞는 입력이다. 다른 데이터를 넣으면 결과를 얻지 못한다.",
    remedy="실린 입력으로 오류를 재현하고, 오류가 난 줄의 값이 어디서 왔는지 따라간다.",
    theme="edges",
    stage=Stage.PROBES,
    kind="probe",
    symptom="failing",
)

_ENDINGS = {"timed-out": "끝나지 않는다", **LIMITS_EXCEEDED}
_OUTPUT_PLACE = re.compile(r"(out(put)?|result|save)s?_?(dir(ectory)?|folder|path)?", re.I)
_NEW_FOLDER = "new_folder"


@EDGE_CRASH.observes
def observe_crashes(subject: Subject) -> Iterator[Finding]:
    for group in failures(subject, "crashed"):
        yield _crash_finding(subject, group)
    typed = set(subject.tiny.run.command.split())
    if not subject.tiny.produced:
        return
    for option in program_options(subject.project, subject.entry):
        if option.flags and not option.switch and typed.isdisjoint(option.flags):
            yield from _missing_folder(subject, option)


def _crash_finding(subject: Subject, group: Sequence[Probed]) -> Finding:
    run = group[0].trial.run
    said = f": {quote(run.error_text)}" if run.error_text else ""
    account = f"이 입력으로는 {quote(run.command)} 명령이 실패한다{said}."
    if run.ending == "timed-out":
        usual = subject.tiny.run.cpu
        account = f"평범한 작은 입력은 {usual:.1f}초에 끝나는데, 이 입력은 {run.cpu:.0f}초를 쓰고도 끝나지 않았다."
    is_public = bool(_cited(subject, group))  # a program can put its input into an error's name
    named = f"{quote(run.failure.kind)} " if run.failure and is_public else ""
    finding = _finding(subject, EDGE_CRASH.id, group, _ENDINGS.get(run.ending, f"{named}오류로 끝난다"), account)
    return at_error(finding, run) if is_public else finding


def _missing_folder(subject: Subject, option: Option) -> Iterator[Finding]:
    """An option that names where results go, given a folder that is not there yet."""
    if not _OUTPUT_PLACE.fullmatch(option.dest) or option.choices or option.type not in (None, "str", "Path"):
        return
    run = subject.lab.run(Experiment(subject.tiny.case, options=(option.name, _NEW_FOLDER)))
    if run.ending == "crashed" and run.failure and _NEW_FOLDER in run.failure.message and not run.outputs:
        finding = subject.finding(
            EDGE_CRASH.id,
            key=f"folder {option.name}",
            title=f"{quote(option.name)} 옵션에 아직 없는 폴더를 주면 결과를 쓰지 못하고 끝난다",
            severity="minor",
            scope="extra",
            detail=f"폴더를 만들지 않고 그 안에 파일을 쓰려다 실패한다: {quote(run.failure.message)}.",
            remedy="계산을 시작하기 전에 `os.makedirs(폴더, exist_ok=True)`로 폴더를 만든다.",
            evidence=(run.evidence("없는 폴더를 준 실행"),),
        )
        yield at_error(finding, run)


# A small valid input gets a wrong answer, even under the conventions that the program itself follows.
EDGE_WRONG = Rule(
    id="edge-wrong",
    name="입력을 바꾸면 틀리는 결과",
    why="오류 메시지 없이 틀린 답이 나오므로, 다른 데이터에 쓰면 틀린 줄도 모르고 넘어간다.",
    remedy="실린 입력으로 직접 실행해, 기대한 결과와 처음 달라지는 곳부터 따라간다.",
    theme="edges",
    minutes=15,
    stage=Stage.PROBES,
    kind="probe",
    symptom="failing",
)


@EDGE_WRONG.observes
def observe_wrong_answers(subject: Subject) -> Iterator[Finding]:
    for group in failures(subject, "wrong"):
        trial = group[0].trial
        ending = "결과를 쓰지 않는다" if trial.verdict.quality == "missing" else "결과가 틀린다"
        account = trial.verdict.summary
        if trial.verdict.quality == "missing" and (said := trial.run.stderr.strip().splitlines()):
            account += f" 정상 종료하지만 표준 오류에 메시지를 남긴다: {quote(said[0])}."
        finding = _finding(subject, EDGE_WRONG.id, group, ending, account)
        flaws = ((each.probe.title, flaw) for each in _cited(subject, group) for flaw in each.trial.verdict.errors)
        yield replace(finding, tables=flaw_tables(flaws, "입력"))


def _finding(subject: Subject, rule: str, group: Sequence[Probed], ending: str, account: str) -> Finding:
    """Return what edge-crash and edge-wrong share. It says what was observed, and leaves the cause to the diagnosis."""
    probe, trial = group[0].probe, group[0].trial
    cited = _cited(subject, group)
    sentences = [probe.story, account if cited else "입력과 출력은 과목이 공개하지 않는다."]
    if others := [probed.probe.title for probed in cited[1:]]:
        sentences.append(f"다음 입력에서도 실패한다: {'; '.join(others)}.")
    if generated := [probed for probed in group if probed.topic == GENERATED]:
        is_alike = all(probed.trial.failure_mode == trial.failure_mode for probed in generated)
        count = f"{len(subject.derived(batch))}개 중 {len(generated)}개"
        sentences.append(f"새로 만든 입력 {count}에서 {'이렇게 ' if is_alike else ''}실패한다.")
    if not probe.asked and trial is not subject.tiny and not generated:
        sentences.append("과제 명세가 다루지 않는 입력이다.")
    is_asked = any(probed.probe.asked for probed in group)
    return subject.finding(
        rule,
        key=group[0].topic,
        title=f"{probe.title}에서 {ending}",
        severity="major" if is_asked else "minor",
        scope="required" if is_asked else "extra",
        detail=" ".join(filter(None, sentences)),
        counterexample=counterexample_of(subject, trial, probe.title) if cited else None,
        evidence=tuple(probed.trial.run.evidence(probed.probe.title) for probed in cited),
        observed=tuple(subject.observation_id(probed.kind, probed.probe.case.id) for probed in group),
    )


def _cited(subject: Subject, group: Sequence[Probed]) -> list[Probed]:
    """Return the failures that a finding may show: the probes, or else the first input of a batch that is public."""
    probes = [probed for probed in group if probed.topic != GENERATED]
    return probes or ([] if subject.marking.private else [group[0]])


# The edge cases that the program gets right, and every probe's outcome for the class overview.
EDGE_HANDLED = Rule(
    id="edge-handled",
    name="경계 입력 처리",
    why="흔한 실수를 겨냥해 만든 작은 입력에서도 맞는 결과를 낸다.",
    theme="edges",
    stage=Stage.PROBES,
)


@EDGE_HANDLED.observes
def observe_passes(subject: Subject) -> Iterator[Result]:
    probes = [probed for probed in subject.derived(probing) if probed.probe.case != subject.tiny.case]
    yield from (probed.result for probed in probes)
    if unchecked := [probed for probed in probes if probed.outcome == "not-checked"]:
        reason = "평범한 작은 입력에서도 맞는 결과를 얻지 못해 경계 조건의 영향을 가릴 수 없었다."
        yield Skip(f"경계 입력 {len(unchecked)}가지", reason, assignment=subject.assignment)
    passed = [probed for probed in probes if probed.result.outcome == "passed"]
    # One constant answer passes every probe that only asks for some answer.
    if passed and any(trial.is_sound for trial in subject.working):
        titles = [probed.probe.title for probed in passed]
        count = "가지를 모두" if len(passed) == len(probes) else f"가지 중 {len(passed)}가지를"
        yield subject.finding(
            EDGE_HANDLED.id,
            title=f"경계 입력 {len(probes)}{count} 올바르게 처리한다",
            severity="strength",
            detail=f"통과한 입력은 다음과 같다: {'; '.join(titles)}.",
            evidence=(subject.lab.run(passed[0].trial.run.experiment).evidence(titles[0]),),
        )


# The program has a branch of its own for an input that the handout does not mention, and gets that input right.
CASE_HANDLED = Rule(
    id="case-handled",
    name="명세 밖 입력의 처리",
    why="명세에 없는 입력을 미리 생각해 둔 프로그램은 과제 데이터가 아닌 데이터에도 쓸 수 있다.",
    theme="edges",
    stage=Stage.CLAIMS,
)

_SLOWEST = 3.0  # CPU seconds on the tiny input; tracing a slower program costs more than praise is worth

Lines = set[tuple[str, int]]


@CASE_HANDLED.examines
def examine_branches(subject: Subject) -> Iterator[Finding]:
    if subject.language != "python" or not subject.tiny.produced or subject.tiny.run.cpu > _SLOWEST:
        return
    probes = subject.derived(probing)
    failed = {probed.topic for probed in probes if probed.outcome != "passed"}
    # Skipping a blank last line is nothing rare.
    unasked = [p for p in probes if not p.probe.asked and p.topic not in failed and not p.probe.case.other_ending]
    if not unasked or not (ordinary := _executed(subject, subject.tiny.case)):
        return
    branches = _branches(subject) - ordinary
    if not branches:
        return
    for probed in unasked:
        own = branches & _executed(subject, probed.probe.case)
        for other in probes:
            if own and other.topic != probed.topic:
                own -= _executed(subject, other.probe.case)
        if own:
            yield subject.finding(
                CASE_HANDLED.id,
                Place(*min(own), "이런 입력에서 실행되는 분기다"),
                title=f"명세에 없는 경우인 ‘{probed.probe.title}’도 따로 처리한다",
                severity="strength",
                detail=f"다른 종류의 경계 입력에서는 실행되지 않는 분기이고, 이 입력은 통과한다. {probed.probe.story}",
            )
            return


def _executed(subject: Subject, case: Case) -> Lines:
    run = subject.lab.run_small(Experiment(case, instruments=("trail",)), patience(subject, subject.tiny.run))
    lines = run.readings.get("trail", {}).get("lines", {})
    return {(path, line) for path, numbers in lines.items() for line in numbers}


def _branches(subject: Subject) -> Lines:
    """Return the first line of each branch of an `if` and of each exception handler.

    A branch that only leaves a loop is the loop's ordinary end, and handles no input of its own.
    """
    firsts = set()
    for module in filter(None, map(subject.project.module, subject.sources)):
        for node in ast.walk(module.tree):
            if isinstance(node, (ast.If, ast.ExceptHandler)) and not isinstance(node.body[0], ast.Break):
                firsts.add((module.path, node.body[0].lineno))
            if isinstance(node, ast.If) and node.orelse and not isinstance(node.orelse[0], ast.If):
                firsts.add((module.path, node.orelse[0].lineno))
    return firsts


def observe_fractional_eps(subject: Subject) -> Iterator[Result]:
    """The run side of integer-eps: a radius of 0.5 proves the suspicion or withdraws it."""
    probed = next((probed for probed in subject.derived(probing) if probed.probe.case.id == FRACTIONAL_EPS), None)
    if probed is None or probed.outcome == "not-checked":
        return
    suspicions = [finding for finding in subject.found("integer-eps") if finding.path in subject.sources]
    if probed.outcome == "passed":
        yield from (Withdrawal(finding.id, "Eps가 0.5인 입력에서 맞는 결과를 냈다.") for finding in suspicions)
        return
    run = probed.trial.run
    place = run.failure_place or Place(subject.entry)
    title, here = "소수점이 있는 Eps를 처리하지 못한다", Place(place.path, place.line)
    unsuspected = subject.finding("integer-eps", here, key="eps", title=title, severity="minor", scope="extra")
    if subject.language != "python":
        unsuspected = replace(unsuspected, remedy="반경을 `double` 형으로 읽고 계산한다.")
    said = run.error_text or run.ending
    outcome = f"결과가 틀린다. {probed.trial.verdict.summary}" if run.ok else f"실패한다: {quote(said)}."
    if not any(re.fullmatch(r"\d*\.\d+", word) for case in subject.cases.values() for word in case.args):
        outcome += " 과목 데이터의 Eps는 모두 정수여서 드러나지 않는다."
    yield replace(
        next((finding for finding in suspicions if finding.path == place.path), next(iter(suspicions), unsuspected)),
        basis="proven",
        observed=(subject.observation_id("probe", FRACTIONAL_EPS),),
        detail=f"{quote(run.command)} 명령은 {outcome}",
        evidence=(run.evidence("Eps가 0.5인 실행"),),
    )
