"""Source that no Python can run. Python 2 is recognised by the model and is not an error."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_graded, is_tooling
from rules.source.source import Unreadable

RULE = Rule(
    id="syntax-error",
    name="문법 오류",
    why="문법 오류가 하나만 있어도 그 파일은 한 줄도 실행되지 않고, 다른 검사도 할 수 없다.",
    remedy="표시된 줄과 바로 윗줄의 괄호, 콜론, 들여쓰기를 확인한다.",
    theme="correctness",
    minutes=5,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        def mean(values)
            return sum(values) / len(values)
        """,
        """
        import sys

        if len(sys.argv) < 2:
            return
        """,
    ),
    silent=(
        """
        try:
            print "rules:", 3
        except IOError, error:
            print error
        """,
        """
        row = {"name": "a"}
        print(f"{row["name"]}")
        """,
        """
        type Row = list[str]

        def first[T](items: list[T]) -> T:
            try:
                return items[0]
            except IndexError, KeyError:
                print(t"nothing in {items}")
        """,
    ),
)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for path in filter(project.in_focus, project.sources):
        if module := project.module(path):
            yield from (_refused(project, path, cell) for cell in module.broken_cells)
            if module.kind == "python":
                yield from _misplaced(project, module)
        elif (problem := project.problem(path)) and problem.line is not None:
            yield _refused(project, path, problem)


def _refused(project: Project, path: str, problem: Unreadable) -> Finding:
    code = "".join(problem.code.split("\n")[(problem.line or 1) - 1 : problem.line])
    guessed = not project.entries and not is_tooling(path)
    graded = problem.cell is None and (guessed or is_graded(project, path))
    return RULE.finding(
        Place(path, problem.line, "파서가 여기서 멈춘다", problem.cell),
        key=code.strip(),
        title=f"문법 오류로 이 {'셀' if problem.cell else '파일'}을 실행할 수 없다",
        severity="critical" if graded else "minor",
        scope="required" if graded else "hygiene",
        detail=f"Python 3으로도 Python 2로도 읽을 수 없다: {quote(problem.reason)}",
    )


def _misplaced(project: Project, module: Module) -> Iterator[Finding]:
    """What the parser lets through and the compiler refuses."""
    jumps: list[ast.stmt] = [*module.nodes(ast.Break), *module.nodes(ast.Continue)]
    outside = [(node, "반복문") for node in jumps if not _in_loop(module, node)]
    outside += [(node, "함수") for node in module.nodes(ast.Return) if module.scope_of(node).kind != "function"]
    for node, home in outside:
        word = type(node).__name__.lower()
        yield NodeFinding(
            node,
            key=f"{module.label(node)}:{word}",
            title=f"{home} 밖의 `{word}` 때문에 이 파일을 실행할 수 없다",
            severity="critical",
            note=f"{home} 안이 아니다",
            detail="첫 줄을 실행하기도 전에 `SyntaxError`가 난다.",
        ).weighed(RULE.id, project, module)


def _in_loop(module: Module, node: ast.stmt) -> bool:
    return bool(module.loops(node)) or any(isinstance(outer, ast.AsyncFor) for outer in module.ancestors(node))
