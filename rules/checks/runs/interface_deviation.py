"""The program ran only after the call was adapted."""

import ast
import posixpath
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.experiments.probing import Probed, probing
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Adaptation, Subject

RULE = Rule(
    id="interface-deviation",
    name="명세와 다른 실행 방법",
    why="명세의 명령으로 결과가 나오지 않으면, 쓰는 사람이 소스를 읽고 실행 방법을 알아내야 한다.",
    remedy="입력은 받은 경로에서 그대로 읽고, 결과는 명세가 정한 곳에 쓴다.",
    theme="portability",
    minutes=5,
    stage=Stage.CASES,
    kind="form",
)


_HEADLINES = {
    "author-folder": "작성한 컴퓨터에만 있는 폴더에서 파일을 읽고 쓴다",
    "arguments": "인자를 명세와 다른 꼴로 받는다",
    "stdin": "인자를 명령행이 아니라 표준 입력에서 읽는다",
    "input-folder": "입력을 코드에 고정된 폴더에서만 찾는다",
    "input-name": "입력 파일 이름이 코드에 고정돼 있다",
    "output-folder": "출력 폴더가 미리 있어야만 실행된다",
    "output-name": "결과를 명세와 다른 경로에 쓴다",
    "output-fixed": "결과 파일 이름이 코드에 고정돼 있다",
    "stdout": "결과를 파일이 아니라 화면에 쓴다",
    "prompts": "입력 안내 문구가 결과에 섞여 나온다",
    "debug-prints": "함수 안의 출력이 결과에 섞여 나온다",
}
_REMEDIES = {
    "arguments": "명령행 인자를 명세의 꼴과 순서대로 받는다.",
    "stdin": "명령행 인자를 명세의 꼴과 순서대로 받는다.",
    "prompts": "안내 문구를 지우거나 표준 오류로 출력한다. 표준 출력에는 결과만 쓴다.",
    "debug-prints": "확인용 출력은 지우거나 표준 오류로 보낸다.",
}


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    deviations = [adaptation for adaptation in subject.adaptations if adaptation.deviates]
    renamed = next((probed for probed in subject.derived(probing) if probed.fixed_name), None)
    if renamed:
        deviations.append(_fixed_name(subject, renamed))
    places = [place for adaptation in deviations for place in adaptation.places]
    if not deviations or not (subject.working or places):
        return
    fixed_paths = []
    if any(adaptation.kind.startswith(("input", "output", "author")) for adaptation in deviations):
        fixed_paths = [found for found in subject.found("hardcoded-path") if found.path in subject.sources]
    places += [Place(found.path, found.line, "경로가 고정된 곳") for found in fixed_paths if found.path]
    primary, *related = places or [Place(subject.entry)]
    evidence = [(subject.working or subject.required)[0].run.evidence("호출을 맞춘 실행")]
    if renamed:
        evidence.append(subject.lab.run(renamed.trial.run.experiment).evidence(renamed.probe.title))
    finding = subject.finding(
        RULE.id,
        primary,
        title=_HEADLINES[deviations[0].kind],
        severity="minor",
        remedy=" ".join(dict.fromkeys(_REMEDIES.get(each.kind, RULE.remedy) for each in deviations)),
        detail=" ".join(["제출한 파일은 그대로 두고 실행 방법을 맞춰서 채점했다.", *(a.text for a in deviations)]),
        related=tuple(related),
        evidence=tuple(evidence),
    )
    yield finding
    # The run has shown what the fixed path costs, and that is less than reading the code suggested.
    yield from (replace(fixed, cause=finding.id, severity="minor") for fixed in fixed_paths)


def _fixed_name(subject: Subject, probed: Probed) -> Adaptation:
    """The result's name does not follow the arguments. Only a probe shows that, if the name suits the course's case."""
    name, asked = probed.fixed_name, min(probed.trial.run.outputs)
    text = f"{quote(probed.trial.run.command)} 명령의 결과도 {quote(asked)} 대신 {quote(name)} 파일에 쓴다."
    places = (
        module.place(node, "결과 파일 이름이 고정된 곳")
        for module in subject.project.closure(subject.entry)
        for node in module.nodes(ast.Constant)
        if isinstance(node.value, str) and posixpath.basename(node.value) == posixpath.basename(name)
    )
    return Adaptation("output-fixed", text, places=tuple(places))
