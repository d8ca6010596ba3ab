"""A name that is read and never defined. The model picks the files worth asking pyflakes about."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reference_impls.common.text import quote
from rules.finding import Finding, Skip
from rules.patches.edit import Replace
from rules.patches.rewriting import rewrite
from rules.rule import Rule
from rules.source.flow import expects_failure
from rules.source.module import Module
from rules.source.names import BUILTINS
from rules.source.project import Project
from rules.source.report import finding
from rules.source.scopes import Scope, position
from rules.source.spelling import is_restyled, is_slip
from rules.source.usage import Usage

if TYPE_CHECKING:
    from reference_impls.common.task import Files


RULE = Rule(
    id="undefined-name",
    name="정의되지 않은 이름",
    why="그 줄이 실행되는 순간 `NameError`로 끝난다. 드물게 지나가는 분기에 있으면 평소의 실행에서는 드러나지 않는다.",
    remedy="철자를 확인하고, 빠진 `import`나 대입을 넣는다.",
    theme="correctness",
    minutes=3,
    explains=("run-failure", "edge-crash", "option-crash"),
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
    ),
)


_PYTHON2 = frozenset(
    """StandardError apply basestring buffer cmp coerce execfile file intern long raw_input reduce reload unichr unicode
    xrange""".split()  # noqa: SIM905
)
# The first are added by `site` and so depend on how the auditor was started; the others by IPython.
_GIVEN = frozenset(("exit", "quit", "help", "display", "get_ipython", "In", "Out"))
_MOST_SUGGESTIONS = 30
_DEFINING_MAGIC = r"(?m)^\s*%+(run|load|pylab|store|cython|capture)\b"


def _suspects(project: Project, module: Module) -> list[ast.Name]:
    """Names without a binding, and in a script those that top-level code reads before the first one."""
    unbound = [
        name
        for name in module.unbound
        if name.id not in BUILTINS and name.id not in _GIVEN and not name.id.startswith("__")
    ]
    early = [
        read
        for variable in (module.scope.variables.values() if module.kind == "python" else ())
        for read in variable.reads[:1]
        if module.scope_of(read) is module.scope
        and position(read) < position(variable.bindings[0].node)
        and not module.loops(read)
    ]
    names = [name for name in (*unbound, *early) if not _is_python2(module, name) and _is_evaluated(module, name)]
    opaque = module.kind == "cython" or module.broken_cells or any(name.id == "exec" for name in module.unbound)
    if not names or opaque or re.search(_DEFINING_MAGIC, module.text):
        return []
    usage, starred = project.derived(Usage), _starred(project, module)
    if starred is None or any(usage.is_reflected(other, other.scope, "") for other in starred):
        return []
    return [name for name in names if not any(name.id in other.scope.variables for other in starred[1:])]


def _is_python2(module: Module, name: ast.Name) -> bool:
    """A builtin of Python 2, or the variable that its list comprehensions leave behind, in a file that may be that."""
    if name.id in _PYTHON2:
        return not module.python3
    return module.python2 and any(name.id in s.variables for s in module.scopes if isinstance(s.node, ast.ListComp))


def _is_evaluated(module: Module, name: ast.Name) -> bool:
    """Annotations often are not, and a name alone under `try` is a test of whether it exists."""
    child: ast.AST = name
    for outer in module.ancestors(name):
        if child in (getattr(outer, "annotation", None), getattr(outer, "returns", None)):
            return False
        child = outer
    return not (isinstance(module.parent(name), ast.Expr) and expects_failure(module, name))


def _starred(project: Project, module: Module) -> list[Module] | None:
    """The module and those whose names it takes with `*`, or None if one of them cannot be seen."""
    modules = [module]
    for importer in modules:
        for other in map(project.names.module_of, project.names.stars(importer)):
            if other is None:
                return None
            modules += [other] if other not in modules else []
    return modules


def _undefined(project: Project, module: Module) -> dict[str, list[ast.Name]]:
    """The reads of each undefined name. pyflakes recurses, so this may raise `RecursionError`."""
    found: dict[str, list[ast.Name]] = defaultdict(list)
    if suspects := _suspects(project, module):
        from pyflakes import checker, messages

        said = checker.Checker(module.tree, module.path, withDoctest=False).messages
        kinds = (messages.UndefinedName, messages.ImportStarUsage)
        places = {(message.lineno, message.col) for message in said if isinstance(message, kinds)}
        for name in sorted(suspects, key=position):
            if position(name) in places:
                found[name.id].append(name)
    return found


def _meant(module: Module, name: ast.Name) -> str | None:
    """The one visible name of which this is a slip."""
    visible: set[str] = set()
    scope: Scope | None = module.scope_of(name)
    while scope:
        visible.update(scope.variables if scope.kind != "class" else ())
        scope = scope.parent
    alike = [other for other in visible if is_slip(name.id, other) or is_restyled(name.id, other)]
    return alike[0] if len(alike) == 1 and not module.variable(name) else None


@RULE.checks
def check(project: Project) -> Iterator[Finding | Skip]:
    for module in project.checked:
        try:
            undefined = _undefined(project, module)
        except RecursionError:
            yield Skip(
                f"{quote(module.path)} 파일의 정의되지 않은 이름 검사", "코드가 너무 깊이 중첩되어 분석할 수 없다."
            )
            continue
        for name, (first, *others) in undefined.items():
            meant = _meant(module, first) if len(undefined) <= _MOST_SUGGESTIONS else None
            yield finding(
                project,
                module,
                first,
                rule=RULE.id,
                key=name,
                title=f"정의되지 않은 이름을 읽는다: {quote(name)}",
                severity="major",
                note="여기서 `NameError`가 난다",
                detail="값을 넣기 전에 읽는다."
                if module.variable(first)
                else "이 이름을 대입하거나 가져오는 곳이 없다.",
                remedy=f"철자가 거의 같은 {quote(meant)} 이름으로 고친다." if meant else "",
                related=[module.place(other, "여기서도 읽는다") for other in others[:5]],
            )


@RULE.fixes
def fix(project: Project, found: Finding) -> Files:
    module = project.module(found.path or "")
    if module is None:
        return {}
    names = _undefined(project, module).get(found.key, [])
    edits = [Replace(name, meant) for name in names if (meant := _meant(module, name))]
    return rewrite(project, module, *edits) if edits and len(edits) == len(names) else {}
