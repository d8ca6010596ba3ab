"""What leaves the class folder: filled gradebooks, and students' reports packed for a learning platform.

A report is rendered afresh from one student's record, under the name that the platform's importer asks for. No saved
file is packed, so neither the runs' data nor anything about the class can get in.
"""

import gzip
import html
import io
import json
import tarfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from auditor.cache.storage import digest, zipped
from auditor.results.class_folder import ClassFolder
from auditor.results.hand_ins import Upload
from auditor.results.output import UNWRITABLE, write_durably
from auditor.results.state import STATE
from reference_impls.common.errors import InputError, os_errors_as
from reports.grading.grade import was_set
from reports.grading.standing import standing
from reports.layout.prose import to_html
from reports.record.model import Audit, Rubric
from reports.record.overrides import applied, submission_of, target_of
from reports.student.decisions import account
from reports.student.issues import Review
from reports.student.overview import key_verdict
from reports.student.render import render_files, single_markdown, single_page, single_text
from reports.student.words import grade_of, named, points

_WRONG_EXTENSION = (
    "Canvas가 학생이 낸 파일의 이름으로 보여 주므로, 받은 파일의 확장자를 .html로 바꿔 열어야 하는 제출물"
)
_NO_PROGRAM = "이 파일은 프로그램이 아니라 채점 보고서다. 제출한 파일과 이름이 같으니 그 위에 덮어쓰지 않도록 한다."


@dataclass
class Feedback:
    """`files` are the archive's, `comments` are HTML by submission, and `notes` list submissions by what is wrong."""

    platform: str | None
    files: dict[str, bytes] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    folders: dict[str, str] = field(default_factory=dict)  # by submission, the `<name>_<number>` of its Moodle folder

    def withhold(self, names: Iterable[str], reason: str) -> None:
        """Take these submissions' reports out of the archive again."""
        for name in names:
            start = f"{self.folders[name]}_assignsubmission_"
            self.files = {path: data for path, data in self.files.items() if not path.startswith(start)}
            self.notes[reason].append(name)


def export(folder: ClassFolder, files: Mapping[Path, bytes], force: bool) -> None:
    """Write files and remember them as ours. They replace only exports of this folder that nobody has edited."""
    receipts = folder.root / STATE / "exports"
    for path in files:
        with os_errors_as(UNWRITABLE, path):
            if path.is_dir():
                raise InputError(f"{path}: 폴더다. --out 옵션에는 파일 이름을 준다.")
            present = path.read_bytes() if path.is_file() else b""
        if present and not force and not (receipts / digest(present)).exists():
            raise InputError(
                f"{path}: auditor가 쓴 그대로가 아닌 파일이어서 덮어쓰지 않는다. 다른 이름이나 --force 옵션을 준다."
            )
    for path, content in files.items():
        write_durably(receipts / digest(content), b"")
        write_durably(path, content)


def check_one_rubric(audits: Collection[Audit]) -> None:
    """Refuse marks that were given under different rubrics, as records that were gathered by hand may be."""
    first: dict[str | None, tuple[str, Rubric]] = {}  # by assignment, and under None the course's own
    for audit in audits:
        for id, rubric in [(None, audit.rubric), *((a.id, a.rubric) for a in audit.assignments if a.rubric)]:
            name, used = first.setdefault(id, (audit.submission.name, rubric))
            if used != rubric:
                raise InputError(
                    f"채점 기준이 서로 다른 기록이 섞여 있다({name}, {audit.submission.name}). "
                    "report 명령에 --course 옵션을 주어 한 기준으로 다시 채점한다."
                )


def gather(folder: ClassFolder, assignment: str | None) -> Feedback:
    """Return the feedback on one assignment, or with None on all. A held or stale mark gets none."""
    audits = {name: _narrowed(folder.audit(name), assignment) for name in folder.names()}
    audits = {name: audit for name, audit in audits.items() if audit.assignments and folder.only in (None, name)}
    if not audits:
        raise InputError("돌려줄 보고서가 없다. --assignment 옵션에는 채점한 과제를 준다.")
    uploads = {name: _upload(folder, name, audit) for name, audit in audits.items()}
    platforms = {upload.platform for upload in uploads.values() if upload}
    ids = dict.fromkeys(result.id for audit in audits.values() for result in audit.assignments)
    if len(platforms) > 1:
        raise InputError("Canvas와 Moodle의 제출물이 섞여 있다. --assignment 옵션으로 한 곳의 과제를 고른다.")
    if platforms and len(ids) > 1 and _downloads(folder) > 1:
        raise InputError(f"LMS는 과제마다 따로 받는다. --assignment 옵션으로 하나를 고른다: {', '.join(ids)}")
    feedback = Feedback(platforms.pop() if platforms else None)
    for name, upload in uploads.items():
        if audits[name].score is None:
            feedback.notes["점수가 보류 중이어서 넣지 않은 제출물"].append(name)
        elif feedback.platform and not (upload and (upload.platform == "moodle" or upload.attachments)):
            feedback.notes["LMS에 올린 파일이 없어 넣지 않은 제출물"].append(name)
        else:
            _add(feedback, name, audits[name], upload)
    if unaudited := [*folder.failures(), *folder.waiting()]:
        feedback.notes["감사 기록이 없어 넣지 않은 제출물"] = unaudited
    return feedback


