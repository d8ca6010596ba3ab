"""A run instruction or a usage text names a script that is not there."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from reference_impls.common.text import quote
from rules.documents.commands import END, FILE, scripts_run_in
from rules.documents.coverage import inside
from rules.documents.document import Document, Line
from rules.documents.library import library
from rules.documents.mismatch import once_each
from rules.finding import Finding
from rules.rule import Rule
from rules.source.module import Module
from rules.source.project import Project
from rules.source.report import NodeFinding
from rules.source.walks import grouped

RULE = Rule(
    id="doc-missing-file",
    name="실행 안내에 없는 파일",
    why="실행 안내는 채점자가 가장 먼저 따라 하는 부분이다. 거기 적힌 파일이 없으면 첫 명령부터 실패한다.",
    remedy="파일 이름을 실제 이름으로 고치거나 빠진 파일을 커밋한다. 새로 받은 사본에서 안내를 그대로 따라 해 본다.",
    theme="docs",
    minutes=2,
    blocks_from=None,
    firing=(
        {"hw2/README.md": "```\npython3 mine.py in.txt\n```", "hw2/tree.py": "print(2)", "hw1/mine.py": "print(1)"},
        {"README.md": "같은 폴더에서 mian.py를 실행한다.", "main.py": "print(1)"},
        {"README.md": "    pip install -r requirements.txt", "main.py": "print(1)"},
        'print("usage: python solver.py INPUT")',
    ),
    silent=(
        {"README.md": "```\ncd hw1\npython3 mine.py in.txt out.txt\n```", "hw1/mine.py": "print(1)"},
        {"README.md": "`python my tree.py`로 실행한다.", "my tree.py": "print(1)"},
        {"README.md": "Run `python <script>.py` or `python your_script.py`.", "main.py": "print(1)"},
        {"README.md": "I removed draft.py because it did not run.", "main.py": "print(1)"},
        'print("usage: python main.py INPUT")',
        {"README.md": "```\ngit clone https://example.org/a.git\ncd a/py\npython setup.py install\n```", "m.py": "1"},
    ),
)


# Inputs are left alone: they are the course's, or the command itself writes them.
_SCRIPT = rf"({FILE}\.(?:py|pyx|ipynb|java|cpp|sh)){END}"
_REQUIREMENTS = rf"install\s+(?:-r|--requirement)\s+({FILE}\.txt){END}"
_INSTRUCTION = (
    r"(?i)(?<![a-z])(?:run|execute|compile|download|command|javac|chmod|bash|sh)(?![a-z])|[gc]\+\+ |실행|컴파일"
)
_NOT_A_PROMISE = (
    r"(?i)://|\b(?:not|no longer|removed|deleted|renamed?|instead|creates?|save|generated?|old)\b"
    r"|않|없|삭제|제외|대신|생성|변경|바꾸"
)
_PLACEHOLDER = r"(?i)(?:your|my)_?\w+|\w*(?:file_?name|xxx)\w*|file|script|program|prog|foo|name|get-pip"
_USAGE = r"(?i)usage|사용법|실행 ?방법"


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    yield from once_each(project, (f for report in library(project).checked for f in _in_report(project, report)))
    for module in project.checked:
        if ".py" in module.text and re.search(_USAGE, module.text):
            yield from _in_usage(project, module)


def _in_report(project: Project, report: Document) -> Iterator[Finding]:
    for line in _lines_about_this_repository(project, report):
        for name in _named_in(line):
            if _is_missing(project, name, report.path, report.text):
                yield RULE.finding(
                    report.place(line, "없는 파일"),
                    key=name,
                    title=f"실행 안내에 나오는 {quote(name)} 파일이 없다",
                    severity="minor",
                    scope="required",
                    detail="안내를 그대로 따르면 파일을 찾지 못한다." + _hint(project, name, report.path),
                )


def _lines_about_this_repository(project: Project, report: Document) -> Iterator[Line]:
    """After a download and a `cd` into a folder that is not here, the commands run in someone else's code."""
    downloaded = away = False
    for line in report.lines:
        downloaded = downloaded or "clone " in line.text or "wget " in line.text or "curl " in line.text
        entered = re.search(r"\bcd +([^\s;&`]+)", line.text) if downloaded else None
        if entered:
            steps = posixpath.normpath(entered[1]).split("/")
            away = ".." not in steps and not _is_here(project, steps, report.text)
        if not away:
            yield line


