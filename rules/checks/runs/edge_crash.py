"""A small valid input makes the program crash or hang."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reference_impls.common.text import quote
from rules.diagnosis.counterexample import counterexample_of
from rules.experiments.probing import Probed, cited_in, edge_finding, failures
from rules.finding import Finding, Place
from rules.lab import LIMITS_EXCEEDED, Experiment, Run
from rules.rule import Rule, Stage
from rules.source.options import Option, program_options
from rules.subject import Subject

RULE = Rule(
    id="edge-crash",
    name="입력이나 옵션을 바꾸면 나는 오류",
    why="과목 데이터에는 우연히 없었을 뿐, 형식에 맞는 입력이다. 다른 데이터를 넣으면 결과를 얻지 못한다.",
    remedy="실린 입력으로 오류를 재현하고, 오류가 난 줄의 값이 어디서 왔는지 따라간다.",
    theme="edges",
    minutes=10,
    stage=Stage.PROBES,
    kind="probe",
    symptom="failing",
)


_ENDINGS = {"timed-out": "끝나지 않는다", **LIMITS_EXCEEDED}
_OUTPUT_PLACE = re.compile(r"(out(put)?|result|save)s?_?(dir(ectory)?|folder|path)?", re.I)
_NEW_FOLDER = "new_folder"


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    for group in failures(subject, "crashed"):
        yield _finding(subject, group)
    typed = set(subject.tiny.run.command.split())
    if not subject.tiny.produced:
        return
    for option in program_options(subject.project, subject.entry):
        if option.flags and not option.switch and typed.isdisjoint(option.flags):
            yield from _missing_folder(subject, option)


def _finding(subject: Subject, group: Sequence[Probed]) -> Finding:
    trial = group[0].trial
    run, failure = trial.run, trial.run.failure
    if run.ending == "timed-out":
        usual = subject.tiny.run.cpu
        account = (
            f"비슷한 크기의 평범한 입력은 {usual:.1f}초에 끝나는데, 이 입력은 {run.cpu:.0f}초를 쓰고도 끝나지 않았다."
        )
    else:
        last = next(reversed((run.stderr or run.stdout).strip().splitlines()), "")
        said = f"{failure.kind}: {failure.message}".strip(": ") if failure else last
        account = f"{quote(run.command)} 명령이 실패한다" + (f": {quote(said)}." if said else ".")
    if not cited_in(subject, group):  # a program can put its input into an error's name
        return edge_finding(subject, RULE.id, group, _ENDINGS.get(run.ending, "오류로 끝난다"), account)
    ending = _ENDINGS.get(run.ending) or f"{quote(failure.kind) + ' ' if failure else ''}오류로 끝난다"
    shown = counterexample_of(subject, trial, group[0].probe.title)
    return _located(replace(edge_finding(subject, RULE.id, group, ending, account), counterexample=shown), run)


def _located(finding: Finding, run: Run) -> Finding:
    if not run.failure or not (place := run.failure.place):
        return finding
    callers = dict.fromkeys((frame.path, frame.line) for frame in run.failure.frames[-3:-1] if frame != place)
    return replace(
        finding,
        id="",
        path=place.path,
        line=place.line,
        note=f"여기서 {quote(run.failure.kind)} 오류가 난다",
        related=tuple(Place(path, line, "여기서 호출한다") for path, line in callers),
    )


def _missing_folder(subject: Subject, option: Option) -> Iterator[Finding]:
    """An option that names where results go, given a folder that is not there yet."""
    if not _OUTPUT_PLACE.fullmatch(option.dest) or option.choices or option.type not in (None, "str", "Path"):
        return
    run = subject.lab.run(Experiment(subject.tiny.case, options=(option.name, _NEW_FOLDER)))
    if run.ending == "crashed" and run.failure and _NEW_FOLDER in run.failure.message and not run.outputs:
        finding = subject.finding(
            RULE.id,
            key=f"folder {option.name}",
            title=f"{quote(option.name)} 옵션에 아직 없는 폴더를 주면 결과를 쓰지 못하고 끝난다",
            severity="minor",
            scope="extra",
            detail=f"폴더를 만들지 않고 그 안에 파일을 쓰려다 실패한다: {quote(run.failure.message)}.",
            remedy="계산을 시작하기 전에 `os.makedirs(폴더, exist_ok=True)`로 폴더를 만든다.",
            evidence=(run.evidence("없는 폴더를 준 실행"),),
        )
        yield _located(finding, run)
