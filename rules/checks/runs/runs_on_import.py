"""A module that the staff's code imports also tries itself out while it is imported."""

import ast
from collections.abc import Iterator

from rules.experiments.staff_code import noted
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Subject

RULE = Rule(
    id="runs-on-import",
    name="불러올 때 실행되는 시험 코드",
    why="모듈의 최상위 코드는 다른 프로그램이 그 모듈을 불러올 때도 실행되어, 그 프로그램의 입력과 출력에 끼어든다.",
    remedy='직접 실행할 때만 필요한 코드를 `if __name__ == "__main__":` 아래로 옮긴다.',
    theme="portability",
    minutes=2,
    stage=Stage.CASES,
    kind="form",
)


@RULE.observes
def observe(subject: Subject) -> Iterator[Finding]:
    runs = [trial.run for trial in subject.graded]
    printing = [_first_call(subject, place) for place in noted(runs, "prints", subject.entry)]
    running = list(noted(runs, "runs", subject.entry))
    if running or printing:
        yield subject.finding(
            RULE.id,
            (running or printing)[0],
            title="불러오기만 해도 " + ("프로그램처럼 실행된다" if running else "시험 삼아 쓴 출력이 나온다"),
            severity="minor",
            detail="불러오는 동안의 출력과 입력 요구는 빼고, 정의한 함수와 클래스만으로 채점했다.",
        )


def _first_call(subject: Subject, place: Place) -> Place:
    """Return the first `print` that importing the file runs, or else the file."""
    module = subject.project.module(place.path)
    for statement in module.tree.body if module else ():
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "print":
            return Place(place.path, statement.lineno)
    return place
