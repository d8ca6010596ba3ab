"""The edits to try on one failing input, the likeliest first."""

from collections.abc import Iterator, Sequence

from reference_impls.declared.comparison import STREAM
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
_POINTED_AT = 2.0  # the weight of a line at which another rule has found a fault
_STATIC_PRIOR = 1.5
_FAR_WEIGHT = 0.5  # a value of the wrong type may also crash far from where it was taken
_NEAR_WEIGHT = 4  # one slip often takes two edits, side by side


class Candidates:
    def __init__(self, runner: Runner, failing: Sequence[Example], passing: Sequence[Example]) -> None:
        self._runner, subject = runner, runner.subject
        traced = max(1, min(_TRACED, int(_MOST_TRACING / runner.weight() / 4)))
        self._failing, self._passing = list(failing[:traced]), list(passing[:traced])
        self._prints = STREAM in subject.task.solve(subject.tiny.case) or not subject.tiny.run.written
        self._pointed_at = {(finding.path, finding.line) for finding in faults_in_code(subject)}
        self._static_fixes = list(rule_edits(runner))
        self._types: dict[tuple[str, int, str], frozenset[str]] = {}
        self._edits: list[Edit] = []
        self._typed: set[tuple[str, int, str]] | None = None

    def ranked(self, target: Example, chain: Chain) -> list[tuple[float, Edit]]:
        """Return the edits that can join a chain, each with its score, for an input on which that chain fails."""
        runner = self._runner
        wanted = runner.trial(target, chain).failure_mode
        alike = [other for other in self._failing if not chain and runner.trial(other).failure_mode == wanted]
        failing = [runner.trail(example, chain) for example in (target, *alike)]
        passing = [runner.trail(example) for example in self._passing]
        crash = self.crash(target, chain)
        failing_lines, passing_lines = ([trail.lines for trail in trails] for trails in (failing, passing))
        scores = runner.language.suspicion(failing_lines, passing_lines, crash, prints=self._prints)
        ranked = []
        for edit in self._catalogue([*failing, *passing]):
            places = [(edit.path, line) for line in edit.lines]
            score = max(scores.get(place, 0) * (_POINTED_AT if place in self._pointed_at else 1) for place in places)
            near = [other for other in chain if are_near(edit, other)]
            if edit.kind.guard and any(other.kind.guard for other in near):
                continue  # guards side by side only hide that the value was never stored
            if near:
                score *= _NEAR_WEIGHT
            if edit.kind.for_crash and not any(_is_near(place, crash[-2:]) for place in places):
                score *= _FAR_WEIGHT if crash and not edit.kind.named else 0
            if score and not any(edit.overlaps(other) for other in chain):
                ranked.append((score * edit.kind.prior, edit))
        return sorted(ranked, key=lambda pair: -pair[0])

    def removals_at(self, edit: Edit) -> list[Edit]:
        """Return the edits that only take code away from the line of another."""
        return [
            other
            for other in self._edits
            if other.kind.removes_code and (other.path, other.lines) == (edit.path, edit.lines)
        ]

    def crash(self, target: Example, chain: Chain) -> list[Line]:
        """Return the lines of the original files in a run's traceback, innermost last, or the loops that hang."""
        run, own = self._runner.trial(target, chain, short_limit=True).run, self._runner.patcher.original_line
        if run.ending == "timed-out":
            return self._runner.language.endless_loops(self._runner.trail(target, chain).lines)
        frames = run.failure.frames if run.failure and not run.ok else ()
        lines = [(frame.path, own(chain, frame.path, frame.line or 0)) for frame in frames]
        if run.recurses_endlessly:  # only the calls that repeat say anything
            return sorted({line for line in lines if lines.count(line) > 2})
        return lines

    def _catalogue(self, trails: list[Trail]) -> list[Edit]:
        """The edits depend on the types seen, so they are made again when a run reaches a function that none had."""
        types = self._types
        for trail in trails:
            for key, held in trail.types.items():
                types[key] = types.get(key, frozenset()) | held
        if self._typed != set(types):
            self._typed, self._edits = set(types), list(self._static_fixes)
            self._edits += [edit for edit in self._runner.language.edits(types) if edit not in self._static_fixes]
        return self._edits


def faults_in_code(subject: Subject) -> list[Finding]:
    """Return the findings that name a line which can make a result wrong, and that rest on no failing run."""
    rules = all_rules()
    return [
        finding
        for finding in subject.findings.values()
        if rules[finding.rule].theme in RESULT_THEMES and not rules[finding.rule].symptom
        if finding.line and not finding.proposed and finding.severity != "strength"
    ]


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
