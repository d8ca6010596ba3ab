"""A name that is read and never defined. The model picks the files worth asking pyflakes about."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from reference_impls.common.text import quote
from rules.finding import Skip
from rules.rule import Rule
from rules.source.module import Module
from rules.source.names import BUILTINS
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace, Said
from rules.source.scopes import Scope, Variable, position
from rules.source.spelling import is_plain_slip, is_restyled, is_slip
from rules.source.syntax import last_name, word_set
from rules.source.walks import grouped

RULE = Rule(
    id="undefined-name",
    name="정의되지 않은 이름",
    why="그 줄이 실행되는 순간 `NameError`로 끝난다. 드물게 지나가는 분기에 있으면 평소의 실행에서는 드러나지 않는다.",
    remedy="철자를 확인하고, 빠진 `import`나 대입을 넣는다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash", "option-crash", "stale-notebook"),
    mends=True,
    firing=(
        """
        def mean(values):
            return sum(valeus) / len(values)
        """,
        """
        print(total)
        total = 3
        """,
        {"tools.py": "def load():\n    return []\n", "main.py": "from tools import *\nsave(load())\n"},
    ),
    silent=(
        """
        for index in xrange(3):
            print index
        """,
        """
        from math import *

        print(sqrt(2))
        """,
        """
        def start():
            global rows
            rows = []

        def size():
            return len(rows)
        """,
        """
        def forward(weights, x):
            # TODO: your code here
            return out

        print(forward([[X1, X2]], [X3]))
        """,
    ),
)


_PYTHON2 = word_set(
    """StandardError apply basestring buffer cmp coerce execfile file intern long raw_input reduce reload unichr unicode
    xrange"""
)
_GIVEN_BY_IPYTHON = ("display", "get_ipython", "In", "Out")
_NOTEBOOK_HISTORY = r"_{1,3}|_i{1,3}|_i?\d+|_[iod]h|_exit_code"
_KINDS = ("UndefinedName", "ImportStarUsage")
_MOST_SUGGESTIONS = 30
_LEAST_FOR_MISSING_CELLS = 3


def _suspects(project: Project, module: Module) -> list[ast.Name]:
    """Names without a binding, and those that top-level code reads before the first one."""
    unbound = [name for name in module.unbound if not name.id.startswith("__")]
    reads = (_early_read(module, variable) for variable in module.scope.variables.values())
    early = [read for read in reads if read and not module.loops(read)]
    names = [name for name in (*unbound, *early) if not _is_given(module, name) and _is_evaluated(module, name)]
    if not names or module.kind == "cython" or any(name.id == "exec" for name in module.unbound):
        return []
    starred = _starred(project, module)
    if starred is None or any(other.is_reflected(other.scope, "") for other in starred):
        return []
    names = [name for name in names if not any(name.id in other.scope.variables for other in starred[1:])]
    from rules.source.skeleton import is_blank_name, is_unwritten

    spellings = {name.id for name in names}
    blanks = {spelling for spelling in spellings if is_blank_name(spelling, spellings, module)}
    return [name for name in names if name.id not in blanks and not is_unwritten(module, name)]


def _early_read(module: Module, variable: Variable) -> ast.Name | None:
    """The first top-level read, if it comes before every binding. `total = total + 1` reads first."""
    read = next((read for read in variable.reads if module.scope_of(read) is module.scope), None)
    first = variable.bindings[0].node
    if read is None or isinstance(module.parent(first), ast.NamedExpr):
        return None
    statement = module.statement(read)
    same_assignment = isinstance(statement, ast.Assign) and statement is module.statement(first)
    return read if position(read) < position(first) or same_assignment else None


def _is_given(module: Module, name: ast.Name) -> bool:
    if name.id in BUILTINS or name.id in _GIVEN_BY_IPYTHON or name.id in module.type_parameters:
        return True
    if module.kind == "notebook":
        from rules.source.notebook import names_given_by_magics

        if re.fullmatch(_NOTEBOOK_HISTORY, name.id) or name.id in names_given_by_magics(module.text):
            return True
        if any(name.id in re.findall(r"\w+", cell.code) for cell in module.broken_cells):
            return True
    return _is_python2(module, name)


def _is_python2(module: Module, name: ast.Name) -> bool:
    """A builtin of Python 2, or the variable that its list comprehensions leave behind, in a file that may be that."""
    if name.id in _PYTHON2:
        return not module.python3
    return module.python2 and any(name.id in s.variables for s in module.scopes if isinstance(s.node, ast.ListComp))


def _is_evaluated(module: Module, name: ast.Name) -> bool:
    """Annotations often are not, and a name alone under `try` is a test of whether it exists."""
    for child, outer in pairwise((name, *module.ancestors(name))):
        if child in (getattr(outer, "annotation", None), getattr(outer, "returns", None)):
            return False
    return not (isinstance(module.parent(name), ast.Expr) and module.expects_failure(name))


def _starred(project: Project, module: Module) -> list[Module] | None:
    """The module and those whose names it takes with `*`, or None if one of them cannot be seen."""
    modules = [module]
    for importer in modules:
        for other in map(project.names.module_of, project.names.stars(importer)):
            if other is None:
                return None
            if other not in modules:
                modules.append(other)
    return modules


def _undefined(project: Project, module: Module) -> dict[str, list[ast.Name]]:
    """The reads of each undefined name."""
    if not (suspects := _suspects(project, module)):
        return {}
    from rules.source.flakes import flakes

    places = {flake.position for flake in flakes(module) if flake.kind in _KINDS}
    return grouped((name for name in sorted(suspects, key=position) if position(name) in places), last_name)


def _meant(module: Module, name: ast.Name) -> str | None:
    """The one visible name of which this is a slip."""
    visible: set[str] = set()
    scope: Scope | None = module.scope_of(name)
    while scope:
        if scope.kind != "class":
            visible.update(scope.variables)
        scope = scope.parent
    alike = [other for other in visible if is_slip(name.id, other) or is_restyled(name.id, other)]
    return alike[0] if len(alike) == 1 and not module.variable(name) else None


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[Said]:
    undefined = _undefined(project, module)
    if undefined and module.kind == "notebook":
        yield from _beyond_magic(module, undefined)
        if len(undefined) >= _LEAST_FOR_MISSING_CELLS:
            yield _missing_cells(module, undefined)
            return
    for name, reads in undefined.items():
        meant = [_meant(module, read) if len(undefined) <= _MOST_SUGGESTIONS else None for read in reads]
        edits = [Replace(read, other) for read, other in zip(reads, meant, strict=True) if other]
        # The line cannot run as it stands. But a handler may count on that, and another style may be another name.
        is_safe = all(is_plain_slip(name, edit.code) for edit in edits) and not any(map(module.expects_failure, reads))
        variable = module.variable(reads[0])
        yield NodeFinding(
            reads[0],
            key=name,
            title=f"정의되지 않은 이름을 읽는다: {quote(name)}",
            severity="major",
            note="여기서 `NameError`가 난다",
            detail=_detail(module, reads[0]),
            remedy=f"철자가 거의 같은 {quote(meant[0])} 이름으로 고친다." if meant[0] else "",
            related=[
                *([module.place(variable.bindings[0].node, "여기서 처음 정의한다")] if variable else []),
                *(module.place(other, "여기서도 읽는다") for other in reads[1:6]),
            ],
            edits=edits if all(meant) else [],
            risk="" if is_safe else "철자만 비슷한 다른 변수라면, 오류가 가려진 채 틀린 값으로 실행된다.",
        )


def _missing_cells(module: Module, undefined: dict[str, list[ast.Name]]) -> NodeFinding:
    """Many undefined names in a notebook have one cause: the cells that defined them were deleted or moved."""
    first, *others = (reads[0] for reads in undefined.values())
    return NodeFinding(
        first,
        key="<cells>",
        title=f"정의되지 않은 이름 {len(undefined)}개를 읽는다: {quote(', '.join(undefined), 80)}",
        severity="major",
        note="여기서 `NameError`가 난다",
        detail="이 이름들을 정의하는 셀이 없거나 읽는 셀보다 아래에 있어, 노트북을 위에서부터 실행할 수 없다.",
        remedy="빠진 `import`와 정의를 위쪽 셀에 넣고, 커널을 다시 시작해 처음부터 실행해 본다.",
        related=[module.place(read, _detail(module, read)) for read in others[:10]],
    )


def _beyond_magic(module: Module, undefined: dict[str, list[ast.Name]]) -> Iterator[Skip]:
    """Take out the names that a magic such as `%run` may have defined, and say that they were not checked."""

    from rules.source.notebook import open_magics

    magic, line = next(open_magics(module.text), ("", 0))
    if not magic:
        return
    unknown = [name for name, (read, *_) in undefined.items() if read.lineno > line or module.function_of(read)]
    for name in unknown:
        del undefined[name]
    if unknown:
        yield Skip(
            f"{quote(module.path)} 파일의 정의되지 않은 이름 검사",
            f"셀 {module.cell_at(line).number}의 {quote(magic)} 명령이 어떤 이름을 정의하는지 알 수 없어, "
            f"정의가 보이지 않는 이름 {len(unknown)}개({quote(', '.join(unknown), 60)})는 판단하지 않았다.",
        )


def _detail(module: Module, name: ast.Name) -> str:
    if not (variable := module.variable(name)):
        return "이 이름을 대입하거나 가져오는 곳이 없다."
    cell = module.place(variable.bindings[0].node).cell
    if cell == module.place(name).cell:
        return "값을 넣기 전에 읽는다."
    return f"이 이름은 아래의 셀 {cell}에서 처음 정의한다. 노트북을 위에서부터 실행하면 여기서 멈춘다."
