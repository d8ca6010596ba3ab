"""Source that no Python can run. Python 2 is recognised by the model and is not an error."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.compiling import compile_error, encoding_error
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.roles import is_graded, is_tooling
from rules.source.scopes import position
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
        "print(1, 2, sep=',', sep=';')",
        {"main.py": "print('안녕')".encode("cp949")},
    ),
    silent=(
        {"main.py": "# coding: cp949\nprint('안녕')".encode("cp949")},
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

_REMEDIES: dict[type, str] = {
    ast.Global: "`global` 선언을 함수의 첫 줄로 옮긴다. 매개변수와 이름이 같으면 한쪽을 바꾼다.",
    ast.Nonlocal: "`nonlocal` 선언은 함수의 첫 줄에 두고, 바깥 함수의 변수에만 쓴다. 전역 변수에는 `global`을 쓴다.",
    ast.ImportFrom: "이 `import` 문을 파일의 맨 위로 옮긴다.",
    ast.Call: "두 번 넘긴 키워드 인자 가운데 하나를 지운다.",
}


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for path in filter(project.in_focus, project.sources):
        if module := project.module(path):
            yield from (_refused(project, path, cell) for cell in module.broken_cells)
            if module.kind != "cython":
                yield from _misplaced(project, module)
                yield from _uncompilable(project, module)
            if module.kind == "python":
                yield from _misencoded(project, module)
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
            title=f"{home} 밖의 `{word}` 때문에 이 {_unit(module)}을 실행할 수 없다",
            severity="critical",
            note=f"{home} 안이 아니다",
            detail="첫 줄을 실행하기도 전에 `SyntaxError`가 난다.",
            remedy=f"이 줄이 {home} 안에 들어가도록 들여쓰기를 맞추거나, 줄을 지운다.",
        ).weighed(RULE.id, project, module)


def _in_loop(module: Module, node: ast.stmt) -> bool:
    return bool(module.loops(node)) or any(isinstance(outer, ast.AsyncFor) for outer in module.ancestors(node))


def _unit(module: Module) -> str:
    return "셀" if module.kind == "notebook" else "파일"


def _uncompilable(project: Project, module: Module) -> Iterator[Finding]:
    """The compiler is slow, so it is asked only if the module has a kind of statement that it may refuse."""
    if module.python2:
        return
    doubted: list[ast.stmt | ast.expr] = [
        *module.nodes(ast.Nonlocal, ast.AsyncFor, ast.AsyncWith),
        *module.nodes(ast.Await),
        *(node for node in module.nodes(ast.Global) if _is_named_earlier(module, node)),
        *(node for node in module.nodes(ast.ImportFrom) if _is_out_of_place(module, node)),
        *(call for call in module.nodes(ast.Call) if call.keywords[1:] and _repeats_keyword(call)),
    ]
    if not doubted or module.newest_syntax or not (error := compile_error(module)):
        return
    for node in [node for node in doubted if node.lineno <= (error.lineno or 0) <= (node.end_lineno or 0)][:1]:
        yield NodeFinding(
            node,
            key=f"{module.label(node)}:{type(node).__name__}",
            title=f"컴파일할 수 없는 코드가 있어 이 {_unit(module)}을 실행할 수 없다",
            severity="critical",
            note="여기서 `SyntaxError`가 난다",
            detail=f"Python 3의 설명: {quote(error.msg)}",
            remedy=_REMEDIES.get(type(node), "이 문장은 `async def` 함수 안에서만 쓴다."),
        ).weighed(RULE.id, project, module)


def _is_named_earlier(module: Module, declaration: ast.Global) -> bool:
    scope = module.scope_of(declaration)
    variables = filter(None, map(scope.lookup, declaration.names))
    nodes = (node for v in variables for node in (*v.reads, *(binding.node for binding in v.bindings)))
    return any(module.scope_of(node) is scope and position(node) < position(declaration) for node in nodes)


def _is_out_of_place(module: Module, statement: ast.ImportFrom) -> bool:
    if statement.module == "__future__":
        return module.kind == "python" and statement not in module.tree.body[: 1 + bool(ast.get_docstring(module.tree))]
    return statement.names[0].name == "*" and module.scope_of(statement) is not module.scope


def _repeats_keyword(call: ast.Call) -> bool:
    names = [keyword.arg for keyword in call.keywords if keyword.arg]
    return len(set(names)) < len(names)


def _misencoded(project: Project, module: Module) -> Iterator[Finding]:
    """The auditor reads a file as an editor shows it, and Python does not."""
    if module.python2 or not (problem := encoding_error(project.files[module.path])):
        return
    line, can_be_imported = problem
    effect = "`import`할 때는 넘어가기도 하지만, 직접 실행하면" if can_be_imported else "실행하면 첫 줄도 돌기 전에"
    yield RULE.finding(
        Place(module.path, line, "UTF-8로 읽을 수 없는 줄"),
        key="encoding",
        title="파일이 UTF-8로 저장되어 있지 않아 Python이 읽지 못한다",
        severity="minor",
        basis="suspected" if can_be_imported else "read",
        detail="Python은 소스를 UTF-8로 읽는데, 이 파일은 다른 인코딩으로 저장되어 있다. "
        f"{effect} `SyntaxError`가 난다.",
        remedy="편집기에서 파일을 UTF-8로 다시 저장한다.",
    )
