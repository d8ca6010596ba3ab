"""A committed output holds impossible values, or is cut off."""

from collections.abc import Iterator

from rules.experiments.outputs.committed import committed_outputs
from rules.experiments.outputs.comparison import damage_of
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="damaged-output",
    name="손상된 결과 파일",
    why="있을 수 없는 값이 들었거나 중간에 끊긴 결과 파일은, 그 파일로 채점하거나 비교하는 사람에게 틀린 점수를 준다.",
    remedy="제출할 코드로 결과 파일을 다시 만들고, 커밋하기 전에 한 번 열어 본다.",
    theme="results",
    minutes=5,
    stage=Stage.CLAIMS,
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    for output in subject.derived(committed_outputs):
        if not (flaws := damage_of(subject, output)):
            continue
        path = output.paths.get(flaws[0].file or "", output.path)
        commits = subject.history.touching([path]) if subject.history.complete else ()
        sound = [trial for trial in subject.working if trial.case in output.cases]
        detail = [flaw.text for flaw in flaws]
        detail += ["지금의 프로그램은 같은 입력에서 이런 결과를 내지 않는다."] if sound else []
        yield subject.finding(
            RULE.id,
            Place(path, flaws[0].line),
            title="커밋된 결과 파일이 손상돼 있다",
            # Under the course's own name it passes for the result that was handed in.
            severity="major" if sound and path.rpartition("/")[2] in output.paths else "minor",
            basis="read",
            scope="extra",
            detail=" ".join(detail),
            evidence=tuple(trial.run.evidence("지금의 결과") for trial in sound[:1]),
            commit=commits[-1].id if commits else None,
        )
