"""A document offers an option, a choice or a function that the code does not have."""

import ast
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from reference_impls.common.text import quote
from rules.documents.commands import python_commands
from rules.documents.document import Document, Line
from rules.documents.library import library
from rules.documents.mismatch import modules_for, once_each
from rules.documents.settings import canonical
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.module import Module
from rules.source.options import Option, module_options, program_options
from rules.source.project import Project
from rules.source.syntax import literal

_PROGRAM = """
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("--distance", choices=["euclidean", "cosine"], default="cosine")
    print(parser.parse_args())
"""
_FUNCTIONS = "def read_rows(): ...\ndef write_rows(): ...\n"

RULE = Rule(
    id="doc-missing-feature",
    name="문서에만 있는 기능",
    why="문서가 안내하는 옵션이나 선택지가 코드에 없으면, 그대로 따라 한 사람은 오류를 만난다.",
    remedy="기능을 구현하거나 문서에서 그 설명을 지운다.",
    theme="docs",
    minutes=5,
    blocks_from=None,
    firing=(
        {"README.md": "Choose `cosine`, `euclidean` or `jaccard` with `--distance`.", "main.py": _PROGRAM},
        {"README.md": "`python main.py --plot`으로 그림을 그린다.", "main.py": _PROGRAM},
        {"README.md": "    python main.py --distance hamming", "main.py": _PROGRAM},
        {"README.md": "- `--distance`: 거리 함수\n- `--verbose`: 진행 상황 출력", "main.py": _PROGRAM},
        {"README.md": "- `read_rows()`: 읽기\n- `prune_rows()`: 정리\n- `write_rows()`: 쓰기", "main.py": _FUNCTIONS},
    ),
    silent=(
        {"README.md": "    pip install --upgrade pip\n    python main.py --dist cosine --help", "main.py": _PROGRAM},
        {"README.md": "The distance is `cosine similarity` or `L2`.", "main.py": _PROGRAM},
        {
            "README.md": "distance 가운데 `cosine`, `jaccard`를 검토했으나 뒤의 것은 구현하지 않았다.",
            "main.py": _PROGRAM,
        },
        {"README.md": "    python main.py --plot", "main.py": "import sys\nprint('--plot' in sys.argv)\n"},
    ),
)


_FLAG = r"(?<![\w-])--[A-Za-z][A-Za-z0-9_-]+"
_LISTED_FLAG = rf"(?:\s*[-*+|]\s+)?\s*[`*]*(?:-\w[^,]{{0,20}}, `?)?({_FLAG})"
_MAKES_ITS_OWN_FLAGS = r"\b(?:fire|typer|absl|hydra|tyro|docopt|setuptools|distutils|unittest|sacred)\b"
_ITEM = r"(?:`[^`\n]{1,40}`|\*\*[^*\n]{1,40}\*\*|'[^'\n]{1,40}')"
_ENUMERATION = rf"{_ITEM}(?:\s*(?:,|/|,? ?and|,? ?or|또는|및|[와과]|이?나)\s*{_ITEM})+"
_NOT_AN_OFFER = (
    r"(?i)\b(?:not|no|only|todo|future|plan\w*|could|tried|removed|considered)\b|n't"
    r"|않|못|없|예정|추후|향후|제외|미구현|시도"
)
# Textbook names for what programs usually call something else.
_ALSO_CALLED = {"informationgain": "entropy", "infogain": "entropy", "l2": "euclidean", "l1": "manhattan"}
_DESCRIBED = r"(?a)[\s#*`+•●\d.)-]*(?:def )?(_*[a-z][a-z0-9]*_\w+)\s?\([\w\s,=*]*\)[`*]*\s*(?:$|[:–-])"


class _Code:
    """All the code that a report may be describing."""

    def __init__(self, project: Project, report: Document) -> None:
        self.project = project
        self.report = report

    @cached_property
    def modules(self) -> list[Module]:
        return modules_for(self.project, self.report)

    @cached_property
    def options(self) -> list[Option]:
        return [option for module in self.modules for option in module_options(self.project, module)]

    @cached_property
    def letters(self) -> str:
        """Its text without case or separators, so that any spelling of a name counts as a trace of it."""
        paths = library(self.project).coverage.code_for(self.report.path)
        return "\n".join(re.sub(rb"[^a-z0-9\n]", b"", self.project.files[path].lower()).decode() for path in paths)

    def mentions(self, name: str) -> bool:
        return re.sub(r"[^a-z0-9]", "", name.lower()).removesuffix("s") in self.letters


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    codes = [_Code(project, report) for report in library(project).checked]
    return once_each(project, (f for code in codes for find in (_flags, _choices, _functions) for f in find(code)))


