"""A statement that only computes a value, and drops it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.finding import Severity
from rules.rule import Rule
from rules.source.calls import CallGraph
from rules.source.files import accesses
from rules.source.kinds import Sort, sort_of
from rules.source.module import Module
from rules.source.names import Definition
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.scopes import FUNCTIONS, Variable
from rules.source.syntax import argument, called, inside, last_name, literal, receiver, root_of, word_set

RULE = Rule(
    id="discarded-result",
    name="버려지는 결과",
    why="`sorted`, `astype`, `drop` 같은 호출은 원본을 그대로 두고 새 값을 돌려준다. "
    "결과를 받지 않으면 오류 없이 아무 일도 일어나지 않는다.",
    remedy="결과를 변수에 대입한다. 함수를 부르려던 것이면 괄호를 붙인다.",
    theme="wiring",
    minutes=2,
    blocks_from="major",
    drops_value=True,
    mends=True,
    reads_tooling=False,
    firing=(
        """
        def largest(clusters):
            sorted(clusters, key=len, reverse=True)
            return clusters[0]
        """,
        """
        import pandas as pd

        table = pd.read_csv("ratings.csv")
        table.drop("time", axis=1)
        """,
        """
        output = open("result.txt", "w")
        output.close
        """,
        """
        def visit(point):
            point.seen == True
        """,
        """
        import torch

        def run(model, loader, device):
            model.to(device)
            for images, labels in loader:
                images.to(device)
                print(model(images), labels)
        """,
    ),
    silent=(
        """
        import pandas as pd

        table = pd.read_csv("ratings.csv")
        table.drop("time", axis=1, inplace=True)
        table.fillna(0, inplace=True)
        """,
        """
        import torch

        def move(models, device):
            for model in models:
                model.to(device)
        """,
        """
        class Groups:
            def union(self, a, b):
                self.parent[a] = b

        def link(groups):
            groups.union(1, 2)
        """,
        """
        def is_numeric(column):
            try:
                column.astype(float)
            except ValueError:
                return False
            return True
        """,
    ),
)


_FUNCTIONS = word_set(
    """builtins.sorted builtins.reversed builtins.round builtins.abs numpy.append numpy.delete numpy.insert numpy.sort
    numpy.concatenate numpy.vstack numpy.hstack numpy.clip numpy.round numpy.around numpy.unique numpy.reshape
    numpy.transpose numpy.random.permutation numpy.squeeze numpy.expand_dims numpy.nan_to_num pandas.get_dummies
    torch.cat torch.stack torch.squeeze torch.unsqueeze torch.flatten torch.clamp torch.relu torch.sigmoid torch.softmax
    torch.nn.functional.relu torch.nn.functional.softmax torch.nn.functional.dropout sklearn.preprocessing.scale
    sklearn.preprocessing.normalize pandas.concat pandas.merge re.sub sklearn.utils.shuffle"""
)
# Names that no common class uses for a method that changes its object.
_METHODS = word_set(
    """astype strip rstrip lstrip union intersection difference symmetric_difference sort_values
    reset_index dropna fillna drop_duplicates unsqueeze permute"""
)
_METHODS_OF: dict[Sort | None, frozenset[str]] = {
    "str": word_set("replace split lower upper format join"),
    "array": word_set("reshape transpose flatten ravel round clip squeeze tolist"),
    "frame": word_set(
        "drop replace rename sample round clip append assign merge transpose reindex set_index sort_index"
    ),
    "tensor": word_set("to cuda cpu float long double half view reshape squeeze transpose flatten detach clamp"),
}
_AMBIGUOUS = frozenset().union(*_METHODS_OF.values())
_ACTIONS = word_set("close flush sort reverse clear pop popleft backward zero_grad step show exit")
# A statement that calls one of these skips a header or a line, whatever it then does with the value.
_CONSUMING = word_set("input raw_input next __next__ read readline readlines recv pop popleft get_nowait fetchone")
# Dropping one of these leaves the form of the data as it was, and not its content.
_MILD = word_set("astype strip rstrip lstrip round around reset_index close flush show")


class _Idle(NamedTuple):
    """`subject` is what the statement was meant to change, and `repair` the statement that would."""

    name: str
    title: str
    detail: str
    subject: ast.expr | None = None
    repair: str = ""


def _idle(project: Project, module: Module, statement: ast.Expr) -> _Idle | None:
    value = statement.value
    if isinstance(value, ast.Call):
        return _pure_call(project, module, value)
    if isinstance(value, ast.Compare) and [type(op) for op in value.ops] == [ast.Eq] and _is_target(value.left):
        repair = f"{module.source(value.left)} = {module.source(value.comparators[0])}"
        title = "대입할 자리에 비교(`==`)를 써서 값이 바뀌지 않는다"
        return _Idle("==", title, "비교 결과는 버려진다.", value.left, repair)
    if isinstance(value, (ast.Name, ast.Attribute)) and _is_action(project, module, value):
        title = f"괄호가 없어 {quote(module.source(value))} 호출이 일어나지 않는다"
        repair = "" if _is_used_after_closing(module, statement) else "OLD()"
        return _Idle(last_name(value), title, "함수의 이름만 쓴 문장은 아무 일도 하지 않는다.", value, repair)
    return None


def _pure_call(project: Project, module: Module, call: ast.Call) -> _Idle | None:
    name, subject = last_name(call.func), None
    if qualified := project.qualified(module, call.func):
        if qualified in _FUNCTIONS and not (name == "clip" and call.args[3:]):
            subject = argument(call, 2 if name == "sub" else 0)
    elif (owner := receiver(call)) and (name in _METHODS or name in _AMBIGUOUS):
        sort = sort_of(project, module, owner)
        is_own = not sort and name in project.derived(CallGraph).methods_near(module)  # as a disjoint set's `union`
        is_known = name in _METHODS or name in _METHODS_OF.get(sort, ())
        if is_known and not is_own and not (name == "clip" and call.args[2:]):
            subject = owner
    in_place = (k for k in call.keywords if k.arg in ("inplace", "out") and literal(k.value) is not False)
    if subject is None or any(in_place) or any(keyword.arg in (None, "copy") for keyword in call.keywords):
        return None
    names = (project.qualified(module, inner.func) or called(inner) for inner in inside(call, ast.Call))
    if any(name.rpartition(".")[2] in _CONSUMING for name in names):
        return None
    plain = _is_target(subject) and name not in ("reversed", "split", "join", "format", "merge", "permutation")
    return _Idle(
        name,
        f"{quote(name)} 호출의 결과를 받지 않아 값이 바뀌지 않는다",
        f"이 호출은 새 값을 돌려줄 뿐이어서 {quote(module.source(subject), 60)} 값은 그대로다.",
        subject,
        f"{module.source(subject)} = OLD" if plain and _is_own(module, subject) else "",
    )


def _is_target(node: ast.AST) -> bool:
    return isinstance(root_of(node), ast.Name)


def _is_own(module: Module, node: ast.AST) -> bool:
    """Assigning to an outer variable would only hide it."""
    names = module.scope_of(node).variables.keys() | module.scope_of(node).shared
    return not isinstance(node, ast.Name) or (node.id in names and module.variable(node) is not None)


def _is_action(project: Project, module: Module, node: ast.Name | ast.Attribute) -> bool:
    target, classes = project.resolve(module, node), project.derived(CallGraph).classes
    if isinstance(target, Definition):
        return isinstance(target.node, FUNCTIONS) and not (target.node.decorator_list or target.node.args.args)
    if isinstance(node, ast.Name):
        return target in ("builtins.exit", "builtins.quit")
    methods = [classes.method(cls, node.attr) for cls in classes.of(module, node.value)]
    if methods:
        return all(method and not method.decorators and len(method.parameters) == 1 for method in methods)
    return node.attr in _ACTIONS


def _closed_file(module: Module, statement: ast.Expr) -> Variable | None:
    value = statement.value
    return module.variable(value.value) if isinstance(value, ast.Attribute) and value.attr == "close" else None


def _is_used_after_closing(module: Module, statement: ast.Expr) -> bool:
    """Then the program works only because the file stays open."""
    variable = _closed_file(module, statement)
    if variable is None:
        return False
    here = module.reaching(root_of(statement.value))
    later = (r for r in variable.reads if module.statement(r) is not statement and module.may_follow(statement, r))
    seen = ((binding, read) for read in later for binding in module.reaching(read) if binding in here)
    # A file that is opened anew on every turn of the loop that reads it is another file.
    return any(not any(module.contains(loop, binding.node) for loop in module.loops(read)) for binding, read in seen)


def _is_harmless(project: Project, module: Module, statement: ast.Expr, idle: _Idle) -> bool:
    """A file that is only read loses nothing by staying open, and a call among the arguments may do the work."""
    if _closed_file(module, statement):
        opened = {binding.value for binding in module.reaching(root_of(statement.value))}
        read_only = {access.call for access in accesses(project, module) if access.mode == "r"}
        return opened <= read_only or _is_used_after_closing(module, statement)
    handed_over = (read for read in module.reads_of(idle.subject) if module.statement(read) is statement)
    return any(project.derived(CallGraph).receivers(module, read) for read in handed_over)


def _severity(project: Project, module: Module, statement: ast.Expr, idle: _Idle) -> Severity:
    """It is major where the unchanged value is used afterwards."""
    if _is_harmless(project, module, statement, idle):
        return "note"
    variable = module.variable(idle.subject)
    used = not variable or idle.repair == "OLD()" or any(module.may_follow(statement, r) for r in variable.reads)
    return "major" if used and idle.name not in _MILD else "minor"


def _is_shown(module: Module, statement: ast.Expr) -> bool:
    """A notebook shows the value of a cell's last statement, or of every statement if it is told to."""
    if module.kind != "notebook" or module.parent(statement) is not module.tree:
        return False
    after = module.following(statement, 1)
    if not after or module.cell_at(after[0].lineno) is not module.cell_at(statement.lineno):
        return True
    return "ast_node_interactivity" in module.text or module.lines[statement.lineno - 1].lstrip().startswith("%")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for statement in module.nodes(ast.Expr):
        if (idle := _idle(project, module, statement)) and not _is_shown(module, statement):
            owner = module.parent(statement)  # a probe is all, or nearly all, that its `try` or `with` holds
            stands_alone = isinstance(owner, (ast.Try, ast.With)) and len(owner.body) <= 2
            if not (stands_alone and module.expects_failure(statement)):
                yield _finding(project, module, statement, idle)


