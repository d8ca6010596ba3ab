"""The TA's overrides file, and how its decisions attach to an audit."""

import tomllib
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError, field_validator

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.record.complaints import complaint, toml_complaint
from reports.record.model import Audit, Decision, Override, Submission, Written
from rules.finding import Finding
from rules.observation import Observation
from rules.repair.diffs import MOST_LINES, written_lines


class Overrides(Written):
    """The whole file. A key may be added, with a default, but never changed."""

    format: Literal[1] = 1
    overrides: tuple[Override, ...] = ()

    @field_validator("overrides", mode="before")
    @classmethod
    def _one_finding_each(cls, given: object) -> object:
        """An entry whose `finding` is a list stands for the same entry about each of them."""
        if not isinstance(given, list):
            return given
        entries = []
        for entry in given:
            if isinstance(entry, dict) and isinstance(entry.get("finding"), list) and entry["finding"]:
                entries += [entry | {"finding": finding} for finding in entry["finding"]]
            else:
                entries.append(entry)
        return entries

    def of(self, submission: str) -> list[Override]:
        """One submission's overrides, in the file's order."""
        return [override for override in self.overrides if _same(override.submission, submission)]

    def corrections(self, submission: str) -> dict[str, tuple[str | None, str | None, str | None]]:
        """By assignment, the program, the call and the patch that the TA gave."""
        own = self.of(submission)
        entries = {o.assignment: o.entry for o in own if o.assignment and o.entry}
        calls = {o.assignment: o.call for o in own if o.assignment and o.entry}
        patches = {o.assignment: o.patch for o in own if o.assignment and o.patch}
        return {id: (entries.get(id), calls.get(id), patches.get(id)) for id in [*entries, *patches]}

    def strangers(self, submissions: Iterable[str]) -> list[str]:
        """The names in the file that are none of these submissions."""
        known = {unicodedata.normalize("NFC", name) for name in submissions}
        return sorted({override.submission for override in self.overrides} - known)


def load_overrides(path: Path) -> Overrides:
    """Read an overrides file."""
    try:
        text = unicodedata.normalize("NFC", decode(path.read_bytes(), str(path)))
        overrides = Overrides.model_validate(tomllib.loads(text))
    except OSError as error:
        raise InputError(f"{path}: 조정 파일을 읽을 수 없다 ({error.strerror}).") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: 조정 파일의 TOML 문법이 틀렸다. {toml_complaint(error)}") from error
    except ValidationError as error:
        raise InputError(f"{path}: 조정 파일의 {complaint(error)}") from error
    # Decisions may be saved in the student's folder, so the text of a patch that is too large goes no further.
    kept = (o.without_patch_text() if written_lines(o.patch or "") > MOST_LINES else o for o in overrides.overrides)
    return Overrides(overrides=tuple(kept))


def decide(audit: Audit, overrides: Overrides | None) -> list[Decision]:
    """Return the decisions that now hold: the file's if one is given, else those already in the record."""
    pairs: list[tuple[Override, Decision | None]] = [(d.override.without_patch_text(), d) for d in audit.decisions]
    if overrides is not None:
        seen = dict(pairs)
        given = (override.without_patch_text() for override in overrides.of(audit.submission.name))
        pairs = [(override, seen.get(override)) for override in given]
    decisions = []
    for place, (override, stored) in enumerate(pairs):
        covers = _with_observations(audit, stored.covers) if stored and stored.covers else covered_by(audit, override)
        target = target_of(audit, override, covers)
        now = submission_of(audit, target).fingerprint
        then = override.fingerprint or (stored.fingerprint if stored else now)
        changed = not now.startswith(then) and not outlives_content(override)
        decisions.append(
            Decision(
                override=override,
                fingerprint=then,
                covers=covers,
                changed=changed,
                lapsed=changed and target is not None,
                disputed=bool(stored and stored.disputed),
                unmatched=not _fits(audit, override, covers),
                overtaken=_is_overtaken(audit, override, [later for later, _ in pairs[place + 1 :]]),
            )
        )
    return decisions


def applied(audit: Audit) -> list[Decision]:
    """Return the decisions that marks rest on, oldest first."""
    return [decision for decision in audit.decisions if not decision.lapsed]


