"""A term on Moodle in any order of events, beside `term_model`. No exported mark differs, and no decision is lost.

`TERM_SECONDS=600 pytest -s` runs it for that long, with the seeds 0, 1, 2 and so on.
"""

import json
import os
import shutil
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from io import StringIO
from itertools import combinations, count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from auditor.cli import main
from auditor.results.class_folder import ClassFolder
from auditor.results.deciding import made_now
from reports.record.model import Override
from tests.support.classes import Classroom, Stopped
from tests.support.repositories import zipped
from tests.support.term_model import Term, Work

DUE = datetime(2026, 4, 20, 23, 59)
STUDENTS, TEAMS, IDS = ("ann", "bob", "cho"), ("Team 1-1_7", "Team 11_8"), ("A1", "A2")
HEADER = "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Last modified (submission)\n"
VALUES = {"score": st.sampled_from([60, 70]), "dismiss": st.just(True), "adjust": st.just(-1)}
texts = st.sampled_from(["pass", "major", "major again"])
decisions = st.sampled_from(["score", *VALUES]).flatmap(lambda kind: st.tuples(st.just(kind), VALUES[kind]))
picks = st.integers(0, 20)
kills = st.none() | st.integers(0, 24)
tally = Counter()


@dataclass(frozen=True)
class Download:
    path: str
    assignment: str
    works: dict