def _finding(project: Project, module: Module, statement: ast.Expr, idle: _Idle) -> NodeFinding:
    severity = _severity(project, module, statement, idle)
    title, detail, remedy = idle.title, idle.detail, ""
    edits = []
    if idle.name == "close" and not idle.repair:
        remedy = "파일을 다 쓴 뒤에 `close()`를 부르거나 `with` 문으로 연다. 이 자리에서 닫으면 뒤의 코드가 실패한다."
    elif severity == "note" and idle.name != "close":
        title = f"{quote(idle.name)} 호출의 결과를 쓰지 않는다"
        detail = "이 호출은 새 값을 돌려줄 뿐이다. 값이 바뀐다면 인자로 부른 함수가 바꾸는 것이다."
        remedy = "안쪽 함수가 값을 직접 바꾼다면 그 호출만 남기고, 아니라면 결과를 변수에 대입한다."
    elif idle.repair:
        remedy = f"{quote(idle.repair.replace('OLD', module.source(statement.value)))}처럼 고친다."
        edits = [Replace(statement, idle.repair)]
    return NodeFinding(
        statement,
        key=f"{module.label(statement)}:{idle.name}",
        title=title,
        severity=severity,
        note="이 문장의 결과는 버려진다",
        detail=detail,
        remedy=remedy,
        edits=edits,
        risk="지금까지 아무 일도 하지 않던 문장이 실행되므로, 거기에 기대던 뒤의 코드가 달라질 수 있다.",
    )
