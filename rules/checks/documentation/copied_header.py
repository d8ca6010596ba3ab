"""A file's header describes another assignment or another module."""

import posixpath
import re
from collections.abc import Iterator

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode, quote
from rules.documents.coverage import CODE_SUFFIXES
from rules.documents.topics import numbers_in, topics_in
from rules.finding import Finding, Place
from rules.rule import Rule
from rules.source.project import Project

RULE = Rule(
    id="copied-header",
    name="복사한 뒤 고치지 않은 머리말",
    why="머리말은 파일에서 가장 먼저 읽는 설명이다. 다른 과제의 설명이 남아 있으면 파일의 역할을 잘못 알게 된다.",
    remedy="머리말을 이 파일이 하는 일에 맞게 고친다.",
    theme="copying",
    minutes=2,
    blocks_from=None,
    firing=(
        {"dbscan.py": '"""Apriori algorithm."""\nprint(1)\n'},
        {"hw1/main.py": "# Homework 1\nprint(1)\n", "hw2/main.py": "# Homework 1\nprint(2)\n"},
        {"Reader.java": "class Reader {}", "Writer.java": "// Reader.java\nclass Writer {}"},
    ),
    silent=(
        {"dbscan.py": '"""DBSCAN, which unlike a decision tree needs no labels."""\nprint(1)\n'},
        {"hw1/main.py": "# Homework 1\nprint(1)\n", "hw2/main.py": "# Adapted from homework 1\nprint(2)\n"},
        {"project1/main.py": "# Assignment 4\nprint(1)\n"},
    ),
)


_HEADER = re.compile(
    r'(?:\s+|(?:#(?!include|define|pragma|if)|//).*|(?s:[rRuU]?""".*?"""|\'\'\'.*?\'\'\'|/\*.*?\*/))*+'
)
_CREDITS_ITS_SOURCE = r"(?i)\b(?:based on|adapted|copied|reus\w+|taken|same as|from|see)\b|가져|재사용|참고|복사"
_FILE_NAME = r"(?im)^\W*(?:file(?: ?name)?\s*:?\s*)?([\w-]+\.(?:py|pyx|java|cpp|c|h|hpp))\W*$"


@RULE.checks
def check(project: Project) -> Iterator[Finding]:
    for path, text in _texts(project):
        opening = _HEADER.match(text)
        header = opening[0] if opening else ""
        if not header.strip() or re.search(_CREDITS_ITS_SOURCE, header):
            continue
        faults = [*_other_topic(path, header, text), *_other_number(project, path, header)]
        faults += _other_file(project, path, header)
        if faults:
            yield RULE.finding(
                Place(path, faults[0][0], "이 파일과 맞지 않는 설명"),
                title="파일 머리말이 다른 과제나 다른 모듈을 설명한다",
                severity="minor",
                detail=" ".join(sentence for _, sentence in faults),
            )


def _texts(project: Project) -> Iterator[tuple[str, str]]:
    yield from ((module.path, module.text) for module in project.checked if module.kind != "notebook")
    for path in project.focused:
        if path.endswith(CODE_SUFFIXES) and not path.endswith((".py", ".pyx", ".ipynb")):
            try:
                yield path, decode(project.files[path])
            except InputError:
                continue


def _other_topic(path: str, header: str, text: str) -> Iterator[tuple[int, str]]:
    """The header's title names an algorithm that neither the path nor the code does, and none that they do."""
    lines = enumerate(header.split("\n"), 1)
    number, title = next(((n, line) for n, line in lines if re.match(r"(?!#!|.*coding[:=])\W*\w", line)), (1, ""))
    said = topics_in(title)
    own = topics_in(path) if said else set()
    if own and own.isdisjoint(topics_in(header)) and said.isdisjoint(topics_in(text[len(header) :])):
        yield number, f"머리말의 주제는 {min(said)}인데, 파일 경로가 가리키는 주제는 {min(own)}이다."


def _other_number(project: Project, path: str, header: str) -> Iterator[tuple[int, str]]:
    """Folders may be numbered in the student's own way, so the other assignment must be here under that number."""
    own = numbers_in(path)
    said = numbers_in(header) if own else set()
    if len(said) == len(own) == 1 and said != own and said <= project.derived(_self_described):
        number = next((n for n, line in enumerate(header.split("\n"), 1) if numbers_in(line)), 1)
        yield number, f"머리말에는 {min(said)}번 과제라고 적혀 있지만 이 파일은 {min(own)}번 과제에 속한다."


def _self_described(project: Project) -> set[int]:
    """The numbers on which some source file's path and opening lines agree."""
    paths = (path for path in project.files if path.endswith(CODE_SUFFIXES) and numbers_in(path))
    return {n for p in paths for n in numbers_in(p) & numbers_in(project.files[p][:1000].decode(errors="ignore"))}


def _other_file(project: Project, path: str, header: str) -> Iterator[tuple[int, str]]:
    named = re.search(_FILE_NAME, "\n".join(header.split("\n")[:5]))
    if named and posixpath.basename(path).lower() not in header.lower():
        for other in [p for p in project.files if posixpath.basename(p) == named[1]][:1]:
            yield header.count("\n", 0, named.start(1)) + 1, f"머리말에 다른 파일({quote(other)})의 이름이 적혀 있다."
