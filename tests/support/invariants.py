"""What must hold of every report. `tests/conftest.py` applies it to each audit that a test makes."""

import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from reports.grading.grade import grade, is_wrong, was_set
from reports.layout.blocks import Card, Command, Diff, Paragraph, walk
from reports.layout.listing import changed_lines
from reports.layout.patches import can_be_copied
from reports.student.issues import as_told
from reports.student.render import compose
from reports.student.series import patch_path
from rules.finding import SEVERITY_NAMES

_PATH = os.environ["PATH"]  # as it was before any test changed it


def check_every_audit(monkeypatch):
    """Make each audit check its own report. Returns the list to which the problems are added."""
    from auditor.pipeline import audit as pipeline

    make_record, found = pipeline._record, []

    def checked(session, *args, **kwargs):
        audit = make_record(session, *args, **kwargs)
        found.extend(problems_of(grade(audit), session.opened.files))
        return audit

    monkeypatch.setattr(pipeline, "_record", checked)
    return found


def problems_of(audit, files=None):
    """Return what is wrong with a graded audit's report. Its diffs are tried on `files`, if those are given."""
    review = as_told(audit)
    document = compose(review)
    problems = [
        *_disagreements(review, document),
        *_praised_and_charged(review, document),
        *_commands(review, document),
    ]
    return problems if files is None else [*problems, *_diffs(review, document, files)]


def _number(text):
    return float(text.replace(",", "").replace("−", "-"))


def _disagreements(review, document):
    """Compare the printed cards, the printed deductions, the printed tally and the record's ledger."""
    sections = {section.anchor: section for section in document.sections}
    cards = [block for block in walk(document.sections) if isinstance(block, Card)]
    told = sorted(card.anchor for card in cards if card.anchor in review.anchors)
    if told != sorted(issue.lead.id for issue in review.issues if issue.lead.severity != "strength"):
        yield f"the cards are not the issues, each once: {told}"
    summary = " ".join(block.text for block in sections["overview"].blocks if isinstance(block, Paragraph))
    for severity in ("critical", "major", "minor"):
        counted = re.search(rf"고칠 것은 [^.]*{SEVERITY_NAMES[severity]} (\d+)건", summary)
        if sum(card.tone == severity for card in cards) != (int(counted[1]) if counted else 0):
            yield f"the summary miscounts the {severity} cards"
    assignments = list(filter(was_set, review.audit.assignments))
    lines = sections["points"].blocks[1].items if assignments else []
    for assignment, line in zip(assignments, lines, strict=True):
        own = walk(filter(None, [sections.get(f"assignment-{assignment.id}")]))
        tags = [tag for block in own if isinstance(block, Card) for tag in block.tags]
        on_cards = sum(_number(match[1]) for tag in tags if (match := re.match(r"감점 ([\d.,]+)점", tag)))
        in_ledger = sum(c.points for c in assignment.charges if c.finding or c.kind in ("share", "level", "shortfall"))
        if abs(on_cards - in_ledger) > 0.02:
            yield f"{assignment.id}: the cards charge {on_cards} and the ledger {in_ledger}"
        listed = sum(map(_number, re.findall(r" ([−+][\d,]+(?:\.\d+)?)(?=,|\.| \()", line.text)))
        if assignment.score is not None and abs(100 + listed - assignment.score) > 0.02:
            yield f"{assignment.id}: the deductions {line.text!r} do not give {assignment.score}"


def _praised_and_charged(review, document):
    sections = {section.anchor: section for section in document.sections}
    for assignment in review.audit.assignments:
        own = walk(filter(None, [sections.get(f"assignment-{assignment.id}")]))
        praised = [block.text for block in own if isinstance(block, Paragraph) and block.tone == "strength"]
        if praised and (is_wrong(assignment) or assignment.status not in ("ran", "ran-adapted")):
            yield f"{assignment.id}: a program without a right result is praised"
        charged = [review.standing.findings[c.finding] for c in assignment.charges if c.finding and c.points]
        for finding in charged:
            if any(f"`{finding.path}:{finding.line}`" in text for text in praised):
                yield f"{finding.id}: its line is both praised and charged"


def _commands(review, document):
    """A command must be plain words that name a saved patch, or a finding that has runs to repeat."""
    replayable = [["auditor", "replay", ".", finding.id] for finding in review.audit.findings if finding.evidence]
    patches = [["git", "apply", Path(patch_path(name)).name] for name in review.series.diffs]
    for block in walk([*document.sections, *document.appendix]):
        if isinstance(block, Command):
            words = shlex.split(block.text)
            if shlex.join(words) != block.text or words not in [*replayable, *patches]:
                yield f"the command {block.text!r} does not run as it stands"


def _diffs(review, document, files):
    """The saved patches must apply in the order of the page, and any other diff by itself."""
    saved = list(review.series.diffs.values())
    linked = [
        link.content for part in walk(document.sections[1:]) if isinstance(part, Paragraph) for link in part.links
    ]
    if list(dict.fromkeys(filter(None, linked))) != saved:
        yield "the page does not offer the patches in their order"
    others = {block.text for block in walk(document.appendix) if isinstance(block, Diff)} - set(saved)
    for series in filter(None, [saved, *([diff] for diff in (*others, review.series.whole) if diff)]):
        # A diff that a page cannot show is only handed out as a file.
        text = "".join("\n".join(changed_lines(diff)) + "\n" if can_be_copied(diff) else diff for diff in series)
        if complaint := git_refuses(text, files):
            yield f"git refuses a diff: {complaint}\n{text}"


def git_refuses(diff, files, *options):
    """Return git's complaint about applying a diff to these files, or nothing."""
    with tempfile.TemporaryDirectory() as folder:
        for path in files:
            if Path(path).name in diff or '"' in diff.partition("@@")[0]:
                Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, path).write_bytes(files[path])
        environment = {"PATH": _PATH, "GIT_CEILING_DIRECTORIES": str(Path(folder).parent)}
        command = ["git", "apply", *options, "-"]
        done = subprocess.run(
            command, input=diff.encode(), cwd=folder, env=environment, capture_output=True, check=False
        )
    return done.stderr.decode(errors="replace") if done.returncode else ""
