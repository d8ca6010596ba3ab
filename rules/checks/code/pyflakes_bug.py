"""What pyflakes knows to be a bug. It is asked only about files in which a quick look finds a candidate."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.finding import Severity
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.scopes import parameters, position
from rules.source.syntax import called, last_name, literal, receiver

RULE = Rule(
    id="pyflakes-bug",
    name="pyflakes가 찾은 버그",
    why="문법에는 맞지만 뜻대로 동작할 수 없는 코드다. 그 줄이 실행되면 오류가 나거나, 오류 없이 틀린 답을 낸다.",
    remedy="표시된 식을 설명에 따라 고친다.",
    theme="correctness",
    minutes=2,
    explains=("run-failure", "edge-crash", "option-crash"),
    firing=(
        """
        def count_noise(labels):
            return sum(1 for label in labels if label is 1000)
        """,
        'print("%d of %d" % (3,))',
        'print("{} of {}".format(3))',
        'assert (1 + 1 == 3, "arithmetic")',
        'settings = {"rate": 0.1, "rate": 0.01}',
    ),
    silent=(
        """
        import os

        def describe(label, count):
            return "%s: %d%%" % (label, count) if label is not None else "{0} {0}".format(count)
        """,
    ),
)


class _Bug(NamedTuple):
    severity: Severity
    title: str
    remedy: str


_FORMAT = _Bug("major", "서식 문자열과 값이 맞지 않아 오류가 난다", "자리 표시와 넘기는 값의 개수와 이름을 맞춘다.")
_DROPPED = _Bug("minor", "서식 문자열에 자리가 없어 넘긴 값이 빠진다", "값마다 `{}` 자리를 둔다.")
_REFUSED = _Bug("critical", "컴파일할 수 없는 코드가 있어 이 파일을 실행할 수 없다", "")
_BUGS = {
    "IsLiteral": _Bug(
        "major", "값을 `==` 대신 `is`로 비교해, 같은 값도 다르다고 나올 수 있다", "`==`나 `!=`로 비교한다."
    ),
    "IfTuple": _Bug("major", "조건이 튜플이어서 언제나 참이다", "쉼표 대신 `and`나 `or`를 쓴다."),
    "AssertTuple": _Bug("minor", "`assert`의 조건이 튜플이어서 실패하지 않는다", "조건과 메시지를 묶은 괄호를 지운다."),
    "MultiValueRepeatedKeyLiteral": _Bug(
        "minor", "딕셔너리에 같은 키가 두 번 있어 앞의 값이 버려진다", "키를 하나만 남긴다."
    ),
    "RaiseNotImplemented": _Bug("note", "`NotImplemented`는 예외가 아니다", "`NotImplementedError`를 일으킨다."),
    "StringDotFormatExtraPositionalArguments": _DROPPED,
    "StringDotFormatMissingArgument": _FORMAT,
    "StringDotFormatMixingAutomatic": _FORMAT,
    "StringDotFormatInvalidFormat": _FORMAT,
    "PercentFormatInvalidFormat": _FORMAT,
    "PercentFormatMixedPositionalAndNamed": _FORMAT,
    "PercentFormatUnsupportedFormatCharacter": _FORMAT,
    "PercentFormatPositionalCountMismatch": _FORMAT,
    "PercentFormatMissingArgument": _FORMAT,
    "PercentFormatExpectedMapping": _FORMAT,
    "PercentFormatExpectedSequence": _FORMAT,
    "DuplicateArgument": _REFUSED,
    "DefaultExceptNotLast": _REFUSED,
    "TwoStarredExpressions": _REFUSED,
    "YieldOutsideFunction": _REFUSED,
}


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    candidates = {position(node): node for node in _candidates(module)}
    if not candidates or module.kind == "cython":
        return
    from rules.source.flakes import flakes

    groups: dict[tuple[_Bug, Severity], list[tuple[ast.AST, str]]] = {}
    for flake in sorted(flakes(module), key=lambda flake: flake.position):
        if (bug := _BUGS.get(flake.kind)) and (node := candidates.get(flake.position)):
            severity = "note" if flake.kind == "IsLiteral" and _works_by_luck(node) else bug.severity
            groups.setdefault((bug, severity), []).append((node, flake.text))
    for (bug, severity), ((first, text), *others) in groups.items():
        yield NodeFinding(
            first,
            key=f"{next(kind for kind, known in _BUGS.items() if known is bug)} {severity}",
            title=bug.title,
            severity=severity,
            basis="suspected" if bug is _BUGS["IsLiteral"] and _compares_word(first) else "read",
            detail=f"pyflakes의 설명: {quote(text)}",
            remedy=bug.remedy,
            related=[module.place(node, "여기도 같다") for node, _ in others[:5]],
        )


def _works_by_luck(node: ast.AST) -> bool:
    """CPython keeps one copy of each small integer, of `()`, and of each string of at most one letter."""
    values = [literal(side) for side in (getattr(node, "left", None), *getattr(node, "comparators", ()))]
    return any((type(v) is int and -5 <= v <= 256) or v == () or (isinstance(v, str) and len(v) <= 1) for v in values)


def _compares_word(node: ast.AST) -> bool:
    """A word is the same object as its twin in the code, and differs only from one that was read or built."""
    values = [literal(side) for side in (getattr(node, "left", None), *getattr(node, "comparators", ()))]
    return any(isinstance(value, str) and value.isidentifier() and value.isascii() for value in values)


def _candidates(module: Module) -> Iterator[ast.AST]:
    """The nodes that pyflakes may object to. Most files have none, and then it is not even imported."""
    for compare in module.nodes(ast.Compare):
        identity = any(isinstance(op, (ast.Is, ast.IsNot)) for op in compare.ops)
        if identity and any(type(literal(s)) not in (bool, type(None)) for s in (compare.left, *compare.comparators)):
            yield compare
    tests: list[ast.If | ast.IfExp | ast.Assert] = module.nodes(ast.If, ast.IfExp, ast.Assert)
    yield from (node for node in tests if isinstance(node.test, ast.Tuple))
    for table in module.nodes(ast.Dict):
        keys = [key for key in table.keys if isinstance(key, ast.Constant)]
        if len({key.value for key in keys}) < len(keys):
            yield from keys
    raises = module.nodes(ast.Raise)
    yield from (node for node in raises if "NotImplemented" in (called(node.exc), last_name(node.exc)))
    yield from _formats(module)
    yield from _uncompilable(module)


def _formats(module: Module) -> Iterator[ast.AST]:
    """The format strings that do not plainly have one place for each value."""
    for node in module.nodes(ast.BinOp):
        if isinstance(node.op, ast.Mod) and isinstance(text := literal(node.left), str):
            rest, count = re.subn(r"%[-+ #0-9.]*l?[sdifegrx]", "", text.replace("%%", ""))
            if "%" in rest or count != len(getattr(node.right, "elts", range(count))):
                yield node
    for call in module.calls_named("format"):
        if isinstance(text := literal(receiver(call)), str):
            text = text.replace("{{", "").replace("}}", "")
            places = re.findall(r"\{(\w*)(?:[:!][^{}]*)?\}", text)
            named = {keyword.arg or "" for keyword in call.keywords}
            numbered = set(places) == named | set(map(str, range(len(call.args))))
            in_order = places == [""] * len(call.args)
            if not (len(places) == text.count("{") == text.count("}") and (numbered or in_order)):
                yield call


def _uncompilable(module: Module) -> Iterator[ast.AST]:
    for signature in module.nodes(ast.arguments):
        names = [arg.arg for arg in parameters(signature)]
        if len(set(names)) < len(names) and not module.python2:
            yield module.parent(signature) or signature
    yield from (handler for node in module.nodes(ast.Try) for handler in node.handlers[:-1] if handler.type is None)
    yield from (node for node in module.nodes(ast.Yield) if module.frame_of(node).kind != "function")
    for star in module.nodes(ast.Starred):
        target = module.parent(star)
        siblings = getattr(target, "elts", ())
        if target and isinstance(star.ctx, ast.Store) and sum(isinstance(e, ast.Starred) for e in siblings) > 1:
            yield target