def _narrowed(audit: Audit, assignment: str | None) -> Audit:
    """Return the record of one assignment alone. It is not graded again, since a cause may be charged elsewhere."""
    results = [result for result in audit.assignments if was_set(result) and assignment in (None, result.id)]
    if assignment is None or not results:
        return audit.model_copy(update={"assignments": results})
    [result] = results
    own = [f for f in audit.findings if f.assignment == assignment or not (f.assignment or result.submission)]
    now = standing(audit)
    ids = {cause.id for finding in own for cause in now.lineage(finding)}
    decisions = [
        decision
        for decision in audit.decisions
        if (decision.override.finding in (None, *ids) and decision.override.assignment in (None, assignment))
        or target_of(audit, decision.override, decision.covers) == assignment
    ]
    return audit.model_copy(
        update={
            "submission": submission_of(audit, assignment),
            "assignments": results,
            "findings": [finding for finding in audit.findings if finding.id in ids],
            "skipped": [skip for skip in audit.skipped if skip.assignment in (None, assignment)],
            "decisions": decisions,
            "score": result.score,
            "grade": result.grade,
        }
    )


def _upload(folder: ClassFolder, name: str, audit: Audit) -> Upload | None:
    """Return how a platform named the upload that counts, or else the member's last one."""
    slots, standings = folder.slots(name), folder.standings(name)
    ids = [result.id for result in audit.assignments if result.id in slots]
    hand_ins = (one for id in ids for one in (standings[id].counts, *reversed(slots[id].hand_ins)))
    return next((one.upload for one in hand_ins if one and one.upload), None)


def _downloads(folder: ClassFolder) -> int:
    """Count the different sets of assignments that uploads hold. One upload may hold the whole course."""
    sets = set()
    for name in folder.members():
        by_upload = defaultdict(set)
        for hand_in in (one.counts for one in folder.standings(name).values()):
            if hand_in and hand_in.upload:
                by_upload[hand_in.fingerprint].add(hand_in.assignment)
        sets |= set(map(frozenset, by_upload.values()))
    return len(sets)


def _add(feedback: Feedback, name: str, audit: Audit, upload: Upload | None) -> None:
    page = single_page(audit).encode()
    label = f"feedback-{audit.assignments[0].id}" if len(audit.assignments) == 1 else "feedback"
    feedback.comments[name] = _comment(audit)
    if upload is None:
        feedback.files[f"{name}-{label}.html"] = page
    elif upload.platform == "moodle":
        # Moodle before 4.1 needs the last underscore, and later versions accept it.
        feedback.files[f"{upload.prefix}_assignsubmission_file_/{label}.html"] = page
        feedback.folders[name] = upload.prefix
    else:
        form = best_form(upload.attachments, audit)
        number, suffix, content = form or (next(iter(upload.attachments)), ".html", page)
        feedback.files[f"{upload.prefix}_{number}_feedback{suffix}"] = content
        if form is None:
            feedback.notes[_WRONG_EXTENSION].append(name)


def _comment(audit: Audit) -> str:
    """Moodle shows a comment as HTML, so all text in it is escaped."""
    review, paragraphs = Review(audit), []
    for result in audit.assignments:
        heading = html.escape(f"{named(result)}: {points(result.score)} ({grade_of(result)})")
        paragraphs.append(f"<strong>{heading}</strong> {to_html(key_verdict(review, result))}")
        paragraphs += [str(to_html(c.note)) for c in result.charges if c.kind in ("late", "manual") and c.points]
    paragraphs += [str(to_html(account(decision, audit))) for decision in applied(audit) if not decision.unmatched]
    return "".join(f"<p>{text}</p>" for text in [*paragraphs, "자세한 내용은 피드백 파일에 있다."])


def best_form(attachments: Mapping[str, str], audit: Audit) -> tuple[str, str, bytes] | None:
    """Return the number of the attachment to answer, the suffix and the content, or None if no form suits any.

    Canvas takes a re-uploaded file only as an answer to one of the student's attachments, and gives it that
    attachment's name (`infer_comment_context_from_filename` in app/models/abstract_assignment.rb). So the student
    downloads `apriori.py`, whatever we called it, and their computer opens it as Python.
    """
    for suffixes, make in _FORMS:
        for number, name in attachments.items():
            if suffix := next((suffix for suffix in suffixes if name.lower().endswith(suffix)), None):
                return number, suffix, make(audit)
    return None


def _page_and_patches(audit: Audit) -> dict[str, bytes]:
    patches = {name: data for name, data in render_files(audit).items() if name.endswith(".patch")}
    return {"report.html": single_page(audit).encode(), **patches}


def _tar(audit: Audit) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in _page_and_patches(audit).items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def _notebook(audit: Audit) -> bytes:
    cell = {"cell_type": "markdown", "metadata": {}, "source": single_markdown(audit)}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _as_comments(mark: str, audit: Audit) -> bytes:
    """Every line is a comment, so an editor finds no errors in the file, and running it does nothing."""
    lines = [_NO_PROGRAM, "", *single_text(audit).splitlines()]
    return "".join(f"{mark} {line}".rstrip() + "\n" for line in lines).encode()


# The forms that show the most come first.
_FORMS: tuple[tuple[tuple[str, ...], Callable[[Audit], bytes]], ...] = (
    ((".zip",), lambda audit: zipped(_page_and_patches(audit))),
    ((".html", ".htm"), lambda audit: single_page(audit).encode()),
    ((".tar.gz", ".tgz"), lambda audit: gzip.compress(_tar(audit), mtime=0)),
    ((".tar",), _tar),
    ((".ipynb",), _notebook),
    ((".txt",), lambda audit: single_text(audit).encode()),
    ((".md",), lambda audit: single_markdown(audit).encode()),
    ((".py", ".pyx", ".r", ".rb", ".jl"), partial(_as_comments, "#")),
    ((".java", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".js", ".cs", ".go", ".rs"), partial(_as_comments, "//")),
)
