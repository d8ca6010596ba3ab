"""The manual against the product. Its commands are parsed here and not run; each command has its own tests."""

import argparse
import importlib
import re
import shlex
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from auditor.cli import COMMANDS, main
from auditor.course.functions import FunctionSpec
from auditor.course.model import BUILT_IN, Assignment, CaseSpec, Course, Limits, _extended, load_course
from reports.record.model import LatePolicy, Override, Rubric
from reports.record.overrides import Overrides
from rules.rule import all_rules
from rules.silencing import read_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# That page is generated, and its blocks are students' files.
WRITTEN = [page for page in PAGES if page.name != "rules.md"]
CALL = re.compile(r"(?:^|&& |\$ )(?:\S*/bin/|srun )?auditor ([^&\n]*)", re.MULTILINE)
CASE = {"id": "one", "answers": {"-": "answer.txt"}}
ASSIGNMENT = {"id": "HW1", "title": "과제", "names": ["program"]}


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code(page, *kinds):
    return [token for token in tokens(page) if token.type in kinds]


def calls(text):
    """The arguments of each call in a shell text. Those in square brackets are optional, and are given too."""
    lines = CALL.findall(text.replace("\\\n", " "))
    return [[word.strip("[]") for word in shlex.split(line, comments=True)] for line in lines]


@cache
def options_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"auditor.commands.{command}").configure(parser)
    parsers = [parser]
    for action in parser._actions:
        parsers += action.choices.values() if isinstance(action.choices, dict) else ()
    return {option for one in parsers for action in one._actions for option in action.option_strings}


def anchors(page):
    """GitHub's ids for a page's headings."""
    titles = [after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def targets(page):
    """The file and the anchor of each relative link and picture."""
    links = (urlsplit(token.attrGet("href") or token.attrGet("src")) for token in code(page, "link_open", "image"))
    return [
        ((page.parent / unquote(link.path)).resolve() if link.path else page.resolve(), unquote(link.fragment))
        for link in links
        if not link.scheme
    ]


def as_course(table):
    """A snippet with the required keys that it leaves out. It may be a course, or some keys of one assignment."""
    if "extends" in table:
        return _extended(table, BUILT_IN)
    if "assignments" not in table:
        table = {"assignments": [{}], **table} if table.keys() <= Course.model_fields.keys() else {"assignments": table}
    given = table["assignments"]
    assignments = []
    for one in given if isinstance(given, list) else [given]:
        needed = {"solution": "solution.py"} if "functions" in one else {} if "tests" in one else {"cases": [CASE]}
        assignments.append(ASSIGNMENT | needed | one)
    return {"name": "과목"} | table | {"assignments": assignments}


def test_every_command_in_a_code_block_is_taken_by_the_real_parser(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for folder in ("2025", "handout"):  # the parser itself looks for those of `--archive` and `--starter`
        Path(folder).mkdir()
    for command in COMMANDS:
        monkeypatch.setattr(f"auditor.commands.{command}.run", lambda args: 0)
    monkeypatch.setattr("auditor.commands.check.check_files", lambda paths: 0)
    shown = [(p, argv) for p in WRITTEN for block in code(p, "fence", "code_block") for argv in calls(block.content)]
    for page, argv in shown:
        try:
            assert main(argv) == 0
        except SystemExit:
            pytest.fail(f"{page.name}: auditor {shlex.join(argv)}")
    assert {argv[0] for _, argv in shown} == COMMANDS.keys()


def test_every_command_in_a_sentence_has_the_options_that_it_is_given():
    named = [(page, argv) for page in WRITTEN for span in code(page, "code_inline") for argv in calls(span.content)]
    assert named
    for page, (command, *words) in named:
        assert command in COMMANDS, page.name
        assert {word for word in words if word.startswith("--")} <= options_of(command), f"{page.name}: {command}"


def test_every_option_and_key_is_in_the_manual():
    text = "\n".join(page.read_text("utf-8") for page in WRITTEN if page.name != "CHANGELOG.md")
    spans = (token.content for page in WRITTEN for token in code(page, "code_inline", "fence"))
    options = {option for command in COMMANDS for option in options_of(command) if option.startswith("--")}
    models = (Course, Limits, Assignment, CaseSpec, FunctionSpec, Rubric, LatePolicy, Override)
    assert options - {"--help"} - set(re.findall(r"--[\w-]+", text)) == set()
    keys = {key for model in models for key in model.model_fields} - {"stated"}  # which only a record has
    assert keys - set(re.findall(r"\w+", " ".join(spans))) == set()


@pytest.mark.parametrize(
    "page", [page for page in WRITTEN if "```toml" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_every_toml_snippet_is_valid(page):
    for text in (block.content for block in code(page, "fence") if block.info == "toml"):
        table = tomllib.loads(text)
        if "overrides" in table:
            Overrides.model_validate(table)
        elif "tool" in table:
            assert set() < read_settings({"pyproject.toml": text.encode()}).rules <= set(all_rules())
        else:
            Course.model_validate(as_course(table))


@pytest.mark.parametrize("folder", sorted((ROOT / "docs/examples").iterdir()), ids=lambda folder: folder.name)
def test_every_example_course_loads(folder):
    assert all(assignment.cases for assignment in load_course(folder / "course.toml").assignments)


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in targets(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_shows_the_patch_that_the_demo_gives():
    report = (ROOT / "tests/auditor/demo/snapshot/report.md").read_text("utf-8")
    shown = re.findall(r"^[-+] (confidence.*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert shown == re.findall(r"^[-+] +(confidence.*)", report, re.MULTILINE) != []


def test_the_readme_links_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in targets(PAGES[0])}