def _flags(code: _Code) -> Iterator[Finding]:
    """Flags on the command lines of the project's scripts, and in lists of options."""
    for command in python_commands(code.report):
        name = posixpath.basename(command.script.replace("\\", "/"))
        scripts = [module.path for module in code.modules if posixpath.basename(module.path) == name]
        modules = [module for path in scripts for module in code.project.closure(path)]
        options = [option for path in scripts for option in program_options(code.project, path)]
        for flag, value in re.findall(rf"({_FLAG})(?:[ =]([a-z][a-z0-9_]*)(?![^\s\]]))?", command.arguments):
            named = [option for option in options if flag in option.flags]
            if scripts and not _may_take(modules, flag):
                yield _no_flag(code.report, command.line, flag)
            elif value and named and all(_refuses(option, value) for option in named):
                yield _no_choice(code.report, command.line, value, named[0])
    for line in code.report.lines:
        listed = re.match(_LISTED_FLAG, line.text) if line.style != "output" else None
        if not listed or re.search(_NOT_AN_OFFER, line.text) or code.mentions(listed[1]):
            continue
        if _among_own_flags(code, line) and not _may_take(code.modules, listed[1]):
            yield _no_flag(code.report, line, listed[1])


def _among_own_flags(code: _Code, line: Line) -> bool:
    """Whether the list is of this program's options, and not those of a compiler or an installer."""
    listed = (re.match(_LISTED_FLAG, other.text) for other in code.report.lines if other.section == line.section)
    return any(match[1] in option.flags for match in listed if match for option in code.options)


def _may_take(modules: list[Module], flag: str) -> bool:
    """argparse takes any prefix of a flag, and a parser written by hand may hold the name without its dashes."""
    name = flag.removeprefix("--").removeprefix("no-")
    for module in modules:
        imports = "\n".join(map(module.source, (*module.nodes(ast.Import), *module.nodes(ast.ImportFrom))))
        declared = (call for call, _ in module.method_calls("add_argument", "add_option"))
        if re.search(_MAKES_ITS_OWN_FLAGS, imports) or any(literal(arg) is None for c in declared for arg in c.args):
            return True
        strings = (node.value for node in module.nodes(ast.Constant) if isinstance(node.value, str))
        if any(text.startswith((f"--{name}", flag)) or text.rstrip("=") == name for text in strings):
            return True
    return name == "help"


def _refuses(option: Option, value: str) -> bool:
    placeholder = canonical(value) in (canonical(option.dest), "name", "value", "type", "option")
    words = option.choices and all(isinstance(choice, str) for choice in option.choices)
    return bool(words) and not placeholder and option.type in (None, "str") and value not in option.choices


def _choices(code: _Code) -> Iterator[Finding]:
    """A list in which some items are an option's choices, and another appears nowhere in the code."""
    for line in code.report.lines:
        if line.style not in ("prose", "table") or re.search(_NOT_AN_OFFER, line.text):
            continue
        for enumeration in re.findall(_ENUMERATION, line.text):
            items = [item.strip("`*'") for item in re.findall(_ITEM, enumeration)]
            for option in code.options:
                offered = [item for item in items if _is_choice(item, option)]
                if offered and canonical(option.dest) in canonical(line.text) + "s":
                    absent = (i for i in items if i not in offered and i.isascii() and not code.mentions(i))
                    yield from (_no_choice(code.report, line, item, option) for item in absent)


def _is_choice(item: str, option: Option) -> bool:
    name = _ALSO_CALLED.get(canonical(item), canonical(item))
    initials = "".join(word[0] for word in item.lower().split())
    choices = [canonical(choice) for choice in option.choices if isinstance(choice, str)]
    return any(choice in (canonical(item), initials) or choice in name for choice in choices if choice)


def _functions(code: _Code) -> Iterator[Finding]:
    """Entries of a list of functions, most of which do exist."""
    lines = (line for line in code.report.lines if line.style in ("prose", "heading") or "def " in line.text)
    described = {match[1]: line for line in lines if (match := re.match(_DESCRIBED, line.text))}
    absent = [name for name in described if not code.mentions(name)]
    if len(described) < 3 * len(absent):
        return
    for name in absent:
        title = f"문서가 설명하는 {quote(name)} 함수가 코드에 없다"
        place, detail = code.report.place(described[name]), "이름이 바뀌었거나 지워진 함수다."
        yield RULE.finding(place, key=name, title=title, severity="note", scope="extra", detail=detail)


def _no_flag(report: Document, line: Line, flag: str) -> Finding:
    title = f"문서가 안내하는 {quote(flag)} 옵션이 코드에 없다"
    detail = "프로그램은 이 옵션을 받지 않는다."
    return RULE.finding(report.place(line), key=flag, title=title, severity="minor", scope="extra", detail=detail)


def _no_choice(report: Document, line: Line, item: str, option: Option) -> Finding:
    return RULE.finding(
        report.place(line),
        key=canonical(item),
        title=f"문서가 안내하는 {quote(item)} 선택지가 코드에 없다",
        severity="minor",
        scope="extra",
        detail=f"{quote(option.name)} 옵션이 받는 값은 {', '.join(map(quote, option.choices))}뿐이다.",
        related=(Place(option.path, option.line, "옵션을 선언한 곳"),),
    )
