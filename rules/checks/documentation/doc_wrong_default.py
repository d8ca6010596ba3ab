"""A document, or an option's own help, states a value that the code does not have."""

import ast
import re
from collections.abc import Iterator

from reference_impls.common.text import quote
from rules.documents.document import Document
from rules.documents.library import library
from rules.documents.mismatch import modules_for, once_each
from rules.documents.settings import (
    DEFAULT,
    NUMBER,
    VALUE,
    Setting,
    Statement,
    agrees,
    canonical,
    settings_in,
    statements,
)
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.options import Option, module_options
from rules.source.project import Project
from rules.source.report import NodeFinding

_PROGRAM = """
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("--distance", choices=["euclidean", "cosine"], default="cosine")
    parser.add_argument("--support", type=float, default=0.05)
    print(parser.parse_args())
"""
_TRAINING = "EPOCHS = 20\nfor epoch in range(EPOCHS):\n    print(epoch)\n"

RULE = Rule(
    id="doc-wrong-default",
    name="문서와 다른 기본값",
    why="문서에 적힌 기본값이나 설정이 코드와 다르면, 읽는 사람은 보고된 결과가 어느 설정에서 나왔는지 알 수 없다.",
    remedy="결과를 낸 값이 어느 쪽인지 확인하고 문서와 코드를 그 값으로 맞춘다.",
    theme="docs",
    minutes=2,
    blocks_from=None,
    firing=(
        {"README.md": "Neighbours are found by the given distance (default euclidean).", "main.py": _PROGRAM},
        {"README.md": "`--support`의 기본값은 0.1이다.", "main.py": _PROGRAM},
        {"README.md": "| 옵션 | 기본값 |\n|---|---|\n| `--support` | 0.2 |", "main.py": _PROGRAM},
        {"README.md": "epoch은 50으로 설정했다.", "main.py": _TRAINING},
        """
        import argparse

        parser = argparse.ArgumentParser()
        parser.add_argument("--depth", type=int, default=8, help="tree depth (default: 5)")
        """,
    ),
    silent=(
        {"README.md": "`--support`의 기본값은 5%이다. The default distance is cosine.", "main.py": _PROGRAM},
        {"README.md": "We set support to 0.2 for the second figure.", "main.py": _PROGRAM},
        {"README.md": "The default distance is fast enough.", "main.py": _PROGRAM},
        {"README.md": "epoch을 50으로 설정하면 과적합된다.", "main.py": _TRAINING},
        {"README.md": "epoch은 50으로 설정했다.", "main.py": "def fit(epochs=20):\n    print(epochs)\nfit(50)\n"},
    ),
)


# "X was set to 3" is about a setting only if X is one; otherwise it tells a step of the algorithm.
_HYPERPARAMETER = (
    r"epoch|learningrate|batchsize|patience|factor|maxdepth|estimator|dropout|momentum|weightdecay|maxiter|lambda|seed"
)


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    yield from once_each(project, (f for report in library(project).checked for f in _in_report(project, report)))
    for module in project.checked:
        if "help" in module.text:
            yield from _in_help(project, module)


def _in_report(project: Project, report: Document) -> Iterator[Finding]:
    said = list(statements(report))
    modules = modules_for(project, report) if said else []
    options = [option for module in modules for option in module_options(project, module)]
    settings = settings_in(modules)
    for statement in said:
        name = next((n for n in statement.names if n in settings or any(n in _names(o) for o in options)), None)
        if name is None:
            continue
        if named := [option for option in options if name in _names(option)]:
            comparable = statement.default and all(_comparable(statement.value, option) for option in named)
            actual = [Setting(o.name, o.default, Place(o.path, o.line)) for o in named] if comparable else []
        else:
            actual = _fixed(statement, name, settings[name], modules)
        values = {other.value for other in said if name in other.names and other.default == statement.default}
        experiment = len(values) > 1 and not statement.default
        if actual and not experiment and not any(agrees(v, setting.value) for v in values for setting in actual):
            yield _finding(report, statement, name, actual[0])


def _names(option: Option) -> set[str]:
    return {canonical(name) for name in (option.dest, *option.flags)}


def _comparable(said: str, option: Option) -> bool:
    """Whether `said` is a value of the option's kind, and not a word of a sentence about it."""
    if option.default is None or isinstance(option.default, bool):
        return option.default is not None and said.lower() in ("true", "false")
    if option.choices:
        return any(agrees(said, choice) for choice in option.choices)
    sentinel = option.default in (0, -1)  # the real default is worked out later
    return not sentinel and all(re.fullmatch(NUMBER, text) for text in (said, str(option.default)))


def _fixed(statement: Statement, name: str, settings: list[Setting], modules: list[Module]) -> list[Setting]:
    """The settings, if the code only ever gives this name numbers and cannot pass it the stated one otherwise."""
    if not re.fullmatch(NUMBER, statement.value) or not (statement.default or re.fullmatch(_HYPERPARAMETER, name)):
        return []
    if not all(type(setting.value) in (int, float) and setting.value for setting in settings):
        return []
    calls = (call for module in modules for call in module.nodes(ast.Call) if _is_own_call(module, call))
    passed = (argument.value for call in calls for argument in call.args if isinstance(argument, ast.Constant))
    return [] if any(agrees(statement.value, value) for value in passed) else settings


def _is_own_call(module: Module, call: ast.Call) -> bool:
    return not isinstance(call.func, ast.Name) or module.variable(call.func) is not None


def _finding(report: Document, statement: Statement, name: str, setting: Setting) -> Finding:
    what = "기본값" if statement.default else "값"
    said, actual = quote(statement.value), quote(setting.value)
    return RULE.finding(
        report.place(statement.line, f"문서의 {what}: {said}"),
        key=f"{name}={statement.value}",
        title=f"문서에 적힌 {quote(setting.name)}의 {what}이 코드와 다르다 (문서 {said}, 코드 {actual})",
        severity="minor",
        scope="extra",
        detail="문서를 믿고 그대로 실행하면 문서에 적힌 것과 다른 설정으로 동작한다.",
        related=(Place(setting.place.path, setting.place.line, f"코드의 {what}: {actual}", setting.place.cell),),
    )


def _in_help(project: Project, module: Module) -> Iterator[Finding]:
    for option in module_options(project, module):
        if "default" not in option.help.lower() and "기본" not in option.help and "디폴트" not in option.help:
            continue
        stated = re.search(rf"{DEFAULT}{VALUE}\s*(?:[)\]]|\.?$)", option.help, re.I)
        said = stated["value"] if stated and not option.switch else None
        if said and _comparable(said, option) and not agrees(said, option.default):
            yield NodeFinding(
                option.node,
                key=option.name,
                title=f"{quote(option.name)} 옵션의 도움말에 적힌 기본값이 실제와 다르다",
                severity="minor",
                scope="extra",
                note=f"도움말 {quote(said)}, 실제 {quote(option.default)}",
                remedy="도움말에 값을 직접 적지 말고 `%(default)s`를 쓴다.",
            ).weighed(RULE.id, project, module)
