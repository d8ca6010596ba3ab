"""An output file that is appended to and never emptied."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.calls import CallGraph, Function
from rules.source.files import Access, accesses, string_parts
from rules.source.module import Module
from rules.source.origins import option_at, origins
from rules.source.project import Project
from rules.source.report import Insert, NodeFinding, Replace
from rules.source.syntax import last_name, literal, word_set, words
from rules.source.unread import is_placeholder
from rules.source.walks import grouped

RULE = Rule(
    id="append-output",
    name="이어 쓰는 출력",
    why="같은 명령은 몇 번을 실행해도 같은 파일을 만들어야 한다. 이어 쓰기만 하면 결과가 이전 실행에 따라 달라진다.",
    remedy="출력 파일은 처음에 한 번 `'w'` 모드로 열고 그 파일 객체에 모두 쓴다.",
    theme="variation",
    minutes=3,
    verification="leftover-output",
    mends=True,
    firing=(
        """
        import sys

        with open(sys.argv[1], "a") as output:
            output.write("done")
        """,
        """
        import sys

        target = sys.argv[1]
        for number in range(3):
            with open(target, "a") as output:
                output.write(str(number))
        """,
    ),
    silent=(
        """
        import sys

        open(sys.argv[1], "w").close()
        with open(sys.argv[1], "a") as output:
            output.write("done")
        """,
        """
        with open("train.log", "a") as journal:
            journal.write("started")
        """,
    ),
)


_CLEARING = ("remove", "unlink", "truncate", "rmtree", "write_text")
_JOURNALS = word_set("log logs logfile history debug trace journal experiment experiments runs trials")


def _identity(project: Project, module: Module, path: ast.AST) -> tuple[set[object], set[str]]:
    """The options and literals from which a path is made, and the words in its names."""
    roots: set[object] = set()
    spelling: set[str] = set()
    for owner, value in origins(project, module, path, string_parts):
        text = value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else ""
        spelling.update(words(text or last_name(value)))
        if option := option_at(project, owner, value):
            roots.add((option.position, option.flags))
        elif "." in text.strip("./") and not isinstance(owner.parent(value), ast.Subscript):
            roots.add(text)
    return roots, spelling


def _emptied(project: Project, module: Module) -> Iterator[ast.AST]:
    """The paths that a module writes afresh, and the calls that remove or cut a file."""
    yield from (access.path for access in accesses(project, module) if access.mode in "wx?")
    for read in (read for name in _CLEARING for read in module.attribute_reads.get(name, ())):
        if read.attr != "remove" or project.qualified(module, read) == "os.remove":
            yield module.parent(read) or read


def _appends(project: Project, module: Module) -> list[Access]:
    """Where a file of unknown name is emptied, it may be any of them."""
    named = {a: _identity(project, module, a.path) for a in accesses(project, module) if a.mode == "a"}
    outputs = {access: roots for access, (roots, spelling) in named.items() if roots and not spelling & _JOURNALS}
    if not outputs:
        return []
    program = project.program(module)
    emptied = [_identity(project, other, path)[0] for other in program for path in _emptied(project, other)]
    every: set[object] = set().union(*emptied)
    return [access for access, roots in outputs.items() if not roots & every] if all(emptied) else []


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for path, (first, *others) in grouped(_appends(project, module), lambda one: module.source(one.path)).items():
        yield NodeFinding(
            first.call,
            key=path,
            title="출력 파일을 비우지 않고 이어 써서, 다시 실행하면 결과가 겹친다",
            severity="minor",
            note="이어 쓰기 모드",
            detail=f"{quote(path, 60)} 파일을 이어 쓰기로만 열고, 비우거나 지우는 곳이 없다. "
            "두 번째 실행부터는 이전 결과 뒤에 새 결과가 붙는다.",
            related=[module.place(other.call, "여기서도 이어 쓴다") for other in others],
            edits=_emptying(project, module, first, is_alone=not others),
            risk="실행 기록을 일부러 쌓는 파일이면 다음 실행에서 그 기록이 모두 지워진다.",
        )


def _runs_once(project: Project, module: Module, node: ast.AST, hops: int = 0) -> bool:
    function = module.function_of(node)
    if module.loops(node) or hops > 4:
        return False
    if function is None:
        return True
    sites = project.derived(CallGraph).callers(Function(module, function))
    return len(sites) == 1 and _runs_once(project, sites[0].module, sites[0].call, hops + 1)


def _emptying(project: Project, module: Module, access: Access, *, is_alone: bool) -> list[Replace | Insert]:
    """A file that is opened once is opened for writing; any other is emptied where its name is first known."""
    if access.mode_node and is_alone and _runs_once(project, module, access.call):
        return [Replace(access.mode_node, repr(str(literal(access.mode_node)).replace("a", "w")))]
    variable = module.variable(access.path)
    named = [binding for binding in variable.bindings if not is_placeholder(binding.value)] if variable else []
    if [binding.kind for binding in named] != ["assign"] or not _runs_once(project, module, named[0].node):
        return []
    code = f"open({last_name(access.path)}, 'w').close()"
    return [Insert(after, code) for after in module.following(module.statement(named[0].node), 1)]
