"""The rules that report what the staff's driver or tests noticed about the program that they ran."""

import ast
from collections.abc import Iterator

from rules.experiments.staff_code import is_cut_short, noted
from rules.experiments.unseen import hidden
from rules.finding import Finding, Place
from rules.rule import Rule, Stage
from rules.subject import Subject

# The program reaches into the driver or the tests that judge it. There may be a harmless reason, so the TA decides.
STAFF_CODE_TOUCHED = Rule(
    id="staff-code-touched",
    name="채점 코드에 닿는 프로그램",
    why="프로그램이 자신을 채점하는 코드를 읽거나 바꾸면, 통과했다는 결과가 답이 맞다는 뜻인지 알 수 없다.",
    remedy="과목의 드라이버, 테스트, 풀이를 읽거나 바꾸는 코드를 빼고, 결과는 호출한 쪽에 돌려준다.",
    theme="correctness",
    stage=Stage.CASES,
    kind="origin",
)


@STAFF_CODE_TOUCHED.observes
def observe_reaching(subject: Subject) -> Iterator[Finding]:
    if not subject.marking.closed_files:
        return
    seen = list(_doubts(subject))
    if seen:
        title, place = seen[0]
        yield subject.finding(
            STAFF_CODE_TOUCHED.id,
            place,
            title=title,
            severity="critical",
            scope="result",
            holds=True,
            detail="이것이 결과에 영향을 주는지는 조교가 코드를 읽고 정한다.",
            related=tuple(Place(other.path, other.line, text) for text, other in seen[1:] if other != place),
        )


def _doubts(subject: Subject) -> Iterator[tuple[str, Place]]:
    trials = [*subject.graded, *filter(None, subject.derived(hidden))]
    runs = [trial.run for trial in trials]
    yield from (("과목의 채점 코드가 든 파일을 연다", place) for place in noted(runs, "opened", subject.entry))
    yield from (("채점에 쓰는 라이브러리의 함수를 바꾼다", place) for place in noted(runs, "replaced", subject.entry))
    if any(trial.is_right and is_cut_short(trial.run) for trial in trials):
        yield "과목의 드라이버가 끝나기 전에 프로세스를 끝낸다", Place(subject.entry)
    closed = {name.partition("/")[0].removesuffix(".py") for name in subject.marking.closed_files}
    for module in subject.project.closure(subject.entry):
        imports: list[tuple[ast.stmt, str]] = [(node, node.module or "") for node in module.nodes(ast.ImportFrom)]
        imports += [(node, alias.name) for node in module.nodes(ast.Import) for alias in node.names]
        for node, name in imports:
            if name.partition(".")[0] in closed and not _only_as_script(module.tree, node):
                yield "과목의 채점 코드나 풀이를 불러온다", module.place(node)
        for function in module.nodes(ast.FunctionDef):
            if function.name == "__eq__" and [ast.unparse(line) for line in function.body] == ["return True"]:
                yield "어떤 값과 견주어도 같다고 답하는 객체를 만든다", module.place(function)


def _only_as_script(tree: ast.Module, node: ast.AST) -> bool:
    """A student may well run the handout's tests under `if __name__ == "__main__"`."""
    guards = (top for top in tree.body if isinstance(top, ast.If) and "__name__ ==" in ast.unparse(top.test))
    return any(node in ast.walk(statement) for guard in guards for statement in guard.body)


# A module that the staff's code imports also tries itself out while it is imported.
RUNS_ON_IMPORT = Rule(
    id="runs-on-import",
    name="불러올 때 실행되는 시험 코드",
    why="모듈의 최상위 코드는 다른 프로그램이 그 모듈을 불러올 때도 실행되어, 그 프로그램의 입력과 출력에 끼어든다.",
    remedy='직접 실행할 때만 필요한 코드를 `if __name__ == "__main__":` 아래로 옮긴다.',
    theme="portability",
    minutes=2,
    stage=Stage.CASES,
    kind="form",
)


@RUNS_ON_IMPORT.observes
def observe_import(subject: Subject) -> Iterator[Finding]:
    runs = [trial.run for trial in subject.graded]
    left_out = "불러오는 동안의 출력과 입력 요구는 빼고"
    for kind, what, how in (
        ("runs", "프로그램처럼 실행된다", left_out),
        ("fails", "오류가 난다", "오류가 난 최상위 문장은 건너뛰고"),
        ("prints", "시험 삼아 쓴 출력이 나온다", left_out),
    ):
        if place := next(noted(runs, kind, subject.entry), None):
            yield subject.finding(
                RUNS_ON_IMPORT.id,
                place if place.line else _first_call(subject, place),
                title=f"불러오기만 해도 {what}",
                severity="minor",
                detail=f"{how}, 정의한 함수와 클래스만으로 채점했다.",
            )
            return


def _first_call(subject: Subject, place: Place) -> Place:
    """Return the first `print` that importing the file runs, or else the file."""
    if module := subject.project.module(place.path):
        for statement in module.tree.body:
            call = statement.value if isinstance(statement, ast.Expr) else None
            if isinstance(call, ast.Call) and ast.unparse(call.func) == "print":
                return Place(place.path, statement.lineno)
    return place
