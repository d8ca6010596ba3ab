"""C, C++ and Java, whose candidates are variants of a schema.

The program as it was handed in is always run from its ordinary build. A schema only stands in for a patched one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import sqrt

from reference_impls.common.errors import InputError
from reference_impls.common.task import Case
from rules.lab import Experiment, Failure, Inspection, NotChecked, Run, SchemaRun, if_possible
from rules.repair.edits import Chain, Edit, Patcher
from rules.repair.languages.builds import Build, Builds
from rules.repair.languages.grammar import GRAMMARS
from rules.repair.languages.language import HeldTypes, Line, Lines, Trail
from rules.repair.languages.listing import edits_of
from rules.repair.languages.printing import KINDS, Outputs
from rules.repair.languages.schema import Unit
from rules.repair.languages.syntax import text_of
from rules.repair.languages.variables import Program
from rules.subject import Subject

# A candidate that loops is stopped by the count of its visits to units, which is the same on any machine.
_VISITS_PER_SECOND, _PATIENCE = 5_000_000, 20  # of its limit, and times those of the original on top
_LEAST_LIMIT, _LONG_LIMIT = 0.1, 3.0  # CPU seconds
_RUNAWAY = 100_000  # visits before a crash on a small input, which tell of an endless recursion
_UNOPTIMISED, _START_UP = 40, 0.02  # how much slower a schema may be, and seconds added before that
_ENDLESS = 1 << 60
_VISITS_PER_STEP = 5
_WORTH_A_BUILD = 0.45  # the least prior of an edit outside every function, which needs a build of its own
_MOST_INSPECTED = 4  # inputs on which a patch is run under the sanitizers
_MOST_BUILDS = {"c": 24, "c++": 12, "java": 24}  # for sifting candidates
_ORDINARY_BUILD = 1.0  # CPU seconds that are charged for one, since its own time is not told
_POINTED_AT, _OUTSIDE_FUNCTIONS = 2.0, 0.3  # the weights of a line in a crash's stack, and of one that never runs


class Compiled:
    """Meets `Language`."""

    least_work = 2.0  # each run starts a process, or loads classes

    def __init__(self, subject: Subject) -> None:
        self._subject, self._grammar = subject, GRAMMARS[subject.language]
        self._ordinary: dict[str, Run] = {}  # these three by `_name`
        self._unchanged: dict[str, SchemaRun] = {}
        self._inspections: dict[str, Inspection] = {}
        self._scores: dict[Line, float] = {}
        self._expected: list[Edit] = []
        self._latest_built: Chain = ()
        self._cpu = self._charged = 0.0  # of the work that is no candidate's own run

    @cached_property
    def programs(self) -> list[Program]:
        programs = []
        for path in self._subject.sources:
            with suppress(InputError):
                programs.append(Program(path, text_of(self._subject.project.files[path]), self._grammar))
        return programs

    @cached_property
    def patcher(self) -> Patcher:
        return Patcher(self._subject.project, self.programs)

    def edits(self, types: HeldTypes) -> list[Edit]:
        return [self._at_a_line_that_ran(edit) for edit in self._edits]

    def suspicion(
        self, failing: Sequence[Lines], passing: Sequence[Lines], crash: Sequence[Line], prints: bool
    ) -> dict[Line, float]:
        """The score is Ochiai's coefficient, and more for the lines of a crash or of a sanitizer's report."""
        reports = (each.error for each in self._inspections.values() if each.error)
        pointed_at = {*crash, *((frame.path, frame.line) for error in reports for frame in error.frames)}
        in_units = {(unit.program.path, line) for unit in self._builds.original.layout.units for line in unit.lines}
        edited = {(edit.path, line) for edit in self._edits for line in edit.lines}
        self._scores = dict.fromkeys(edited - in_units, _OUTSIDE_FUNCTIONS)
        for line in failing[0]:
            failed, passed = (sum(line in run for run in runs) for runs in (failing, passing))
            ochiai = failed / sqrt(len(failing) * (failed + passed))
            self._scores[line] = ochiai * (_POINTED_AT if line in pointed_at else 1)
        return self._scores

    def endless_loops(self, executed: Lines) -> list[Line]:
        loops = []
        for program in self.programs:
            for loop in program.nodes("for", "while", "do"):
                after, test = loop.next_named_sibling, program.condition(loop) or loop
                has_left = after is not None and (program.path, program.line(after.start_byte)) in executed
                if (program.path, program.line(loop.start_byte)) in executed and not has_left:
                    loops.append((program.path, program.line(test.start_byte)))
        return sorted(loops)

    def expect(self, edits: Iterable[Edit]) -> None:
        self._expected = list(edits)

    def run(self, case: Case, chain: Chain, limit: float, is_small: bool, is_screening: bool = False) -> Run:
        if not chain:
            return self._as_handed_in(case, limit)
        if not self._has_schema(case, chain, limit):
            run = self._built_anew(case, chain, limit)
        elif is_screening and self._builds.is_spent_for(chain, _MOST_BUILDS[self._subject.language]):
            run = self._not_built(case)
        else:
            run = self._candidate(case, chain, limit, is_brief=is_small and is_screening)[1].run
            # Undefined behaviour may differ between builds, so a candidate that changes nothing must seem to do so.
            unchanged = self._without_edits(case, limit).run
            if (run.ending, run.outputs, run.failure) == (unchanged.ending, unchanged.outputs, unchanged.failure):
                run = replace(self._as_handed_in(case, limit), cpu=run.cpu)
        return replace(run, cpu=run.cpu + self._uncharged())

    def is_sound(self, chain: Chain, cured: Sequence[Case]) -> bool:
        """It must build as ordinary source. A blind edit must not pass by undefined behaviour that it brings in."""
        subject, patch = self._subject, self.patcher.patch(chain)
        run = if_possible(lambda: subject.lab.run(Experiment(subject.tiny.case, patch=patch)))
        if run is None or run.ending == "build-failed":
            return False
        if all(edit.kind.explains for edit in chain):
            return True
        for case in cured[:_MOST_INSPECTED]:
            seen = subject.lab.toolchain.inspect(case, patch, _LONG_LIMIT)
            self._cpu += seen.cpu
            if seen.error and not self._was_there(seen.error, chain, case):
                return False
        return True

    def _was_there(self, error: Failure, chain: Chain, case: Case) -> bool:
        """Say whether the program as it was handed in has this error too."""
        before, place = self.inspect(case).error, error.frames[-1]
        line = self.patcher.original_line(chain, place.path, place.line or 0)
        return before is not None and (before.kind, before.place) == (error.kind, replace(place, line=line))

    def trace(self, case: Case, chain: Chain, limit: float, is_small: bool, hangs: bool) -> Trail:
        """Each unit counts its visits, which also works for a run that crashes or never ends."""
        subject = self._subject
        if case == subject.tiny.case and all(trial.is_sound for trial in (subject.tiny, *subject.required)):
            return Trail()  # a program that may well be right is not worth a build yet
        if not self._has_schema(case, chain, limit):
            return Trail(frozenset((edit.path, line) for edit in self._edits for line in edit.lines))
        build, seen = self._candidate(case, chain, _LEAST_LIMIT if hangs else limit, is_brief=is_small)
        units = [unit for unit in build.baked.layout.units if unit.number in seen.visits]
        lines = {(unit.program.path, line) for unit in units for line in unit.lines}
        for unit in (variant.unit for variant in build.variants(chain) or () if variant.unit.number in seen.visits):
            lines |= {(unit.program.path, line) for line in unit.spanned}  # a copy counts no visits inside
        own = frozenset((path, self.patcher.original_line(build.baked.chain, path, line)) for path, line in lines)
        return Trail(own, {}, _length(seen) // _VISITS_PER_STEP, seen.run.cpu + self._uncharged())

    def unread_arguments(self, chain: Chain, path: str) -> set[tuple[str, str]]:
        return Program(path, self.patcher.text(chain, path), self._grammar).unread_arguments()

    def tests_at(self, chain: Chain, path: str, lines: set[int]) -> list[Unit]:
        """Return the conditions on some lines of a file under a chain."""
        tests = (unit for unit in self._builds.baked(chain).layout.units if unit.form == "condition")
        return [test for test in tests if test.program.path == path and lines.intersection(test.spanned)]

    def count_one_sided(self, chain: Chain, tests: Sequence[Unit], cases: Sequence[Case]) -> int:
        """Count the tests that go the same way every time. Without a schema, none is known to."""
        visits: Counter[int] = Counter()
        for case in cases:
            if not any(test.is_one_sided(visits) for test in tests) or not self._has_schema(case, chain, _LONG_LIMIT):
                return 0
            if not (build := self._builds.with_baked(chain).name):
                return 0
            seen = self._subject.lab.toolchain.run(build, case, {}, _LONG_LIMIT, _VISITS_PER_SECOND)
            self._cpu += seen.run.cpu
            visits.update(seen.visits)
        return sum(test.is_one_sided(visits) for test in tests)

    def inspect(self, case: Case) -> Inspection:
        """Return what the sanitizers see of the program as it was handed in. Its one build is not charged."""
        if _name(case) not in self._inspections:
            self._inspections[_name(case)] = self._subject.lab.toolchain.inspect(case, {}, _LONG_LIMIT)
        return self._inspections[_name(case)]

    @cached_property
    def _edits(self) -> list[Edit]:
        outputs = Outputs.of(self._subject)
        edits = (edit for program in self.programs for edit in edits_of(program, outputs))
        edits = (edit for edit in edits if not any(map(edit.overlaps, self._builds.adaptations)))
        return [edit for edit in edits if edit.kind.prior >= _WORTH_A_BUILD or self._builds.original.variants(edit)]

    @cached_property
    def _builds(self) -> Builds:
        return Builds(self._subject.lab.toolchain, self.patcher, self._grammar, self._likeliest)

    def _at_a_line_that_ran(self, edit: Edit) -> Edit:
        """Of the print statements that have one mistake, the one that the failing run executed is named first."""
        ran = [line for line in edit.lines if (edit.path, line) in self._scores]
        if not ran or ran[0] == edit.lines[0] or edit.kind.reason not in (kind.reason for kind in KINDS):
            return edit
        return replace(edit, lines=tuple(dict.fromkeys((*ran, *edit.lines))), old="", new="")

    def _likeliest(self) -> list[Edit]:
        """Before any line has a score, a build takes the edits by their kind alone."""

        def score(edit: Edit) -> float:
            lines = (self._scores.get((edit.path, line), 0) for line in edit.lines)
            return edit.kind.prior * (max(lines) if self._scores else 1)

        return [*self._expected, *sorted(self._edits, key=score, reverse=True)]

    def _has_schema(self, case: Case, chain: Chain, limit: float) -> bool:
        are_splices = all(
            edit.files is None and not any(map(edit.overlaps, self._builds.adaptations)) for edit in chain
        )
        return are_splices and bool(self._without_edits(case, limit).visits)

    def _as_handed_in(self, case: Case, limit: float) -> Run:
        known = self._ordinary.get(_name(case))
        given = (trial.run for trial in (self._subject.tiny, *self._subject.required) if trial.case == case)
        known = known or next(given, None) or self._subject.lab.run_small(Experiment(case), limit)
        self._ordinary[_name(case)] = known
        return known

    def _without_edits(self, case: Case, limit: float) -> SchemaRun:
        """Run the schema with nothing chosen. If it hides what the ordinary build shows, it is made stricter."""
        if _name(case) in self._unchanged:
            return self._unchanged[_name(case)]
        subject, builds, ordinary = self._subject, self._builds, self._as_handed_in(case, limit)
        build = builds.holding(())[0]
        if not build.name:
            return SchemaRun(ordinary, {})
        most = int(_LEAST_LIMIT * _VISITS_PER_SECOND) if ordinary.ending == "timed-out" else _ENDLESS
        # An optimiser may have removed a loop that the schema would go round for seconds.
        seen = subject.lab.toolchain.run(build.name, case, {}, _UNOPTIMISED * (_START_UP + ordinary.cpu), most)
        self._cpu += seen.run.cpu
        self._unchanged[_name(case)] = seen
        if self._grammar.is_java or subject.judged(ordinary).is_sound:
            return seen
        if ordinary.ending == "crashed" and not self._inspections:
            self.inspect(case)
        is_hidden, differs = subject.judged(seen.run).is_sound, seen.run.outputs != ordinary.outputs
        if builds.strictness == "zeros" and ordinary.ok and differs:
            builds.start_again("pattern")
        elif builds.strictness != "sanitizers" and is_hidden and self.inspect(case).error:
            builds.start_again("sanitizers")
        else:
            return seen
        self._unchanged.clear()
        return self._without_edits(case, limit)

    def _candidate(self, case: Case, chain: Chain, limit: float, is_brief: bool = False) -> tuple[Build, SchemaRun]:
        """A run that `is_brief` and still recurses without end is cut short, and counts as the crash that it was."""
        unchanged = self._without_edits(case, limit)
        build, variants = self._builds.holding(chain)
        if not build.name or build.refused.intersection(variants):
            return build, SchemaRun(self._not_built(case), {})
        if not build.baked.chain and not any(variant.unit.may_be_reached(unchanged.visits) for variant in variants):
            return build, replace(unchanged, run=replace(unchanged.run, cpu=0))
        most = int(limit * _VISITS_PER_SECOND) + _PATIENCE * _length(unchanged)
        if is_cut := is_brief and unchanged.run.ending == "crashed" and sum(unchanged.visits.values()) > _RUNAWAY:
            most = min(most, sum(unchanged.visits.values()) // _PATIENCE)
        chosen = {variant.unit.number: build.numbers[variant] for variant in variants}
        seen = self._subject.lab.toolchain.run(build.name, case, chosen, max(limit, _LEAST_LIMIT), most)
        if is_cut and seen.run.ending == "timed-out":
            return build, replace(seen, run=replace(unchanged.run, cpu=seen.run.cpu))
        failure = seen.run.failure and self._renumbered(seen.run.failure, build.baked.chain, chain)
        return build, replace(seen, run=replace(seen.run, failure=failure))

    def _renumbered(self, failure: Failure, baked: Chain, chain: Chain) -> Failure:
        """A schema keeps the line numbers of the baked text, and a run is to give those of the patched one."""
        own, frames = self.patcher.original_line, []
        moved = sum(splice.text.count("\n") + 1 for edit in chain for splice in edit.splices)
        for frame in failure.frames:
            line = own(baked, frame.path, frame.line or 0)
            near = range(line + moved, max(line - moved, 0) - 1, -1)
            frames.append(replace(frame, line=next((n for n in near if own(chain, frame.path, n) == line), line)))
        return replace(failure, frames=tuple(frames))

    def _built_anew(self, case: Case, chain: Chain, limit: float) -> Run:
        """This is for a patch that comes as whole files, and for a program whose schema does not work."""
        self._cpu += _ORDINARY_BUILD * (chain != self._latest_built)
        self._latest_built = chain
        try:
            return self._subject.lab.run_small(Experiment(case, patch=self.patcher.patch(chain)), limit)
        except NotChecked:
            return self._not_built(case)

    def _not_built(self, case: Case) -> Run:
        return Run("", Experiment(case), "", "build-failed", 0, 0, {}, {})

    def _uncharged(self) -> float:
        """Return the CPU time of builds and checks since the last call, so that it counts against the search."""
        before, self._charged = self._charged, self._cpu + self._builds.cpu
        return self._charged - before


def _length(seen: SchemaRun) -> int:
    """Count a run's visits. One that hangs, or recurses until the stack ends, says nothing of a right one's length."""
    return sum(seen.visits.values()) if seen.run.ok else 0


def _name(case: Case) -> str:
    return repr((case.id, case.args, hash(tuple(case.inputs.items()))))
