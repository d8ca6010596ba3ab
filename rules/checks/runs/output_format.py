"""The output can be read, but is not in the form that the handout asks for."""

import ast
from collections.abc import Iterator

from rules.experiments.symptom import case_evidence, flaw_tables
from rules.finding import Finding, Place
from rules.lab import Experiment
from rules.rule import Rule, Stage
from rules.source.module import Module
from rules.source.syntax import last_name
from rules.subject import Subject

RULE = Rule(
    id="output-format",
    name="명세와 다른 출력",
    why="결과 파일은 다른 프로그램이 읽는다. 형식이 어긋나면 내용이 맞아도 틀린 것으로 처리될 수 있다.",
    remedy="결과 파일을 명세의 설명과 예시에 맞춘다. 겹치거나 남는 줄이 있다면 그 줄을 만든 계산부터 살핀다.",
    theme="results",
    minutes=5,
    stage=Stage.CASES,
    kind="form",
)

_WRITERS = ("write", "writelines", "writerow", "writerows", "to_csv", "savetxt")


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    flaws = {
        flaw.kind: (trial, flaw) for trial in subject.graded if trial.produced for flaw in trial.verdict.format_flaws
    }
    if flaws:
        trial, first = next(iter(flaws.values()))
        yield subject.finding(
            RULE.id,
            writing_line(subject, is_header=first.kind == "header"),
            title=f"출력이 명세와 다르다. {first.text.rstrip('.')}",
            severity="minor",
            detail="결과가 맞는지는 이 차이를 빼고 판정했다.",
            tables=flaw_tables((each.case.id, flaw) for each, flaw in flaws.values()),
            evidence=case_evidence([trial]),
        )


def writing_line(subject: Subject, is_header: bool = False) -> Place | None:
    """Return the line that writes the rows or the header, if one function does all the writing."""
    if subject.language != "python":
        return None
    run = subject.lab.run_small(Experiment(subject.tiny.case, instruments=("coverage",)), subject.small_limit)
    lines = run.covered
    writes = [
        (module, call)
        for module in subject.project.closure(subject.entry)
        for call in module.nodes(ast.Call)
        if (module.path, call.lineno) in lines and _writes_a_file(module, call)
    ]
    if len({(module.path, module.label(call)) for module, call in writes}) != 1:
        return None
    writes.sort(key=lambda write: write[1].lineno)
    module, call = writes[0] if is_header else max(writes, key=lambda w: len(w[0].loops(w[1])))
    return module.place(call, "여기서 결과를 쓴다")


def _writes_a_file(module: Module, call: ast.Call) -> bool:
    if last_name(call.func) == "print":
        return any(word.arg == "file" and "sys.std" not in module.source(word.value) for word in call.keywords)
    return last_name(call.func) in _WRITERS and "sys.std" not in module.source(call.func)
