"""General small changes to statements: one too many, a missing jump, or one in the wrong place."""

import ast
from collections.abc import Iterator

from rules.repair.catalogue.code import Code, is_blank, joined
from rules.repair.catalogue.held import SIZED
from rules.repair.catalogue.reading import SIMPLE
from rules.repair.catalogue.values import stored_in
from rules.repair.edits import Edit, Kind
from rules.source.syntax import called

SURPLUS = Kind("{old} 문장은 실행되면 안 된다.", 0.3, removes_code=True)
SURPLUS_BLOCK = Kind(SURPLUS.reason, 0.15, removes_code=True)
JUMP = Kind("{old} 자리에는 {new} 문장이 와야 한다.", 0.45)
NO_JUMP = Kind("여기에 {new} 문장이 빠져 있다.", 0.22)
TOO_DEEP = Kind("{old} 문장은 이 블록 안이 아니라 블록이 끝난 뒤에 실행되어야 한다.", 0.38)
TOO_SHALLOW = Kind("{old} 문장은 바로 앞 블록 안에서 실행되어야 한다.", 0.3)
NOT_RESET = Kind("{old} 문장이 반복문 밖에 있어서, 앞 차례의 값이 다음 차례로 넘어간다.", 0.45, named=True)
ALWAYS_RESET = Kind("{old} 문장이 반복문 안에 있어서, 모아 둔 값이 차례마다 지워진다.", 0.45, named=True)
LEFT_OUTSIDE = Kind("이 문장이 반복문 밖에 있어서, 마지막 차례의 값만 처리한다.", 0.9, named=True)
ORDER = Kind("이 문장과 다음 문장의 순서가 바뀌어 있다.", 0.2)
UNCONDITIONAL = Kind("이 분기의 문장은 조건과 상관없이 언제나 실행되어야 한다.", 0.18, removes_code=True)
NEVER = Kind("이 조건의 분기는 실행되면 안 된다.", 0.15, removes_code=True)
EARLY_RETURN = Kind("반복문의 첫 차례에서 바로 돌아가 버려서 나머지 항목을 보지 않는다.", 0.8, named=True)
NO_RETURN = Kind("함수가 끝까지 가면 아무 값도 돌려주지 않는다.", 0.6, named=True)
REPEATED = Kind("이 문장은 조건이 맞는 동안 되풀이해야 하는데 한 번만 실행된다.", 0.2)
ONLY_ONCE = Kind("이 문장은 한 번만 실행되어야 하는데 되풀이된다.", 0.2)
EXCLUSIVE = Kind("이 조건은 앞의 조건이 맞지 않을 때만 따져야 한다.", 0.2)

_COMPOUND = (ast.For, ast.While, ast.If)


def deletions(code: Code) -> Iterator[Edit]:
    for block in code.blocks:
        for index, statement in enumerate(block):
            if not isinstance(statement, (*SIMPLE, *_COMPOUND)) or code.is_docstring(statement):
                continue
            is_last = statement is block[-1] and isinstance(code.module.parent(statement), ast.FunctionDef)
            if is_last and isinstance(statement, ast.Return):
                continue  # its callers would only go without the function's result
            kind = SURPLUS if isinstance(statement, SIMPLE) else SURPLUS_BLOCK
            yield from code.restate(kind, [statement], "" if len(block) > 1 else "pass")
            for count in (2, 3):
                run = block[index : index + count]
                if len(block) > len(run) == count and all(isinstance(each, (*SIMPLE, ast.If)) for each in run):
                    yield from code.restate(kind.times(0.8 / count), run, "")


def jumps(code: Code) -> Iterator[Edit]:
    for jump in code.nodes(ast.Break, ast.Continue):
        yield from code.replace(JUMP, jump, "continue" if isinstance(jump, ast.Break) else "break")
    for branch in code.nodes(ast.If):
        if code.module.loops(branch) and not isinstance(branch.body[-1], (ast.Break, ast.Continue, ast.Return)):
            yield from code.append(NO_JUMP, branch.body[-1], "break")
            yield from code.append(NO_JUMP.times(0.7), branch.body[-1], "continue")
        if code.is_elif(branch):
            yield from code.retype(UNCONDITIONAL, branch, code.text(branch).removeprefix("el"))
        elif not branch.orelse:
            yield from code.restate(UNCONDITIONAL, [branch], code.block_text(branch.body))
        elif not code.is_elif(branch.orelse[0]):
            yield from code.restate(NEVER, [branch], code.block_text(branch.orelse))
            without_else = code.under(f"if {code.text(branch.test)}", code.block_text(branch.body))
            shared = f"{code.block_text(branch.orelse)}\n{without_else}"
            yield from code.restate(UNCONDITIONAL, [branch], shared, branch.orelse[0].lineno - 1)


def keywords(code: Code) -> Iterator[Edit]:
    """One of `if`, `elif` and `while` stands for another."""
    for block in code.blocks:
        for before, statement in zip([None, *block], block, strict=False):
            if isinstance(statement, ast.While):
                yield from code.retype(ONLY_ONCE, statement, code.text(statement).replace("while", "if", 1))
            if isinstance(statement, ast.If) and not statement.orelse:
                yield from code.retype(REPEATED, statement, code.text(statement).replace("if", "while", 1))
            if isinstance(statement, ast.If) and isinstance(before, ast.If) and not before.orelse:
                yield from code.retype(EXCLUSIVE, statement, f"el{code.text(statement)}")


