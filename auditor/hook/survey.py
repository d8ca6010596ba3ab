"""The static pass as the hook makes it: piece by piece, with each piece's result remembered.

There are three kinds of piece: each part of the code, the files that are no code, and the project as a whole. A first
run works out the same pieces as a later one, so what is remembered can never change what is reported.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from auditor.hook.memory import Memory, Reads
from auditor.hook.parts import Part, Watched, linked_paths, parts_of
from auditor.hook.spreading import spread
from auditor.hook.worktree import Files
from reports.hook.check_text import About, Checked
from rules.documents.excerpts import with_marked_lines
from rules.finding import Excerpt, Finding, Place, Skip
from rules.rule import SOURCE_PACKAGES, static_rule, static_rule_ids
from rules.source.packaging import Use, package_uses
from rules.source.project import Project
from rules.source.source import kind_of
from rules.static import in_order, run_rules, unreadable
from rules.triggers import triggered

# These gather many files into one finding. They read no code: only paths, documents, and the packages in use.
_ON_PATHS = ("committed-junk",)
_ON_PACKAGES = ("undeclared-dependency", "unpinned-dependency")
_WORTH_SPREADING = 100_000  # characters of code; with fewer, starting other processes costs more than it saves


class _Piece(NamedTuple):
    findings: list[Finding]
    skips: list[Skip]
    rules: list[About]
    uses: list[Use]


class _Task(NamedTuple):
    """The work on one piece. `given` is all that it depends on besides the files that it reads."""

    slot: tuple[str, str]
    sources: list[str]
    focus: list[str]
    given: object
    work: Callable[[Part], _Piece]

    @property
    def question(self) -> object:
        return self.sources, self.focus, self.given


class Survey:
    """`checked` is the outcome, before anything is silenced."""

    def __init__(self, files: Files, focus: list[str]) -> None:
        self.whole = Project(files, focus=focus)
        self._files, self._memory = files, Memory(files)
        # A notebook or a Cython file can be read only while it is in focus.
        self._opened = [path for path in focus if kind_of(path) in ("notebook", "cython")]
        self._parts = parts_of(self.whole, self._links)
        self._part_at = {path: part for part in self._parts for path in part}
        pieces = self._pieces([self._code(part) for part in self._parts])
        if others := [path for path in focus if path not in self._part_at]:
            pieces += self._pieces([self._others(others)])
        pieces += self._pieces([self._project(focus, [use for piece in pieces for use in piece.uses])])
        self._memory.save()
        self.checked = Checked(
            in_order(found for piece in pieces for found in piece.findings),
            list(dict.fromkeys(skip for piece in pieces for skip in piece.skips)),
            {about.id: about for piece in pieces for about in piece.rules},
            len(focus),
        )
        self._projects: dict[str, Project] = {}

    def project_of(self, found: Finding) -> Project:
        """The part in which a finding was made, and in which its fix is to be made."""
        if not (part := self._part_at.get(found.path or "")):
            return self.whole
        if part[0] not in self._projects:
            self._projects[part[0]] = Part(self.whole, self._files, part, list(filter(self.whole.in_focus, part)))
        return self._projects[part[0]]

    def _links(self, path: str) -> list[str]:
        links: list[str] | None = self._memory.recall(("links", path))
        if links is None:
            files = Watched(self._files)
            links = linked_paths(Part(self.whole, files, self.whole.sources, ()), path)
            self._memory.keep(("links", path), None, files.reads, links)
        return links

    def _code(self, sources: list[str]) -> _Task:
        def work(part: Part) -> _Piece:
            around = [module.text for module in part.modules if not part.in_focus(module.path)]
            may_fire = triggered([*part.focused, *(module.text for module in part.checked)], around)
            piece = _run(part, (rule for rule in may_fire if rule not in (*_ON_PATHS, *_ON_PACKAGES)))
            return piece._replace(skips=[*unreadable(part), *piece.skips], uses=package_uses(part))

        focus = list(filter(self.whole.in_focus, sources))
        # Only the prose of a notebook makes a rule look at files outside its part.
        opened = self._opened if any(kind_of(path) == "notebook" for path in sources) else []
        return _Task(("code", sources[0]), sources, focus, opened, work)

    def _others(self, focus: list[str]) -> _Task:
        left_out = {*static_rule_ids(SOURCE_PACKAGES), *_ON_PATHS, *_ON_PACKAGES}
        rules = [rule for rule in static_rule_ids() if rule not in left_out]
        return _Task(("others", ""), self.whole.sources, focus, self._opened, lambda part: _run(part, rules))

    def _project(self, focus: list[str], uses: list[Use]) -> _Task:
        def work(part: Part) -> _Piece:
            part.take_as_known(package_uses, sorted(uses, key=lambda use: use.place.path))
            return _run(part, (*_ON_PATHS, *(_ON_PACKAGES if uses else ())))

        return _Task(("project", ""), self.whole.sources, focus, list(map(_plain_use, uses)), work)

    def _pieces(self, tasks: list[_Task]) -> list[_Piece]:
        """What could not be checked is not remembered, and so is tried again."""
        answers = [self._memory.recall(task.slot, task.question) for task in tasks]
        new = [number for number, answer in enumerate(answers) if answer is None]
        paths = (path for number in new if tasks[number].slot[0] == "code" for path in tasks[number].sources)
        size = sum(len(module.text) for path in paths if (module := self.whole.module(path)))
        outcomes = spread(lambda number: self._answer(tasks[number]), new, is_long=size > _WORTH_SPREADING)
        for number, (reads, answer, is_whole) in zip(new, outcomes, strict=True):
            answers[number] = answer
            if is_whole:
                self._memory.keep(tasks[number].slot, tasks[number].question, reads, answer)
        return [_restored(*answer) for answer in answers]

    def _answer(self, task: _Task) -> tuple[Reads, object, bool]:
        files = Watched(self._files)
        piece = task.work(Part(self.whole, files, task.sources, task.focus))
        return files.reads, _plain(piece), not piece.skips


def _run(part: Part, ids: Iterable[str]) -> _Piece:
    results = run_rules(part, map(static_rule, ids))
    findings = [with_marked_lines(part, result) for result in results if isinstance(result, Finding)]
    rules = [About.of(static_rule(rule)) for rule in dict.fromkeys(found.rule for found in findings)]
    return _Piece(findings, [result for result in results if isinstance(result, Skip)], rules, [])


def _plain(piece: _Piece) -> object:
    """A finding of the hook has no other parts than related places and excerpts."""
    findings = [
        vars(found) | {"related": list(map(vars, found.related)), "excerpts": list(map(vars, found.excerpts))}
        for found in piece.findings
    ]
    return findings, list(map(vars, piece.skips)), list(map(tuple, piece.rules)), list(map(_plain_use, piece.uses))


def _plain_use(use: Use) -> object:
    return use.package, vars(use.place), use.installs


def _restored(findings: list[Any], skips: list[Any], rules: list[Any], uses: list[Any]) -> _Piece:
    def finding(fields: dict[str, Any]) -> Finding:
        related = tuple(Place(**place) for place in fields["related"])
        excerpts = tuple(Excerpt(**excerpt) for excerpt in fields["excerpts"])
        return replace(Finding(**fields), related=related, excerpts=excerpts)

    used = [Use(package, Place(**place), installs) for package, place, installs in uses]
    abouts = [About(*about) for about in rules]
    return _Piece(list(map(finding, findings)), [Skip(**skip) for skip in skips], abouts, used)