def said_about(audit: Audit, assignment: str) -> list[Override]:
    """Return the applied decisions about one assignment as a whole."""
    return [decision.override for decision in applied(audit) if decision.override.assignment == assignment]


def covered_by(audit: Audit, override: Override) -> list[str]:
    """Return the ids that a decision made now is about: its finding, the consequences, and what they observed.

    A wrong result does not follow its cause. It needs a decision of its own.
    """
    family = [finding for finding in audit.findings if finding.id == override.finding]
    for cause in family:  # the list grows as consequences are found
        family += [finding for finding in audit.findings if finding.cause == cause.id and finding not in family]
    following = [f for f in family[1:] if f.scope != "result" and f.severity not in ("note", "strength")]
    return sorted({id for finding in [*family[:1], *following] for id in (finding.id, *finding.observed)})


def target_of(audit: Audit, override: Override, covers: Sequence[str] = ()) -> str | None:
    """Return the assignment that a decision is about: itself, through its finding, or through what it covers."""
    homes = _faults(audit)
    return override.assignment or next((homes[id] for id in (override.finding or "", *covers) if id in homes), None)


def submission_of(audit: Audit, assignment: str | None) -> Submission:
    """Return the upload that an assignment came with. One record may join several."""
    return next((a.submission for a in audit.assignments if a.id == assignment and a.submission), audit.submission)


def subjects_of(override: Override) -> dict[tuple[str | None, ...], object]:
    """Return what a decision says, by the matter that it settles. Of two on one matter, the later holds."""
    said: dict[tuple[str | None, ...], object] = {}
    if override.dismiss or override.confirm or override.severity:
        said["finding", override.finding] = override.dismiss
    if override.dismiss or override.severity:
        said["severity", override.finding] = override.severity
    if override.item:
        said["item", override.assignment, override.item] = override.points
    for name in ("score", "entry", "patch", "repair", "due", "submitted", "hand_in"):
        if (value := getattr(override, name)) is not None:
            said[name, override.assignment] = value
    return said


def says_only(override: Override, *keys: str) -> bool:
    """Say whether a decision has one of these keys, and nothing else that moves a mark."""
    words = {"submission", "assignment", "reason", "comment", "fingerprint"}
    said = override.model_dump(exclude_defaults=True).keys() - words
    return bool(said) and said <= set(keys)


def outlives_content(override: Override) -> bool:
    """An extension is given so that the submission may change, and a choice among hand-ins is about them all."""
    return says_only(override, "due", "hand_in")


def _faults(audit: Audit) -> dict[str, str | None]:
    """Return the assignment of each finding, and of each observation that did not pass, by its id."""
    observations = [one for result in audit.assignments for one in result.observations if one.verdict != "passed"]
    faults: list[Observation | Finding] = [*observations, *audit.findings]
    return {fault.id: fault.assignment for fault in faults}


def _with_observations(audit: Audit, covers: list[str]) -> list[str]:
    """Under scheme 1 a decision covered findings alone. It takes in their observations at the first audit with some."""
    observed = {id for finding in audit.findings if finding.id in covers for id in finding.observed}
    known = {one.id for result in audit.assignments for one in result.observations if one.kind != "code"}
    return sorted({*covers, *observed}) if known.isdisjoint(covers) else covers


def _fits(audit: Audit, override: Override, covers: Sequence[str]) -> bool:
    if override.finding:
        return not _faults(audit).keys().isdisjoint([override.finding, *covers])
    if not override.assignment:
        return True
    result = next((result for result in audit.assignments if result.id == override.assignment), None)
    if result is None or override.entry not in (None, result.entry) or (override.repair and not result.repaired):
        return False
    points = override.points or 0
    return not override.item or any(item.id == override.item and points <= item.points for item in result.manual)


def _is_overtaken(audit: Audit, override: Override, later: Sequence[Override]) -> bool:
    """A fixed score hides what is decided afterwards about its assignment's findings, until it is set again."""
    if override.score is None or any(o.score is not None and o.assignment == override.assignment for o in later):
        return False
    appeals = (other for other in later if other.dismiss or other.confirm or other.severity or other.repair)
    return any(target_of(audit, appeal) == override.assignment for appeal in appeals)


def _same(first: str, second: str) -> bool:
    return unicodedata.normalize("NFC", first) == unicodedata.normalize("NFC", second)
