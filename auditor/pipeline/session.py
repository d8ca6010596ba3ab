"""One open submission: its programs are found, its code is read, and its assignments become subjects for the rules."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from auditor.cache.memo import Memo
from auditor.course.cases import CourseCase, keywords_of
from auditor.course.data import copies_in, data_in
from auditor.course.model import Assignment
from auditor.discovery.absence import Absence, is_foreign
from auditor.discovery.candidates import Candidate, Profile, owners, rank
from auditor.discovery.choice import Choice, choose
from auditor.discovery.confirmation import Confirmer
from auditor.discovery.disclosure import adaptations
from auditor.intake.snapshot import normal
from auditor.intake.submission import Opened, open_submission
from auditor.lab.call import Call
from auditor.lab.function_lab import lab_for
from auditor.lab.program_lab import ProgramLab
from auditor.lab.workshop import Workshop
from auditor.pipeline.ledger import Ledger
from auditor.pipeline.marking import marking_of
from auditor.pipeline.request import Correction, Request
from auditor.runtimes.languages import language_of, sources_of
from auditor.runtimes.provider import Runtimes
from auditor.sandbox.choose import choose_sandbox
from reference_impls.common.errors import InputError
from reference_impls.common.task import Task
from reference_impls.common.text import titled
from rules.documents.library import library
from rules.finding import Finding
from rules.handout import Handout
from rules.lab import NotChecked
from rules.rule import all_rules
from rules.source.project import Project
from rules.static import run_static
from rules.subject import Subject

Progress = Callable[[str], None]


@contextmanager
def open_session(
    source: object, request: Request, progress: Progress = lambda step: None, name: str | None = None
) -> Iterator["Session"]:
    progress("제출물을 여는 중")
    with open_submission(str(source), request.selection, name) as opened:
        yield Session(opened, request, progress)


class Session:
    def __init__(self, opened: Opened, request: Request, progress: Progress = lambda step: None) -> None:
        self.opened, self.request, self.progress = opened, request, progress
        self._profiles = [Profile(assignment, keywords_of(assignment)) for assignment in request.course.assignments]
        self._prepared: dict[str, tuple[Task, list[CourseCase]]] = {}
        self.labs: dict[str, ProgramLab] = {}

    @cached_property
    def workshop(self) -> Workshop:
        """Raises `NotChecked` where nothing may run."""
        if not self.request.run:
            raise NotChecked("`--no-run` 옵션에 따라 실행하지 않았다.")
        sandbox = choose_sandbox(self.request.allow_uncontained)
        runtimes = Runtimes(sandbox, self.request.allow_large)
        return Workshop(sandbox, runtimes, self.request.course.limits, Project(self.opened.files), self.opened.history)

    @cached_property
    def ranked(self) -> dict[str, list[Candidate]]:
        """The files that may be each assignment's program, by reading alone."""
        return rank(Project(self.opened.files), self._profiles, self.request.only)

    @cached_property
    def absence(self) -> Absence:
        return Absence(self.opened, self.project, self._profiles, self.ranked, self.handout, self.foreign)

    @cached_property
    def foreign(self) -> bool:
        """Whether the code is not of this course. A TA who names an assignment or a file has said that it is."""
        if self.request.no_course:
            return True
        return not (self.request.only or self.request.corrections) and is_foreign(self.opened.files, self.ranked)

    @cached_property
    def choices(self) -> dict[str, Choice]:
        """The program of each assignment that has one. Those that were not asked for are only read, not run."""
        choices: dict[str, Choice] = {}
        if self.foreign:
            return choices
        for assignment in self.request.course.assignments:
            candidates, call = self._corrected(assignment, self.ranked[assignment.id])
            if candidates and (choice := self._choose(assignment, candidates, call)):
                choices[assignment.id] = choice
        return choices

    @cached_property
    def project(self) -> Project:
        return Project(self.opened.files, {name: choice.entry for name, choice in self.choices.items()})

    @cached_property
    def owners(self) -> dict[str, str]:
        """The assignment of each path. A module belongs to the one program that uses it, wherever it lies."""
        if self.foreign:
            return {}
        entries = self.project.entries
        uses = {name: set(sources_of(self.project, entry)) for name, entry in entries.items() if language_of(entry)}
        users = Counter(path for paths in uses.values() for path in paths)
        sole = {path: name for name, paths in uses.items() for path in paths if users[path] == 1}
        return owners(list(self.opened.files), entries, self._profiles) | sole

    @cached_property
    def handout(self) -> Handout:
        """The starter code of all the course's assignments."""
        assignments = self.request.course.assignments
        given = {f"{one.id}/{path}": data for one in assignments for path, data in one.staff.starter.items()}
        return Handout(given, self.project)

    @cached_property
    def ledger(self) -> Ledger:
        """The results so far, starting with the static rules'."""
        project = self.project
        self.progress("코드와 문서를 읽는 중")
        library(project).memo = Memo("documents")
        ledger = Ledger(is_given=self.handout.covers)
        for result in run_static(project):
            attributed = replace(result, assignment=self._owner(result)) if isinstance(result, Finding) else result
            if not self.request.only or attributed.assignment in (None, *self.request.only):
                ledger.add(attributed)
        return ledger

    def _owner(self, finding: Finding) -> str | None:
        """Hygiene that spans assignments belongs to the repository."""
        owner = self.owners.get(finding.path or "")
        elsewhere = any(self.owners.get(place.path, owner) != owner for place in finding.related)
        return None if finding.scope == "hygiene" and elsewhere else owner

    def prepared(self, assignment: Assignment) -> tuple[Task, list[CourseCase]]:
        if assignment.id not in self._prepared:
            task, cases = self.request.prepare(assignment, self._own_data)
            asked = [replace(case, when="required") if case.case.id in self.request.cases else case for case in cases]
            self._prepared[assignment.id] = task, asked
        return self._prepared[assignment.id]

    @property
    def course_inputs(self) -> set[bytes]:
        """The input files of the cases prepared so far."""
        return {data for _, cases in self._prepared.values() for case in cases for data in case.case.inputs.values()}

    def subject(self, assignment_id: str) -> Subject:
        """An assignment with its required cases run, or `NotChecked` with the reason."""
        [assignment] = self.request.course.pick([assignment_id])
        if assignment_id not in self.choices:
            raise NotChecked(f"{assignment_id} 과제의 프로그램을 찾지 못했다.", "`--entry` 옵션으로 파일을 지정한다.")
        entry, confirmed = self.choices[assignment_id].entry, self.choices[assignment_id].outcome
        if isinstance(confirmed, NotChecked):
            raise confirmed
        task, cases = self.prepared(assignment)
        lab = self.labs[assignment_id] = lab_for(self.workshop, confirmed.program, self.request.budget)
        # Discovery has paid for these runs already.
        for trial in (*confirmed.required, confirmed.tiny, *filter(None, (slow.attempt for slow in confirmed.slow))):
            lab.remember(trial.run)
        return Subject(
            assignment=assignment_id,
            task=task,
            entry=entry,
            language="python" if assignment.functions else language_of(entry) or "",
            sources=tuple(sources_of(self.project, entry)),
            paths=frozenset(path for path, owner in self.owners.items() if owner == assignment_id),
            course_files=self._course_files,
            project=self.project,
            history=self.opened.history,
            lab=lab,
            cases={case.case.id: case.case for case in cases if not case.hidden},
            required=confirmed.required,
            tiny=confirmed.tiny,
            rule_ids=frozenset(all_rules()),
            slow=confirmed.slow,
            marking=marking_of(self.request, confirmed.program, cases, self.project),
            generated=frozenset(case.case.id for case in cases if case.origin == "generated"),
            forbidden=assignment.forbidden,
            adaptations=adaptations(confirmed, self.project),
            supplied_patch=self.request.corrections.get(assignment_id, Correction()).patch or "",
            help=self.request.help_for(assignment, entry),
            findings=self.ledger.of(assignment_id),
            observations=self.ledger.observations[assignment_id],
        )

    def _choose(self, assignment: Assignment, candidates: list[Candidate], call: Call | None) -> Choice | None:
        try:
            if assignment not in self.request.assignments:
                raise NotChecked("감사 대상으로 고르지 않은 과제다.")
            workshop = self.workshop
        except NotChecked as reason:
            return Choice(candidates[0].path, reason) if candidates[0].likely else None
        self.progress(f"{titled(assignment.id, assignment.title)}: 환경을 준비하고 필수 케이스를 실행하는 중")
        task, cases = self.prepared(assignment)
        required = [case.case for case in cases if case.when == "required" and not case.hidden]
        confirmer = Confirmer(workshop, assignment, task, self._course_files, self.request.timings[assignment.id])
        return choose(confirmer, candidates, required, call)

    def _corrected(self, assignment: Assignment, ranked: list[Candidate]) -> tuple[list[Candidate], Call | None]:
        correction = self.request.corrections.get(assignment.id)
        if correction is None or (correction.entry is None and correction.call is None):
            return ranked, None
        try:
            call = None if correction.call is None else Call(args=tuple(shlex.split(correction.call)))
        except ValueError as error:
            raise InputError(
                f"{assignment.id} 과제의 인자 틀에 닫히지 않은 따옴표가 있다: {correction.call}"
            ) from error
        if correction.entry is None:
            return ranked[:1], call
        entry = normal(correction.entry).replace("\\", "/").removeprefix("./")
        if entry not in self.opened.files:
            raise InputError(f"{assignment.id} 과제의 프로그램으로 지정한 파일이 제출물에 없다: {entry}")
        return [Candidate(entry, score=0, takes_arguments=True)], call

    @cached_property
    def _course_files(self) -> frozenset[str]:
        return frozenset(copies_in(self.request.course, self.opened.files))

    @cached_property
    def _own_data(self) -> dict[str, bytes]:
        request = self.request
        return data_in(request.course, self.opened.files, have=request.data.keys()) if request.own_data else {}