def _is_here(project: Project, steps: list[str], text: str) -> bool:
    """`cd NAME` alone may enter this repository's own clone, which its first heading usually names."""
    folders = {folder for path in project.files for folder in path.split("/")[:-1]}
    heading = text.strip().partition("\n")[0].lower()
    return steps[-1] in folders or (len(steps) == 1 and steps[0].lower() in heading)


def _named_in(line: Line) -> list[str]:
    if line.style == "output":
        return []
    names = [match[1] for match in (*scripts_run_in(line.text), *re.finditer(_REQUIREMENTS, line.text))]
    if re.search(_INSTRUCTION, line.text) and not re.search(_NOT_A_PROMISE, line.text):
        names += re.findall(_SCRIPT, line.text)
    return list(dict.fromkeys(name.replace("\\", "/").removeprefix("./") for name in names))


def _in_usage(project: Project, module: Module) -> Iterator[Finding]:
    for node in module.nodes(ast.Constant):
        if isinstance(node.value, str) and (usage := re.search(_USAGE, node.value)):
            for name in dict.fromkeys(match[1] for match in scripts_run_in(node.value[usage.start() :])):
                if _is_missing(project, name.replace("\\", "/"), module.path, node.value):
                    found = NodeFinding(
                        node,
                        key=name,
                        title=f"사용법 안내에 나오는 {quote(name)} 파일이 없다",
                        severity="minor",
                        scope="hygiene",
                        note=f"이 파일의 이름은 {quote(posixpath.basename(module.path))}",
                        remedy="파일 이름을 직접 적지 말고 `sys.argv[0]`을 쓴다.",
                    ).weighed(RULE.id, project, module)
                    lines = module.lines[node.lineno - 1 : node.end_lineno]
                    below = next((offset for offset, text in enumerate(lines) if name in text), 0)
                    yield replace(found, line=(found.line or 1) + below)


def _by_suffix(project: Project) -> dict[str, list[str]]:
    paths = map(str.lower, (*project.files, *getattr(project.files, "unreadable", ())))
    return grouped(paths, lambda path: posixpath.splitext(path)[1])


def _is_missing(project: Project, name: str, writer: str, text: str) -> bool:
    """Lenient about folders and case: the reader may have changed folder, and may be on Windows."""
    folder, base = posixpath.split(name.lower())
    stem, suffix = posixpath.splitext(base)
    if name.startswith("/") or re.fullmatch(_PLACEHOLDER, stem):
        return False
    home = library(project).coverage.home(writer).lower()
    unbroken = re.sub(r"\s", "", text.lower())  # a name may hold spaces, or be wrapped over two lines
    for path in project.derived(_by_suffix).get(suffix, ()):
        parent, own = posixpath.split(path)
        if own == base or (own.endswith(base) and own.replace(" ", "") in unbroken):
            last = posixpath.basename(parent)
            entered = re.search(rf"\bcd [^\n]*{re.escape(last)}", text.lower()) or folder.endswith(last)
            if inside(path, home) or inside(home + "/", parent) or entered:
                return False
    return True


def _hint(project: Project, name: str, writer: str) -> str:
    from difflib import get_close_matches

    coverage = library(project).coverage
    suffix = posixpath.splitext(name)[1]
    present = [posixpath.basename(path) for path in coverage.code_for(writer) if path.endswith(suffix)]
    entries = [e for e in project.entries.values() if e.endswith(suffix) and coverage.may_cover(writer, e)]
    likely = entries if len(entries) == 1 else get_close_matches(posixpath.basename(name), present, 1, 0.75)
    return f" 저장소에 있는 파일의 이름은 {quote(posixpath.basename(likely[0]))}이다." if likely else ""
