"""A loop is meant to gather or to search, and only its last turn counts."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.scopes import position
from rules.source.syntax import inside, literal, root_of, words

RULE = Rule(
    id="last-turn-only",
    name="마지막 차례만 남는 반복",
    why="반복할 때마다 값을 덮어쓰거나 반복이 끝난 뒤에 반복 변수를 읽으면, "
    "오류 없이 마지막 원소 하나로 계산한 답이 나온다.",
    remedy="누적할 값은 반복 밖에서 한 번만 초기화하고, 원소마다 할 일은 반복 안에 둔다.",
    theme="correctness",
    minutes=2,
    mends=True,
    firing=(
        """
        def total_loss(batches):
            total = 0
            for batch in batches:
                total =+ sum(batch)
            return total
        """,
        """
        def total_loss(batches):
            for batch in batches:
                total = 0
                total += sum(batch)
            return total
        """,
        """
        def tally(rows, counts):
            for row in rows:
                label = row[-1]
            counts[label] += 1
        """,
        """
        def replace_smallest(sizes, new):
            smallest, least = -1, new
            for index in range(len(sizes)):
                if sizes[index] < least:
                    smallest = index
                    least = sizes[index]
            if smallest != -1:
                sizes[index] = new
        """,
    ),
    silent=(
        """
        def totals(batches):
            for batch in batches:
                total = 0
                total += sum(batch)
                print(total)
        """,
        """
        def final_label(rows):
            for row in rows:
                label = row[-1]
            return label
        """,
    ),
)


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    yield from _mistyped_updates(module)
    yield from _resets(module)
    for loop in module.nodes(ast.For):
        yield from _counted_outside(module, loop)
        yield from _winner_ignored(module, loop)


def _finding(module: Module, node: ast.AST, name: str, detail: str, remedy: str = "") -> NodeFinding:
    return NodeFinding(
        node,
        key=f"{module.label(node)}:{name}",
        title=f"{quote(name)} 값에 반복의 마지막 차례만 반영된다",
        severity="major",
        note="마지막 차례의 값만 남는다",
        detail=detail,
        remedy=remedy,
    )


def _mistyped_updates(module: Module) -> Iterator[NodeFinding]:
    """`total =+ x`, and `total =- x` where it is spaced like an operator."""
    if "=+" not in module.text and "=- " not in module.text:
        return
    for statement in module.nodes(ast.Assign):
        line, value = module.lines[statement.lineno - 1].encode(), statement.value
        written = line[max(value.col_offset - 1, 0) : value.col_offset + 2].decode(errors="replace")
        is_plus = written.startswith("=+") and (written == "=+ " or literal(value) is None)
        if value.lineno == statement.lineno and (is_plus or written == "=- ") and module.loops(statement):
            variable = module.variable(target := statement.targets[0])
            start = variable.bindings[0] if variable else None
            if written == "=- " and (not start or start.node is target or literal(start.value) is None):
                continue  # it has no starting number, so it may be meant to be negative
            detail = f"`={written[1]}` 표기는 누적이 아니라 부호를 붙인 값의 대입이어서 이전 값을 덮어쓴다."
            yield _finding(module, statement, module.source(target), detail, f"`{written[1]}=` 연산자로 고친다.")


def _resets(module: Module) -> Iterator[NodeFinding]:
    """`total = 0` and then at once `total += x`, on every turn, for a total that is read only afterwards."""
    for statement in module.nodes(ast.Assign):
        if not isinstance(statement.value, ast.Constant) or statement.value.value != 0:
            continue
        target, after, loops = statement.targets[0], module.following(statement, 2), module.loops(statement)
        if not (loops and after and isinstance(after[0], ast.AugAssign)):
            continue
        holder = module.variable(root_of(target))
        if holder is None or module.source(after[0].target) != module.source(target):
            continue
        outside = [loop for loop in loops if not any(module.contains(loop, b.node) for b in holder.bindings)]
        if isinstance(target, ast.Subscript):
            repeats = len(outside) > 1 and _ignores_loop(module, target, outside[1])
        else:
            repeats = isinstance(target, ast.Name)
        later = [read for read in holder.reads if module.statement(read) not in (statement, after[0])]
        updates = [b for b in holder.bindings if b.kind == "augment"]
        if repeats and later and len(updates) <= 1 and not any(module.contains(loops[-1], read) for read in later):
            detail = "더하기 직전에 매번 0으로 되돌리므로 앞에서 더한 값이 사라진다."
            yield _finding(module, statement, module.source(target), detail)


def _ignores_loop(module: Module, cell: ast.Subscript, loop: ast.AST) -> bool:
    """Whether the cell's keys all come from one loop inside `loop`, so that each of its turns visits them again."""
    keys = [module.variable(name) for name in inside(cell, ast.Name) if name is not root_of(cell)]
    inner = module.loops(cell)[0]
    own = [key for key in keys if key and any(module.statement(b.node) is inner for b in key.bindings)]
    return inner is not loop and len(own) == len(keys) == 1


def _counted_outside(module: Module, loop: ast.For) -> Iterator[NodeFinding]:
    """The loop only picks a part of each item, and the counting stands after it."""
    picks = loop.body[0]
    if len(loop.body) > 1 or not isinstance(picks, ast.Assign) or not isinstance(picks.value, ast.Subscript):
        return
    variable = module.variable(picks.targets[0])
    if variable is None or "last" in words(variable.name):
        return
    for statement in module.following(loop, 3):
        if isinstance(statement, ast.AugAssign) and any(module.contains(statement, read) for read in variable.reads):
            detail = "반복은 값을 꺼내기만 하고, 그 값을 세는 문장은 반복이 끝난 뒤에 한 번만 실행된다."
            yield _finding(module, statement, variable.name, detail, "이 문장을 들여 써서 반복 안에 넣는다.")


def _winner_ignored(module: Module, loop: ast.For) -> Iterator[NodeFinding]:
    """The loop records the best position, and the code after it takes the loop's own variable instead."""
    index = module.variable(loop.target)
    if index is None:
        return
    users = [module.parent(read) for read in index.reads if loop.lineno < read.lineno <= (loop.end_lineno or 0)]
    records = [user for user in users if isinstance(user, ast.Assign) and isinstance(module.parent(user), ast.If)]
    winner = next(filter(None, (module.variable(record.targets[0]) for record in records)), None)
    is_only_compared = winner and all(isinstance(module.parent(read), ast.Compare) for read in winner.reads)
    if not winner or not is_only_compared or inside(loop, ast.Break):
        return
    for read in index.reads:
        after = read.lineno > (loop.end_lineno or 0) and isinstance(module.parent(read), ast.Subscript)
        earlier = [binding.node for binding in index.bindings if position(binding.node) < position(read)]
        if after and earlier[-1:] == [loop.target] and module.frame_of(read) is index.scope:
            detail = f"반복에서 찾은 위치는 {quote(winner.name)} 변수에 있는데, 끝까지 돈 반복 변수를 대신 쓴다."
            found = _finding(module, read, index.name, detail, f"{quote(winner.name)} 변수를 쓴다.")
            risk = "마지막 위치를 일부러 쓰는 코드라면 결과가 달라진다."
            yield replace(found, edits=[Replace(read, winner.name)], risk=risk)
            return
