"""The edits to try on one failing input, the likeliest first."""

from collections.abc import Iterator, Mapping, Sequence
from math import sqrt

from reference_impls.declared.comparison import STREAM
from rules.experiments.contracts import suspect_lines
from rules.finding import Finding
from rules.repair.edits import Chain, Edit, Kind, are_near, line_splices
from rules.repair.languages.language import Line, Trail
from rules.repair.patch import own_fix
from rules.repair.runner import Example, Runner
from rules.rule import all_rules
from rules.source.source import source_text
from rules.subject import Subject

RESULT_THEMES = ("correctness", "wiring", "edges")  # of the rules whose faults can make a result wrong
_TRACED = 3  # failing inputs, and as many passing ones
_MOST_TRACING = 100  # units of work for them
_POINTED_AT = 3.0  # the weight of a line at which another rule has found a fault, or a contract breaks
_MORE_TYPES = 1.2  # the edits are made anew once so many times as many types of variables have been seen
_STATIC_PRIOR = 1.5
_FAR_WEIGHT = 0.5  # a value of the wrong type may also crash far from where it was taken
_NEAR_WEIGHT = 4  # one slip often takes two edits, side by side


class Candidates:
    def __init__(self, runner: Runner, failing: Sequence[Example], passing: Sequence[Example]) -> None:
        self._runner, subject = runner, runner.subject
        traced = max(1, min(_TRACED, int(_MOST_TRACING / runner.weight() / 4)))
        self._failing, self._passing = list(failing[:traced]), list(passing[:traced])
        self.traced = [*self._failing, *self._passing]
        self._prints = STREAM in subject.task.solve(subject.tiny.case) or not subject.tiny.run.written
        self._pointed_at = {(finding.path or "", finding.line or 0) for finding in faults_in_code(subject)}
        self._static_fixes = list(rule_edits(runner))
        self._types: dict[tuple[str, int, str], frozenset[str]] = {}
        self._edits: list[Edit] = []
        self._typed = -1  # how many had been seen when the edits were made

    def ranked(self, target: Example, chain: Chain) -> list[tuple[float, Edit]]:
        """Return the edits to try after a chain, each with its score, for an input on which that chain fails."""
        runner = self._runner
        wanted = runner.trial(target, chain).failure_mode
        alike = [other for other in self._failing if not chain and runner.trial(other).failure_mode == wanted]
        failing = [runner.trail(example, chain) for example in (target, *alike)]
        passing = [runner.trail(example) for example in self._passing]
        crash = self.crash(target, chain)
        failing_lines, passing_lines = ([trail.lines for trail in trails] for trails in (failing, passing))
        scores = runner.language.suspicion(failing_lines, passing_lines, crash, prints=self._prints)
        pointed_at = self._pointed_at.union(() if chain else broken_lines(runner, target))
        weights: dict[object, float] = {}  # most edits share their lines with many others
        ranked = []
        for edit in self._catalogue([*failing, *passing]):
            kind = edit.kind
            place = edit.path, edit.lines, edit.anchor, kind.for_crash, kind.named, kind.guard, not edit.old
            if place not in weights:
                weights[place] = _weight(edit, chain, scores, pointed_at, crash)
            if weights[place]:
                ranked.append((weights[place] * kind.prior, edit))
        return sorted(ranked, key=lambda pair: -pair[0])

    def repeated(self, edit: Edit) -> Edit | None:
        """Return the edit that applies a harmless idiom to the very same code in other lines too, if there is one."""
        if not edit.kind.harmless:
            return None
        lines = self._runner.patcher.texts[edit.path].text.split("\n")
        for other in self._edits:
            is_wider = other.kind.reason == edit.kind.reason and set(other.splices) > set(edit.splices)
            if is_wider and other.path == edit.path and all(edit.old in lines[line - 1] for line in other.lines):
                return other
        return None

    def crash(self, target: Example, chain: Chain) -> list[Line]:
        """Return the lines of the original files in a run's traceback, innermost last, or the loops that hang."""
        run = self._runner.trial(target, chain, short_limit=True).run
        if run.ending == "timed-out":
            return self._runner.language.endless_loops(self._runner.trail(target, chain).lines)
        lines = self._runner.traceback(target, chain)
        if run.recurses_endlessly:  # only the calls that repeat say anything
            return sorted({line for line in lines if lines.count(line) > 2})
        return lines

    def _catalogue(self, trails: list[Trail]) -> list[Edit]:
        """The edits depend on the types seen, so they are made again when runs reach much that none had."""
        types = self._types
        for trail in trails:
            for key, held in trail.types.items():
                types[key] = types.get(key, frozenset()) | held
        if (seen := sum(map(len, types.values()))) > self._typed * _MORE_TYPES:
            self._typed, self._edits = seen, list(self._static_fixes)
            self._edits += [edit for edit in self._runner.language.edits(types) if edit not in self._static_fixes]
        return self._edits