class Semester(RuleBasedStateMachine):
    """Moodle has `groups` and `uploads`. The TA has `downloads`, the class folder `out`, and perhaps a `copy`."""

    @initialize(has_roster=st.booleans(), first=st.tuples(texts, texts))
    def begin(self, has_roster, first):
        self.patch = pytest.MonkeyPatch()
        self.room = Classroom(Path(tempfile.mkdtemp()), self.patch)
        self.room.course(top="[late]\nper_day = 10", **dict.fromkeys(IDS, f"due = {DUE.isoformat()}+09:00"))
        self.room.write({"roster.csv": "학번,이메일\n" + "".join(f"s-{name},{name}@x.invalid\n" for name in STUDENTS)})
        # The pages are not under test here, and take most of the time.
        self.patch.setattr(ClassFolder, "write_overview", lambda *args, **options: None)
        self.patch.setattr(
            "auditor.results.class_folder.render_files", lambda audit: {"audit.json": audit.model_dump_json().encode()}
        )
        self.options = ["--marks-only", *(["--roster", "roster.csv"] if has_roster else [])]
        self.groups, self.uploads, self.minute = dict(zip(STUDENTS, [*TEAMS, TEAMS[0]], strict=True)), {}, -1500
        self.downloads, self.stopped, self.models = [], None, {"out": Term()}
        for team, text in zip(TEAMS, first, strict=True):
            self._upload(team, "A1", text, 1)
        self._grade(self._download("A1"), True, None)
        tally["examples"] += 1

    def teardown(self):
        if hasattr(self, "room"):
            self.patch.undo()
            shutil.rmtree(self.room.root)

    @rule(
        team=st.sampled_from(TEAMS),
        id=st.sampled_from(IDS),
        text=texts,
        wait=st.sampled_from([1, 700]),
        graded=st.booleans(),
        named=st.booleans(),
        kill=kills,
    )
    def hand_in(self, team, id, text, wait, graded, named, kill):
        self._upload(team, id, text, wait)
        if (download := self._download(id)) and graded:
            self._grade(download, named, kill)

    @rule(team=st.sampled_from(TEAMS), id=st.sampled_from(IDS), both=st.permutations(["pass", "major"]))
    def grade_a_fix_before_what_it_replaces(self, team, id, both):
        downloads = []
        for text in both:
            self._upload(team, id, text, 1)
            downloads.append(self._download(id))
        for download in filter(None, reversed(downloads)):
            self._grade(download, True, None)

    @rule(student=st.sampled_from(STUDENTS))
    def change_team(self, student):
        self.groups[student] = TEAMS[1 - TEAMS.index(self.groups[student])]
        tally["team changes"] += 1

    @rule(pick=picks, named=st.booleans(), kill=kills)
    def grade_any_download(self, pick, named, kill):
        self._grade(self.downloads[pick % len(self.downloads)], named, kill)

    @precondition(lambda self: self.stopped)
    @rule()
    def resume(self):
        self._grade(*self.stopped, None)

    @rule(on_copy=st.booleans(), pick=picks, decision=decisions)
    def decide(self, on_copy, pick, decision):
        place, (kind, value) = self._place(on_copy), decision
        model, slots = self.models[place], self._settled_slots(place)
        slots = [slot for slot in slots if kind != "dismiss" or "major" in model.latest(slot).text]
        if slots:
            slot, folder = slots[pick % len(slots)], ClassFolder.open(self.room.root / place)
            about = {"finding": f"{slot[1]}-major"} if kind == "dismiss" else {"assignment": slot[1]}
            said = Override(submission=slot[0], reason=f"{place} {len(model.log)}", **about, **{kind: value})
            model.decide(folder.decisions.add([made_now(folder, said)], place).id, slot, kind, value, said.reason)
            tally["decisions"] += 1

    @precondition(lambda self: self.models["out"].in_force())
    @rule(pick=picks)
    def keep(self, pick):
        model = self.models["out"]
        said = model.in_force()[pick % len(model.in_force())]
        if said.slot in self._settled_slots("out"):
            others = [one for one in model.in_force() if (one.slot, one.kind) == (said.slot, said.kind)]
            undone = [said.id, *(one.id for one in others if one.value != said.value)]
            model.decide(
                self._act("out", "--keep", f"{said.id}.1"), said.slot, said.kind, said.value, said.words, undone
            )
            tally["keeps"] += 1

    @precondition(lambda self: self.models["out"].log)
    @rule(on_copy=st.booleans(), pick=picks)
    def undo(self, on_copy, pick):
        model = self.models[place := self._place(on_copy)]
        if model.log:
            target, trial = list(model.log)[pick % len(model.log)], replace(model, log=dict(model.log))
            trial.undo("trial", target)
            if trial.undoers().keys() != model.undoers().keys():
                model.undo(self._act(place, "--undo", target), target)
                tally["undos"] += 1

    @precondition(lambda self: "copy" not in self.models and not self.stopped)
    @rule()
    def copy_for_another_ta(self):
        shutil.copytree(self.room.out, self.room.root / "copy")
        self.models["copy"] = replace(self.models["out"], log=dict(self.models["out"].log))

    @precondition(lambda self: "copy" in self.models)
    @rule(kill=kills)
    def merge(self, kill):
        if (self.room.root / "copy/_state/decisions").is_dir():
            self._run("decisions", "out", "--merge", "copy", kill=kill)
            assert self._run("decisions", "out", "--merge", "copy") == 0
            self.models["out"].log |= self.models["copy"].log
            tally["merges"] += 1

    @precondition(lambda self: not self.stopped)
    @rule(kill=st.none() | st.integers(0, 1))
    def upgrade(self, kill):
        """The class becomes what the last release would have saved, which knew one set of people for a team."""
        model = self.models["out"]
        people = {(slot[0], model.latest(slot).people) for slot in model.works}
        if len(people) == len({team for team, _ in people}):
            seed = ClassFolder(self.room.out).state.seed or self.options[-1]
            self.room.write({"out/_state/class.json": json.dumps(self._format_1())})
            self._run("report", "out", kill=kill)
            self.options += ["--seed", seed]  # that release kept no seed, so the TA gives it
            model.works = {slot: frozenset([model.latest(slot)]) for slot in model.works}
            tally["upgrades"] += 1

    @invariant()
    def exported_marks_are_the_models(self):
        tally["steps"] += 1
        for id in sorted({id for _, id in self.models["out"].works}):
            self.room.write({"today.csv": self._worksheet(id)})
            export = ("today.csv", "--column", "Grade", "--assignment", id, "--out", "filled.csv")
            assert self._run("gradebook", "out", *export) == 0
            for row in self.room.table("filled.csv"):
                mark = float(row["Grade"]) if row["Grade"] else None
                right = set(self._possible_marks(row["Full name"], id))
                assert mark in right or (self.stopped and mark is None), (row["Full name"], id)
                tally["marks compared" if mark is not None else "blanks compared"] += 1

    @invariant()
    def no_decision_is_lost(self):
        store, model = ClassFolder(self.room.out).decisions, self.models["out"]
        assert {event.id for event in store.events()} == model.log.keys()
        assert {entry.event.id for entry in store.in_force()} == {action.id for action in model.in_force()}

    def _upload(self, team, id, text, wait):
        self.minute += wait
        self.uploads[team, id] = text, self.minute

    def _worksheet(self, id):
        rows = []
        for number, (name, team) in enumerate(self.groups.items(), 1):
            minute = self.uploads.get((team, id), ("", None))[1]
            at = "-" if minute is None else f"{DUE + timedelta(minutes=minute):%A, %d %B %Y, %I:%M %p}"
            rows.append(f'Participant {number},{name},{name}@x.invalid,,{team.partition("_")[0]},,100.00,"{at}"\n')
        return HEADER + "".join(rows)

    def _download(self, id):
        people = {team: frozenset(name for name in STUDENTS if self.groups[name] == team) for team in TEAMS}
        own = {slot: upload for slot, upload in self.uploads.items() if slot[1] == id and people[slot[0]]}
        if not own:
            return None
        works = {slot: Work(text, minute, people[slot[0]]) for slot, (text, minute) in own.items()}
        path = f"download{len(self.downloads)}"
        files = {f"{team}_assignsubmission_file/{id}.py": work.text for (team, _), work in works.items()}
        zipped(self.room.root / f"{path}.zip", files)
        self.room.write({f"{path}.csv": self._worksheet(id)})
        self.downloads.append(Download(path, id, works))
        return self.downloads[-1]

    def _grade(self, download, named, kill):
        if self.stopped and self.stopped != (download, named):
            if any(work in self.stopped[0].works.values() for work in download.works.values()):
                self.resume()  # or the model could not know which of the two first told of a work's people
            else:
                kill = None
        command = ["cohort", f"{download.path}.zip", "--out", "out", "--course", "course.toml", *self.options]
        command += ["--worksheet", f"{download.path}.csv", *(["--only", download.assignment] if named else [])]
        if self._run(*command, kill=kill):
            self.stopped = download, named
            slots = [
                slot for member in ClassFolder(self.room.out).state.members.values() for slot in member.slots.values()
            ]
            self.has_begun = any(f"../{download.path}.zip" in slot.pending for slot in slots)
            return
        self.has_begun = False
        self.stopped = None if self.stopped == (download, named) else self.stopped
        for slot, work in download.works.items():
            self.models["out"].hand_in(slot, work)
        tally["downloads"] += 1

    def _possible_marks(self, student, id):
        """A stopped run has taken in any part of its download. Once it has begun, it holds the marks of the rest."""
        works = self.stopped[0].works if self.stopped else {}
        for part in (part for size in range(len(works) + 1) for part in combinations(works, size)):
            model = replace(self.models["out"])
            for slot in part:
                model.hand_in(slot, works[slot])
            held = [slot for slot in works if self.has_begun and slot not in part and slot in model.works]
            if not any(slot[1] == id and student in model.latest(slot).people for slot in held):
                yield model.mark_of(student, id)

    def _place(self, on_copy):
        return "copy" if on_copy and "copy" in self.models else "out"

    def _settled_slots(self, place):
        unsure = self.stopped[0].works if self.stopped and place == "out" else ()
        return sorted(slot for slot in self.models[place].works if slot not in unsure)

    def _act(self, place, *options):
        assert self._run("decisions", place, *options) == 0
        return ClassFolder(self.room.root / place).decisions.events()[-1].id

    def _run(self, *command, kill=None):
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors, killed_after(kill):
            status = main(list(command))
        assert status in (0, 130), errors.getvalue()
        tally["kills"] += status == 130
        return status

    def _format_1(self):
        folder = ClassFolder.open(self.room.out)
        state = folder.state.model_dump(mode="json", include={"terms", "audited_under", "bases", "named", "roster"})
        state["members"] = {}
        for name, member in folder.state.members.items():
            old = state["members"][name] = {"origin": member.origin, "slots": {}}
            for id, standing in folder.standings(name).items():
                if standing.counts:
                    known = standing.counts.model_dump(mode="json", include={"upload", "times", "fingerprint"})
                    old["slots"][id] = known | {"handed_in": standing.counts.has_work, "expected": True}
                    old["people"] = standing.counts.people
        return state


@contextmanager
def killed_after(writes):
    """Let this many files be put in place, and no more. Every file that the auditor saves arrives by a rename."""
    real, made = Path.replace, count()

    def replace_or_die(self, target):
        if writes is not None and next(made) >= writes:
            raise Stopped
        return real(self, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_die)
        yield


def test_a_term_in_any_order():
    seconds = float(os.environ.get("TERM_SECONDS", 0))
    options = settings(
        max_examples=20 if seconds else 8,
        stateful_step_count=40 if seconds else 20,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    end = time.monotonic() + seconds
    for number in count():
        run_state_machine_as_test(seed(number)(type("Seeded", (Semester,), {})), settings=options)
        if time.monotonic() >= end:
            break
    print(f"{number + 1} seeds: {dict(tally)}")
