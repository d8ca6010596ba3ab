"""Class folders made quickly: all is real but the audit itself, whose outcome a submission's file names decide.

`A1.py` is a program for assignment A1. Each of its lines is a finding: `major` or `minor`.
"""

import csv
import io
import os
from pathlib import Path

from auditor.cli import main
from auditor.cohort import job
from auditor.commands import cohort
from auditor.pipeline.audit import Outcome
from auditor.results import delivery
from auditor.results.deciding import made_now
from reports.record.model import Audit, Settings, load_audit
from rules.finding import Finding
from tests.support.records import assignment
from tests.support.repositories import write_tree

ASSIGNMENT = """
[[assignments]]
id = "{id}"
title = "과제 {id}"
{more}
[[assignments.cases]]
id = "one"
answers."-" = "answer.txt"
"""


class Stopped(KeyboardInterrupt):
    pass


class Classroom:
    """Runs commands in `root`, with the class folder at `out`."""

    def __init__(self, root, monkeypatch):
        self.root, self.out = root, root / "out"
        self.stop_after = None  # the next run is interrupted after this many audits
        self.audits = []  # the name and the budget of each audit that was made
        self.before_audit = lambda: None
        self.amend = lambda audit: audit  # makes the outcome of an audit other than the file names say
        monkeypatch.chdir(root)
        monkeypatch.setattr(delivery, "audit_session", self._audit)
        monkeypatch.setattr(cohort, "run_locally", self._run_here)
        monkeypatch.setattr(os, "fsync", lambda file: None)  # no test cuts the power, and the disk is slow
        self.course()

    def course(self, name="course.toml", rubric="major = 10\nminor = 2", top="", **more):
        """Write a course with A1 and A2. `A1="due = ..."` adds to that assignment."""
        assignments = "".join(ASSIGNMENT.format(id=id, more=more.get(id, "")) for id in ("A1", "A2"))
        self.write(
            {
                name: f'name = "과목"\nbudget = 0\ndonors = false\n{top}\n[rubric]\n{rubric}\n{assignments}',
                "answer.txt": "1",
            }
        )

    def write(self, files):
        write_tree(self.root, files)

    def overrides(self, *entries, name="o.toml"):
        """Write an overrides file. Each entry is TOML with semicolons for line ends."""
        lines = [f'[[overrides]]\nreason = "확인함"\n{entry.replace("; ", chr(10))}\n' for entry in entries]
        self.write({name: "".join(lines)})
        return ["--overrides", name]

    def cohort(self, download="in", *options):
        return main(["cohort", download, "--out", "out", "--course", "course.toml", *options])

    def run(self, command, *options):
        return main([command, "out", *map(str, options)])

    def scores(self, name):
        return {result.id: result.score for result in load_audit(self.out / name).assignments}

    def table(self, name="out/grades.csv"):
        return list(csv.DictReader(io.StringIO((self.root / name).read_text(encoding="utf-8-sig"), newline="")))

    def totals(self):
        return {row["제출물"]: row["총점"] for row in self.table()}

    def export(self, names, *options):
        """Fill a gradebook for these submissions, and return its cells by name."""
        self.write(
            {
                "export.csv": "학번,점수\n" + "".join(f"id-{name},\n" for name in names),
                "links.csv": "submission,id\n" + "".join(f"{name},id-{name}\n" for name in names),
            }
        )
        usual = ("export.csv", "--column", "점수", "--roster", "links.csv", "--out", "filled.csv", "--points", "100")
        assert self.run("gradebook", *usual, *options) == 0
        return {row["학번"].removeprefix("id-"): row["점수"] for row in self.table("filled.csv")}

    def _run_here(self, jobs, request, workers):
        for number, each in enumerate(jobs):
            if number == self.stop_after:
                self.stop_after = None
                raise Stopped
            yield job.perform(each, request)

    def _audit(self, session):
        request, opened = session.request, session.opened
        self.before_audit()
        self.audits.append((opened.record.name, request.budget))
        programs = {Path(path).stem: path for path in opened.files}
        results, findings = [], []
        for spec in request.assignments:
            status = "absent" if spec.id not in programs else "ran" if request.run else "not-checked"
            fields = {"title": spec.title, "optional": request.is_optional(spec), "entry": programs.get(spec.id)}
            results.append(assignment(spec.id, status, **fields))
            words = opened.files[programs[spec.id]].decode().split() if spec.id in programs else []
            findings += [finding_of(spec.id, word) for word in dict.fromkeys(words) if word in ("major", "minor")]
        settings = Settings(
            version="0",
            course=request.course.name,
            budget=request.budget,
            ran=request.run,
            marks_only=request.marks_only,
        )
        rubric = request.course.rubric
        audit = Audit(
            submission=opened.record, settings=settings, rubric=rubric, assignments=results, findings=findings
        )
        return Outcome(self.amend(audit), {})


def finding_of(id, severity):
    return Finding(id=f"{id}-{severity}", rule=severity, title="지적", severity=severity, basis="proven", assignment=id)


def save_decisions(folder, overrides, author):
    """Save decisions as the desk does, rewrite the reports concerned, and return the event."""
    event = folder.decisions.add([made_now(folder, each) for each in overrides], author)
    folder.refresh_after([event])
    return event
