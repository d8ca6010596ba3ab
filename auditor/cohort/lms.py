"""How Canvas and Moodle name the files in a download of all submissions.

Canvas (lib/content_zipper.rb) writes `<name>_[LATE_]<user>_<attachment>_<file>`, with `anon_<id>` for name and user
under anonymous grading, and `_text.html` or `_link.html` for an entry without a file. Moodle
(mod/assign/classes/downloader.php) writes `<name>_<number>_assignsubmission_<plugin>`, as a folder or before a file's
name. Its number is the participant's in that one assignment, or the group's.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from auditor.results.hand_ins import Platform

_MOODLE = re.compile(r"(?P<prefix>.+?)_assignsubmission_[a-z]+_?(?P<file>.*)", re.S)
_ENDING = r"_(?:(?P<attachment>[0-9]+)_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
_ANONYMOUS = re.compile(r"(?P<prefix>(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]{5}))" + _ENDING, re.S)
# Canvas lowers a name's case, and keeps only its letters, digits and underscores. Its own importer takes the first
# two numbers for the user and the attachment, and so do we.
_NAMED = re.compile(
    r"(?P<prefix>(?P<name>[^\x00-/:-^`{-\x7f]*?)_(?P<late>LATE_|late_)?(?P<user>[0-9]+))" + _ENDING, re.S
)
# A name that the student has used before gets a number, or after eight tries a UUID, before its extensions.
_REPEAT = re.compile(
    r"(?P<stem>.+)-(?:[0-9]{1,2}|(?P<uuid>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))(?P<extensions>(?:\.\w+)*)", re.S
)


@dataclass(frozen=True)
class Part:
    """One file or folder of a download. `origin` is the same for all of one submitter's, `file` its own name."""

    platform: Platform
    who: str
    origin: str
    prefix: str
    file: str
    attachment: str | None = None
    late: bool | None = None


def moodle_part(name: str) -> Part | None:
    """Read a name as Moodle's."""
    if match := _MOODLE.fullmatch(name):
        return Part("moodle", match["prefix"], f"moodle:{match['prefix']}", match["prefix"], match["file"])
    return None


def canvas_part(name: str) -> Part | None:
    """Read a name as Canvas's. An ordinary name can look like one: see `is_canvas_download`."""
    match = _ANONYMOUS.fullmatch(name) or _NAMED.fullmatch(name)
    if match is None:
        return None
    who = match["user"] if match.re is _ANONYMOUS else f"{match['name']}_{match['user']}"
    file = match["file"] or match["entry"]
    return Part(
        "canvas", who, f"canvas:{match['user']}", match["prefix"], file, match["attachment"], bool(match["late"])
    )


def is_canvas_download(parts: Collection[Part], programs: Collection[Part]) -> bool:
    """Tell Canvas's names from such as `assignment_2_1001_a.zip`. `programs` are the parts with code in them.

    Where nobody would have two programs, both readings give the same submissions.
    """
    if len({part.origin for part in programs}) == len(programs):
        return True
    if any(part.late or part.attachment is None or part.origin.startswith("canvas:anon_") for part in parts):
        return True
    names = defaultdict(set)
    for part in parts:
        names[part.origin].add(part.who.rpartition("_")[0])
    # In a real class each user has one name, and the names differ.
    return all(len(own) == 1 for own in names.values()) and len(set().union(*names.values())) > 1


def names_as_uploaded(files: Collection[str], programs: Collection[str], code: str) -> Mapping[str, str]:
    """Undo Canvas's numbering of one student's files, so that `import node` finds `node-1.py`.

    `input-1.txt` may be the student's own name, so a file that is no program loses its number only if `code`, the text
    of their programs, asks for it without one. No file takes another's name.
    """
    wanted = {}
    for file in files:
        wanted[file] = file
        if (match := _REPEAT.fullmatch(file)) and file not in code:
            plain = match["stem"] + match["extensions"]
            if match["uuid"] or file in programs or plain in code:
                wanted[file] = plain
    names = list(wanted.values())
    return {file: name if names.count(name) == 1 and name not in files else file for file, name in wanted.items()}
