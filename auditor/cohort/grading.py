"""A class from its listing to its index: each audit is saved as it ends, so a second run picks up where one stopped."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from auditor.cohort.job import Done, Job, crashed
from auditor.pipeline.request import Request
from auditor.results.output import stamp_of, write_files
from auditor.results.publishing import corrections_for, publish
from reference_impls.common.error_log import log_error
from reference_impls.common.errors import InputError
from reports.cohort import cohort_files
from reports.overrides import Overrides
from reports.record import Audit, load_audit
from reports.render import render_files
from reports.rubric import grade

Runner = Callable[[Iterable[Job], Request], Iterator[Done]]


@dataclass
class Grading:
    out: Path
    request: Request
    overrides: Overrides | None = None
    audited: list[str] = field(default_factory=list)
    reused: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    _handed_in: set[str] = field(default_factory=set)

    def run(self, sources: Mapping[str, str], runner: Runner, finished: Callable[[str, bool], None]) -> None:
        jobs = (self._job(name, source) for name, source in sources.items())
        for done in runner(jobs, self.request):
            finished(f"{done.name}: {self._save(done)}", done.outcome is None)
        failures = dict(sorted(self.failures.items()))
        files = cohort_files(map(self._regraded, sorted(self.audited)), failures)
        write_files(self.out, {"failures.json": json.dumps(failures, indent=1).encode(), **files})

    @property
    def not_set(self) -> list[str]:
        """An assignment that nobody handed in, and that was not asked for by name, was not set."""
        ids = [] if self.request.only else [assignment.id for assignment in self.request.assignments]
        return [name for name in ids if name not in self._handed_in] if self._handed_in else []

    def _job(self, name: str, source: str) -> Job:
        return Job(name, source, stamp_of(self.out / name), corrections_for(name, self.out / name, self.overrides))

    def _save(self, done: Done) -> str:
        if done.failure:
            self.failures[done.name] = done.failure
            return f"감사하지 못했다. {done.failure}"
        folder = self.out / done.name
        try:
            audit = publish(done.outcome, folder, self.overrides, done.stamp) if done.outcome else load_audit(folder)
        except InputError as error:
            return self._save(Done(done.name, failure=str(error)))
        except Exception as error:
            return self._save(crashed(done.name, log_error(error, f"audit of {done.name}")))
        self.audited.append(done.name)
        self.reused += done.outcome is None
        handed_in = [result for result in audit.assignments if result.status != "absent"]
        self._handed_in.update(result.id for result in handed_in)
        grades = ", ".join(f"{result.id} {result.grade or '보류'}" for result in handed_in) or "프로그램을 찾지 못했다"
        return grades if done.outcome else f"바뀐 것이 없다 ({grades})"

    def _regraded(self, name: str) -> Audit:
        """A saved audit in the light of the whole class and of today's overrides."""
        saved = load_audit(self.out / name)
        optional = {a.id: self.request.is_optional(a) or a.id in self.not_set for a in self.request.assignments}
        results = [result.model_copy(update={"optional": optional[result.id]}) for result in saved.assignments]
        audit = grade(saved.model_copy(update={"assignments": results}), self.overrides)
        if audit != saved:
            write_files(self.out / name, render_files(audit))
        return audit
