"""A file name from the command line is cut by position, at its first dot, or with `rstrip`."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from reference_impls.common.text import quote
from rules.rule import Rule
from rules.source.files import accesses, string_parts
from rules.source.module import Module
from rules.source.options import Option, module_options
from rules.source.origins import option_at, options_behind, origins
from rules.source.project import Project
from rules.source.report import NodeFinding, Replace
from rules.source.syntax import argument, called, literal, method_name

RULE = Rule(
    id="fragile-filename",
    name="깨지기 쉬운 파일 이름 처리",
    why="경로에는 폴더와 점이 얼마든지 들어갈 수 있다. 이름의 모양을 가정하고 자르면 "
    "오류 없이 엉뚱한 이름의 파일이 만들어진다.",
    remedy="`os.path.splitext`와 `os.path.basename`, 또는 `pathlib.Path(...).stem`을 쓴다.",
    theme="portability",
    minutes=3,
    blocks_from=None,
    explains=("run-failure", "edge-crash", "option-crash"),
    mends=True,
    firing=(
        """
        import sys

        source = sys.argv[1]
        rows = open(source).readlines()
        open(source.split(".")[0] + "_out.txt", "w").writelines(rows)
        """,
        """
        import sys

        rows = open(sys.argv[1]).readlines()
        open("part" + sys.argv[1][5] + ".txt", "w").writelines(rows)
        """,
    ),
    silent=(
        """
        import os
        import sys

        rows = open(sys.argv[1]).readlines()
        open(os.path.splitext(sys.argv[1])[0] + "_out.txt", "w").writelines(rows)
        """,
        """
        import sys

        for line in open(sys.argv[1]):
            print(line.split(".")[0], line[3])
        """,
    ),
)


_DETAILS = {
    "dot": "첫 번째 점에서 자르므로 `./input.txt`나 `../data/input.txt`를 주면 앞부분이 빈 문자열이 된다.",
    "strip": "이 메서드는 접미사가 아니라 글자들의 집합을 지운다. `'test.txt'.rstrip('.txt')`의 결과는 `'tes'`이다.",
    "position": "정해진 위치의 글자를 쓰므로, 경로에 폴더가 붙거나 이름의 길이가 다르면 엉뚱한 글자를 얻는다.",
}
_FROM_THE_END = "끝에서 센 위치의 글자를 쓰므로, 번호의 자릿수나 확장자가 다르면 엉뚱한 글자를 얻는다."


class _Cut(NamedTuple):
    kind: str
    node: ast.expr
    name: ast.expr


def _cuts(module: Module) -> Iterator[_Cut]:
    for call, method in module.method_calls("split", "partition", "find", "index", "rstrip", "strip"):
        text = literal(argument(call, 0))
        if method.attr.endswith("strip"):
            if isinstance(text, str) and re.fullmatch(r"\.\w{2,}", text):
                yield _Cut("strip", call, method.value)
        elif text == "." and (method.attr in ("find", "index") or _takes_first(module, call)):
            yield _Cut("dot", call, method.value)
    for node in module.nodes(ast.Subscript):
        if _is_by_position(node.slice) and not isinstance(module.parent(node), ast.Compare):
            yield _Cut("position", node, node.value)


def _takes_first(module: Module, call: ast.Call) -> bool:
    parent = module.parent(call)
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple):
        return True
    variable = module.variable(parent.targets[0]) if isinstance(parent, ast.Assign) else None
    uses = [module.parent(read) for read in variable.reads] if variable else [parent]
    return any(isinstance(use, ast.Subscript) and literal(use.slice) == 0 for use in uses)


def _is_by_position(index: ast.expr) -> bool:
    """`name[:-4]` drops a known extension from any path, so it is left alone."""
    if not isinstance(index, ast.Slice):
        return isinstance(literal(index), int)
    lower, upper = (literal(bound) for bound in (index.lower, index.upper))
    return (isinstance(lower, int) and lower > 0) or (isinstance(upper, int) and upper > 0)


def _is_cut_again(module: Module, cut: _Cut) -> bool:
    """In `name.split(".")[0][5:]`, mending the first cut leaves a position that a folder still moves."""
    stem = module.parent(cut.node) if cut.kind == "dot" else cut.node
    outer = module.parent(stem) if stem else None
    return isinstance(outer, ast.Subscript) and outer.value is stem and _is_by_position(outer.slice)


def _detail(cut: _Cut) -> str:
    """A folder before the name does not move a position that is counted from the end."""
    index = literal(cut.node.slice) if isinstance(cut.node, ast.Subscript) else None
    return _FROM_THE_END if isinstance(index, int) and index < 0 else _DETAILS[cut.kind]


def _path_parts(node: ast.AST) -> list[ast.AST]:
    return string_parts(node) if called(node) in ("str", "basename", "abspath", "normpath", "strip") else []


def _file_options(project: Project, module: Module) -> set[object]:
    """The options that the programs using this module open as files."""
    if not any(module_options(project, user) for user in (module, *project.importers(module))):
        return set()
    return {
        (option.path, option.position, option.flags)
        for other in project.program(module)
        for access in accesses(project, other)
        for option in options_behind(project, other, access.path, string_parts)
        if option.type not in ("int", "float") and not _is_list(option)
    }


def _is_list(option: Option) -> bool:
    given = option.keywords
    return given.get("nargs", "?") != "?" or given.get("action") in ("append", "extend") or "multiple" in given


@RULE.checks_module
def check(project: Project, module: Module) -> Iterator[NodeFinding]:
    cuts = list(_cuts(module))
    if not cuts or not (files := _file_options(project, module)):
        return
    for cut in cuts:
        values = list(origins(project, module, cut.name, _path_parts))
        options = filter(None, (option_at(project, *value) for value in values))
        if not any((option.path, option.position, option.flags) in files for option in options):
            continue
        if cut.kind == "dot" and any(called(value) == "basename" for _, value in values):
            continue  # the folder was taken off first, so only a name with two dots would be hurt
        can_mend = method_name(cut.node) in ("split", "rstrip", "strip") and not _is_cut_again(module, cut)
        stem = f"{module.source(cut.name)}.rsplit('.', 1){'' if cut.kind == 'dot' else '[0]'}"
        yield NodeFinding(
            cut.node,
            key=cut.kind,
            title=f"파일 이름을 {quote(module.source(cut.node), 60)}처럼 잘라서 이름의 모양이 다르면 어긋난다",
            severity="minor",
            scope="extra",
            note="이름의 모양을 가정한다",
            detail=_detail(cut),
            also="여기서도 같은 방식으로 자른다",
            edits=[Replace(cut.node, stem)] if can_mend else [],
            risk="점이 여러 개인 이름에서는 만들어지는 파일의 이름이 달라진다.",
        )
