"""A class folder under any order of upload, grade, interrupt, decide, undo, change of rubric and export."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from auditor.results.class_folder import ClassFolder
from reports.record.model import Override
from tests.support.classes import Classroom, save_decisions

NAMES = ("kim", "lee", "park")
names, ids = st.sampled_from(NAMES), st.sampled_from(["A1", "A2"])


class Term(RuleBasedStateMachine):
    """The model keeps, for each student and assignment, whether the last listed upload has the one fault."""

    @initialize()
    def first_download(self):
        self.patch = pytest.MonkeyPatch()
        self.room = Classroom(Path(tempfile.mkdtemp()), self.patch)
        # The pages are not under test here, and take most of the time.
        self.patch.setattr(ClassFolder, "write_overview", lambda *args, **options: None)
        self.uploads = {(name, id): False for name in NAMES for id in ("A1", "A2")}
        self.room.write({f"{id}/{name}/{id}.py": "pass" for name, id in self.uploads})
        self.listed, self.unfinished, self.appeals, self.price = {}, set(), {}, 10
        self.grade("A1", True, None)

    def teardown(self):
        if hasattr(self, "room"):
            self.patch.undo()
            shutil.rmtree(self.room.root)

    @rule(name=names, id=ids, faulty=st.booleans())
    def upload(self, name, id, faulty):
        self.room.write({f"{id}/{name}/{id}.py": "major" if faulty else "pass"})
        self.uploads[name, id] = faulty

    @rule(name=st.sampled_from(NAMES[1:]), id=ids)
    def remove(self, name, id):
        shutil.rmtree(self.room.root / id / name, ignore_errors=True)
        self.uploads.pop((name, id), None)

    @rule(id=ids, named=st.booleans(), stop_after=st.none() | st.integers(0, 2))
    def grade(self, id, named, stop_after):
        self.room.stop_after = stop_after
        status = self.room.cohort(id, *(["--only", id] if named else []))
        assert status in (0, 130)
        self.listed = {key: faulty for key, faulty in self.listed.items() if key[1] != id}
        self.listed |= {key: faulty for key, faulty in self.uploads.items() if key[1] == id}
        self.unfinished.add((id, named))
        if status == 0:
            self.unfinished -= {(id, True), (id, named)}

    @rule(name=names, id=ids)
    def appeal(self, name, id):
        folder = ClassFolder.open(self.room.out)
        if name in folder.names() and (name, id) not in self.appeals:
            appeal = Override(submission=name, finding=f"{id}-major", dismiss=True, reason="이의 신청")
            self.appeals[name, id] = save_decisions(folder, [appeal], "ta").id

    @precondition(lambda self: self.appeals)
    @rule()
    def undo(self):
        folder = ClassFolder.open(self.room.out)
        folder.refresh_after([folder.decisions.undo(self.appeals.popitem()[1], "ta")])

    @rule(price=st.sampled_from([10, 20]))
    def change_rubric(self, price):
        self.room.course("new.toml", rubric=f"major = {price}")
        assert self.room.run("report", "--course", "new.toml") == 0
        self.price = price

    @invariant()
    def an_exported_mark_is_right_and_a_finished_one_is_exported(self):
        for id in {id for _, id in self.listed if (id, True) not in self.unfinished} | {"A1"}:
            if id == "A2" and self.unfinished:
                continue  # it may have no mark yet, and then there is nothing to export
            for name, cell in self.room.export(NAMES, "--assignment", id).items():
                charged = self.listed.get((name, id)) and (name, id) not in self.appeals
                right = f"{100 - self.price if charged else 100:.2f}" if (name, id) in self.listed else ""
                assert cell == right or (self.unfinished and cell == ""), (name, id)


TestTerm = Term.TestCase
TestTerm.settings = settings(
    max_examples=6,
    stateful_step_count=12,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
