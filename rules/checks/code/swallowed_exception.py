"""A loop that collects results hides every exception, so a bug in it only makes the results fewer."""

import ast
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.spelling import is_slip
from rules.source.syntax import last_name, method_name

RULE = Rule(
    id="swallowed-exception",
    name="삼켜지는 예외",
    why="모든 예외를 말없이 넘기면 잘못된 입력뿐 아니라 코드의 버그도 가려진다. "
    "프로그램은 데이터를 잃고도 정상으로 끝난다.",
    remedy="`except ValueError`처럼 예상하는 예외만 잡고, 건너뛴 개수를 출력한다.",
    theme="correctness",
    minutes=3,
    firing=(
        """
        def load(lines):
            rows = []
            for line in lines:
                try:
                    rows.append(float(line.strp()))
                except:
                    pass
            return rows
        """,
    ),
    silent=(
        """
        def load(lines):
            rows = []
            for line in lines:
                try:
                    rows.append(float(line))
                except ValueError:
                    continue
            return rows
        """,
        """
        import os

        try:
            os.mkdir("out")
        except Exception:
            pass
        """,
    ),
)

_COLLECTING = ("append", "extend", "add", "write", "writerow")
_COMMON_METHODS = ("split", "strip", "append", "extend", "replace", "format", "lower", "readlines", "startswith")
_REAL_METHODS = ("lstrip", "rstrip", "rsplit", "readline", "expand", "extent", "splits", "power", "floor")


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    for node in module.nodes(ast.Try):
        handler = next(filter(_hides_everything, node.handlers), None)
        if handler is None:
            continue
        parts = [part for statement in node.body for part in ast.walk(statement)]
        slip = next((part for part in parts if _is_misspelt(module, method_name(part))), None)
        collects = any(method_name(part) in _COLLECTING or isinstance(part, ast.AugAssign) for part in parts)
        if not slip and not (collects and module.loops(node)):
            continue
        detail = "이 블록에서 어떤 오류가 나든 그 항목은 결과에서 빠지고, 아무것도 출력되지 않는다."
        if slip:
            detail += f" {quote(method_name(slip))} 메서드는 철자가 틀린 것으로 보이며, 그렇다면 매번 실패한다."
        yield NodeFinding(
            handler,
            key=module.label(node),
            title="모든 예외를 말없이 넘겨, 데이터가 빠져도 알 수 없다",
            severity="minor" if slip else "note",
            note="버그도 여기서 사라진다",
            detail=detail,
            related=[module.place(slip, "철자를 확인한다")] if slip else [],
        )


def _hides_everything(handler: ast.ExceptHandler) -> bool:
    broad = handler.type is None or last_name(handler.type) in ("Exception", "BaseException")
    return broad and all(isinstance(statement, (ast.Pass, ast.Continue)) for statement in handler.body)


def _is_misspelt(module: Module, method: str) -> bool:
    if not method or method in _REAL_METHODS or f"def {method}" in module.text:
        return False
    return any(is_slip(method, common) for common in _COMMON_METHODS)
