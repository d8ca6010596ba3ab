"""Downloads, worksheets and commits for a `Classroom`, made and read as a TA would."""

import os
import subprocess

from tests.support.repositories import zipped

DUE, LATE = "due = 2026-04-20T23:59:00+09:00", "[late]\nper_day = 10"
IN_TIME, NEXT_DAY = "Monday, 20 April 2026, 11:00 PM", "Tuesday, 21 April 2026, 10:00 AM"
COLUMNS = "Identifier,Full name,Email address,Status,Group,{}Grade,Maximum Grade,Last modified (submission)\n"


def marks(room, id="A1"):
    return {row["제출물"]: row[f"{id} 점수"] for row in room.table()}


def worksheet(room, groups, at=IN_TIME, status="", column=("", ""), name="w.csv"):
    """Write a worksheet. `groups` has each student's group, and `column` is the header and the cell of one more."""
    more = [f'"{cell}",' if column[0] else "" for cell in column]
    rows = [
        f'Participant {number},{who},{who}@x.invalid,"{status}",{group},{more[1]},100.00,"{at}"\n'
        for number, (who, group) in enumerate(groups.items(), 1)
    ]
    room.write({name: COLUMNS.format(more[0]) + "".join(rows)})
    return ["--worksheet", name]


def moodle(room, id, programs, *options):
    zipped(room.root / "moodle.zip", {f"{who}_assignsubmission_file/{id}.py": text for who, text in programs.items()})
    return room.cohort("moodle.zip", "--only", id, *options)


def filled(room, *options):
    assert room.run("gradebook", "w.csv", "--column", "Grade", "--out", "filled.csv", *options) == 0
    return [row["Grade"] for row in room.table("filled.csv")]


def commit(room, text, authored, committed=None, *options, path="in/kim/A1.py"):
    room.write({path: text})
    git = ["git", "-C", path.rpartition("/")[0], "-c", "user.name=s", "-c", "user.email=s@x.invalid"]
    dates = {
        "GIT_AUTHOR_DATE": f"{authored}T12:00:00+09:00",
        "GIT_COMMITTER_DATE": f"{committed or authored}T12:00:00+09:00",
    }
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "work", *options]):
        subprocess.run([*git, *command], check=True, env=os.environ | dates)