def _weight(edit: Edit, chain: Chain, scores: Mapping[Line, float], pointed_at: set[Line], crash: list[Line]) -> float:
    """Return how much an edit's place speaks for it."""
    places = [(edit.path, line) for line in (*edit.lines, edit.anchor)]
    weight = max(scores.get(place, 0) * (_POINTED_AT if place in pointed_at else 1) for place in places)
    if not edit.old and not edit.kind.named:
        # The lines round a lost statement may have fed nothing else, so a low rank says less against them.
        weight = max(weight, sqrt(weight))
    near = [other for other in chain if are_near(edit, other)]
    if edit.kind.guard and any(other.kind.guard for other in near):
        return 0  # guards side by side only hide that the value was never stored
    if edit.kind.for_crash and not any(_is_near(place, crash[-2:]) for place in places):
        weight *= _FAR_WEIGHT if crash and not edit.kind.named else 0
    return weight * _NEAR_WEIGHT if near else weight


def broken_lines(runner: Runner, example: Example, chain: Chain = ()) -> list[Line]:
    """Return the lines of the original files at which a run on a small input first breaks a contract."""
    lines = [] if example.origin == "course" else suspect_lines(runner.subject, runner.trial(example, chain))
    return [(path, runner.patcher.original_line(chain, path, line)) for path, line in lines]


def faults_in_code(subject: Subject) -> list[Finding]:
    """Return the findings that name a line which can make a result wrong, and that rest on no failing run."""
    rules = all_rules()
    return [
        finding
        for finding in subject.findings.values()
        if rules[finding.rule].theme in RESULT_THEMES and not rules[finding.rule].symptom
        if finding.line and not finding.proposed and finding.severity != "strength"
    ]


def proven_lines(subject: Subject) -> set[Line]:
    """Return the lines at which a rule saw a serious fault."""
    serious = (fault for fault in faults_in_code(subject) if fault.severity in ("critical", "major"))
    return {(fault.path or "", fault.line or 0) for fault in serious}


def rule_edits(runner: Runner) -> Iterator[Edit]:
    """Yield the static rules' own fixes, as edits that can be combined with others."""
    for finding in runner.subject.findings.values():
        module = next((module for module in runner.modules if module.path == finding.path), None)
        if module and finding.line and all_rules()[finding.rule].theme in RESULT_THEMES:
            patch = own_fix(runner.subject.project, finding)
            if patch and list(patch.files) == [module.path]:
                kind = Kind(patch.reason, _STATIC_PRIOR, named=True)
                splices = line_splices(module.text, source_text(patch.files[module.path]))
                yield Edit(module.path, splices, kind, (finding.line,), module.lines[finding.line - 1].strip())


def _is_near(place: Line, lines: Sequence[Line]) -> bool:
    """Old interpreters name the last line of a statement that spans several."""
    return any(place[0] == path and 0 <= line - place[1] <= 1 for path, line in lines)
