"""The manual against the product. docs/architecture.md says how a page's commands and files are run."""

import argparse
import gc
import importlib
import re
import shlex
import shutil
import tomllib
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from auditor.cli import COMMANDS, main
from auditor.cohort.job import perform
from auditor.course.model import Assignment, CaseSpec, Course, FunctionSpec, Limits
from auditor.results.class_folder import ClassFolder
from reports.record.model import LatePolicy, Override, Rubric, load_audit
from reports.record.overrides import Overrides
from rules.rule import all_rules
from rules.silencing import read_settings
from tests.support import manual_class
from tests.support.notebooks import use_own_kernel

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# That page is generated, and its blocks are students' files.
WRITTEN = [page for page in PAGES if page.name != "rules.md"]
CALL = re.compile(r"(?:^|&& |\$ )(?:\S*/bin/)?(auditor [^&\n]*|cd \S+$)", re.MULTILINE)
SOURCE_PATH = re.compile(r"(?<![\w/.])(?:auditor|reports|rules|reference_impls|tests|benchmarks|docs|\.ci)/[\w/.*-]*")
IN_A_KIT = {"student-guide.ko.md", "hook.md"}  # the pages whose commands start in a student's folder
NOT_RUN = {
    "--scheduler": "It needs a cluster.",
    "--model-url": "It needs a language model's server.",
    "CLONES": "It is a measurement on other people's repositories.",
    "demo": "tests/auditor/demo runs it, and it would take longer than all the others together.",
}


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def code(page, *kinds):
    return [token for token in tokens(page) if token.type in kinds]


def commands(token):
    """The `auditor` and `cd` lines of a block or a span."""
    return CALL.findall(token.content.replace("\\\n", " ")) if token.type in ("fence", "code_inline") else []


def is_only_named(line):
    """Whether a span such as `auditor init --check` names a command and its options, without anything to work on."""
    return all(word.startswith("--") for word in line.split()[2:])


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


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "term"
    with pytest.MonkeyPatch.context() as patch:
        use_own_kernel(patch)  # which also has NumPy and pytest, so that no package index is asked
        patch.setattr("auditor.commands.cohort.run_locally", run_here)
        patch.setattr("waitress.serve", open_the_desk)
        manual_class.build(folder)
        yield folder


@pytest.fixture
def folder(graded_class, tmp_path, monkeypatch):
    """A copy of the class, as the current folder."""
    monkeypatch.chdir(shutil.copytree(graded_class, tmp_path / "term"))
    return Path.cwd()


def run_here(jobs, request, workers):
    """Stands in for the worker processes, which take longer to start than these audits do."""
    return (perform(job, request) for job in jobs)


def open_the_desk(app, sockets, **_):
    """Stands in for serving until Ctrl-C."""
    gc.unfreeze()
    sockets[0].close()
    assert app.test_client().get("/").status_code == 403  # without the token


def run(line, folder):
    """Run one line as a shell would. `ID` stands for the fixture's decision, since ids are random."""
    words = shlex.split(line.partition(" > ")[0], comments=True)[1:]
    if "ID" in words:
        words[words.index("ID")] = decision_in(folder / "other-ta/graded")
    stated = re.search(r"# exits with (\d)", line)
    with pytest.MonkeyPatch.context() as patch:
        if words[:2] == ["cache", "clear"]:  # the other tests share the cache
            patch.setenv("AUDITOR_CACHE", str(folder / "cache"))
        assert main(words) == (int(stated[1]) if stated else 0), line


def decision_in(graded):
    return ClassFolder.open(graded).decisions.events()[0].id


def check_toml(block, folder, capsys):
    """Prove a course file with its solution. A block without a name is some top-level keys, or some overrides."""
    table, name = tomllib.loads(block.content), block.info.removeprefix("toml").strip()
    if "overrides" in table:
        Overrides.model_validate(table)
    elif "tool" in table:
        assert set() < read_settings({name: block.content.encode()}).rules <= set(all_rules())
    else:
        if not name:
            name = "extended.toml"
            (folder / name).write_text(block.content + (folder / "course.toml").read_text("utf-8"), "utf-8")
        only = [f"--only={assignment['id']}" for assignment in table.get("assignments", [])]
        capsys.readouterr()
        status, said = main(["init", "--check", str(folder / name), *only]), capsys.readouterr()
        assert status == 0 and "잘못을 찾지 못했다" in said.out, said


def has_something_to_run(page):
    return any(commands(token) or token.info.startswith("toml") for token in tokens(page))


@pytest.mark.parametrize("page", list(filter(has_something_to_run, WRITTEN)), ids=lambda page: page.name)
def test_the_commands_and_files_of_a_page_work(page, folder, monkeypatch, capsys):
    for block in code(page, "fence"):
        for name in block.info.split()[1:]:
            (folder / name).write_text(block.content, "utf-8")
    for token in tokens(page):
        monkeypatch.chdir(folder / "hw1" if page.name in IN_A_KIT else folder)
        if token.info.startswith("toml"):
            check_toml(token, folder, capsys)
        elif token.content.startswith("from auditor import api"):
            exec(token.content, {})
        for line in commands(token):
            program, first, *rest = shlex.split(line, comments=True)
            if program == "cd":
                monkeypatch.chdir(folder / first.lstrip("/"))
            elif NOT_RUN.keys() & {first, *rest} or (token.type == "code_inline" and is_only_named(line)):
                assert {word for word in rest if word.startswith("--")} <= options_of(first), line
            else:
                run(line, folder)
    # Two pages say what comes of their example, and no exit status shows that.
    if page.name == "assignment.md":
        assert f"This student gets {load_audit(folder / 'docs/examples/neighbours/report').score:g}." in page.read_text(
            "utf-8"
        )
    if page.name == "decisions.md":
        assert not any(decision.unmatched for decision in load_audit(folder / "graded/lee_12").decisions)


def test_every_command_is_shown_and_every_exception_is_needed():
    shown = [line.split() for page in WRITTEN for token in tokens(page) for line in commands(token)]
    assert {words[1] for words in shown if words[0] == "auditor"} == COMMANDS.keys()
    assert NOT_RUN.keys() <= {word for words in shown for word in words}


def test_every_option_and_key_is_in_the_manual():
    text = "\n".join(page.read_text("utf-8") for page in WRITTEN if page.name != "CHANGELOG.md")
    spans = (token.content for page in WRITTEN for token in code(page, "code_inline", "fence"))
    options = {option for command in COMMANDS for option in options_of(command) if option.startswith("--")}
    models = (Course, Limits, Assignment, CaseSpec, FunctionSpec, Rubric, LatePolicy, Override)
    assert options - {"--help"} - set(re.findall(r"--[\w-]+", text)) == set()
    keys = {key for model in models for key in model.model_fields} - {"stated"}  # which only a record has
    assert keys - set(re.findall(r"\w+", " ".join(spans))) == set()


def test_every_source_path_exists():
    named = {
        (page.name, path)
        for page in WRITTEN
        for token in code(page, "code_inline", "fence")
        for path in SOURCE_PATH.findall(token.content)
    }
    assert named
    assert [(page, path) for page, path in sorted(named) if not any(ROOT.glob(path.rstrip("/")))] == []


def test_every_page_that_the_source_points_to_exists():
    packages = ("auditor", "reports", "rules", "reference_impls", "benchmarks")
    sources = (path for package in packages for path in (ROOT / package).rglob("*.py") if "checks" not in path.parts)
    named = {page for path in sources for page in re.findall(r"docs/[\w.-]+\.md", path.read_text("utf-8"))}
    assert set() < named <= {f"docs/{page.name}" for page in PAGES}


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