def moves(code: Code) -> Iterator[Edit]:
    for block in code.blocks:
        for statement, following in zip(block, [*block[1:], None], strict=True):
            if isinstance(statement, _COMPOUND):
                yield from _out_of(code, statement)
            if following is not None and not isinstance(following, (ast.FunctionDef, ast.ClassDef)):
                yield from _past(code, statement, following)
        yield from _resets(code, block)
        yield from _left_outside(code, block)


def _out_of(code: Code, compound: ast.For | ast.While | ast.If) -> Iterator[Edit]:
    inner = compound.orelse or compound.body
    if len(inner) > 1:
        yield from _moved(code, TOO_DEEP, inner[-1], code.append(TOO_DEEP, compound, code.block_text(inner[-1:])))
    last = inner[-1]
    if isinstance(compound, ast.If) or not isinstance(last, ast.If):
        return
    while last.orelse and isinstance(last.orelse[0], ast.If) and code.is_elif(last.orelse[0]):
        last = last.orelse[0]
    if len(last.orelse) == 1 and isinstance(last.orelse[0], ast.Return):
        passing = code.replace(EARLY_RETURN, last.orelse[0], "continue")
        yield joined([*passing, *code.append(EARLY_RETURN, compound, code.text(last.orelse[0]))])


def _past(code: Code, statement: ast.stmt, following: ast.stmt) -> Iterator[Edit]:
    if isinstance(statement, _COMPOUND) and isinstance(following, (*SIMPLE, ast.If)):
        inside = code.append(TOO_SHALLOW, (statement.orelse or statement.body)[-1], code.block_text([following]))
        yield from _moved(code, TOO_SHALLOW, following, inside)
    if isinstance(statement, (*SIMPLE, ast.If)) and not isinstance(following, ast.Return):
        yield from _moved(code, ORDER, statement, code.append(ORDER, following, code.block_text([statement])))


def _left_outside(code: Code, block: list[ast.stmt]) -> Iterator[Edit]:
    """The statements after a loop use a value that the loop only stores, and so see only that of its last turn."""
    for index, loop in enumerate(block):
        if not isinstance(loop, ast.For) or loop.orelse or not code.starts_line(loop.body[0]):
            continue
        unused = stored_in(loop) - _read_in(loop)
        users = []
        for later in block[index + 1 :]:
            if unused.isdisjoint(_read_in(later)):
                break
            users.append(later)
        if users:
            yield code.deepen(LEFT_OUTSIDE, users, code.indent(loop.body[0]).removeprefix(code.indent(loop)))


def _read_in(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _resets(code: Code, block: list[ast.stmt]) -> Iterator[Edit]:
    """A variable starts afresh once, where it should at every turn of a loop, or the reverse."""
    owner = code.module.parent(block[0])
    for index, statement in enumerate(block):
        if not (isinstance(statement, ast.Assign) and is_blank(statement.value)):
            continue
        text = code.text(statement)
        if isinstance(owner, (ast.For, ast.While)) and len(block) > 1:
            yield from _moved(code, ALWAYS_RESET, statement, code.insert(ALWAYS_RESET, owner, text))
        loop = next((later for later in block[index:] if isinstance(later, (ast.For, ast.While))), None)
        if loop and code.text(statement.targets[0]) in code.text(loop):
            yield from _moved(code, NOT_RESET, statement, code.insert(NOT_RESET, loop.body[0], text))


def _moved(code: Code, kind: Kind, statement: ast.stmt, arrivals: Iterator[Edit]) -> Iterator[Edit]:
    for arrival in arrivals:
        for removal in code.restate(kind, [statement], ""):
            (gap,), (new,) = removal.splices, arrival.splices
            if gap.start <= new.start < gap.end:  # it only changes its depth
                line = new.text.removeprefix("\n") + "\n"
                yield Edit(removal.path, (gap._replace(text=line),), kind, removal.lines, removal.old)
            else:
                yield Edit(removal.path, joined([removal, arrival]).splices, kind, removal.lines, removal.old)


def returns(code: Code) -> Iterator[Edit]:
    for function in code.nodes(ast.FunctionDef):
        last = function.body[-1]
        sized = [given.arg for given in function.args.args if code.types_of(given.arg, last) & SIZED]
        sizes = [f"len({name})" for name in sized[:2]]
        if isinstance(last, ast.Return) or function.name == "__init__" or _is_procedure(code, function):
            continue
        inside = [node.id for node in ast.walk(function) if isinstance(node, ast.Name) and type(node.ctx) is ast.Store]
        for value in dict.fromkeys((*sizes, *inside[:3], *sized, "0", "True", "False")):
            yield from code.append(NO_RETURN, last, f"return {value}")
        if isinstance(last, ast.Expr):
            yield from code.replace(NO_RETURN, last, f"return {code.text(last)}")
    for statement in code.nodes(ast.Expr):
        owner = code.module.function_of(statement)
        if owner and called(statement.value) == owner.name:
            yield from code.replace(NO_RETURN, statement, f"return {code.text(statement)}")


def _is_procedure(code: Code, function: ast.FunctionDef) -> bool:
    """Say whether the module calls a function, and never uses its value."""
    calls = code.calls(function.name)
    return bool(calls) and all(isinstance(code.module.parent(call), ast.Expr) for call in calls)


EDITS = (deletions, jumps, keywords, moves, returns)
