"""The TA's overrides file, and how its decisions attach to an audit."""

import tomllib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from reference_impls.common.errors import InputError
from reference_impls.common.text import decode
from reports.record import Audit, Decision, Override, Written, complaint, load_audit


class Overrides(Written):
    """The whole file. A key may be added, with a default, but never changed."""

    format: Literal[1] = 1
    overrides: tuple[Override, ...] = ()

    def of(self, submission: str) -> list[Override]:
        """One submission's overrides, in the file's order."""
        return [override for override in self.overrides if _same(override.submission, submission)]

    def corrections(self, submission: str) -> dict[str, tuple[str, str | None]]:
        """By assignment, the program and the call that the TA named."""
        return {o.assignment: (o.entry, o.call) for o in self.of(submission) if o.assignment and o.entry}

    def strangers(self, submissions: Iterable[str]) -> list[str]:
        """The names in the file that are none of these submissions."""
        known = {unicodedata.normalize("NFC", name) for name in submissions}
        return sorted({override.submission for override in self.overrides} - known)


def load_overrides(path: Path) -> Overrides:
    """Read an overrides file."""
    try:
        text = unicodedata.normalize("NFC", decode(path.read_bytes(), str(path)))
        return Overrides.model_validate(tomllib.loads(text))
    except OSError as error:
        raise InputError(f"{path}: 조정 파일을 읽을 수 없다 ({error.strerror}).") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: 조정 파일의 TOML 문법이 틀렸다. {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: 조정 파일의 {complaint(error)}") from error


def carry_over(audit: Audit, earlier: Path) -> Audit:
    """A new audit with the decisions in the record that it replaces, so that auditing again wipes none."""
    try:
        previous = load_audit(earlier)
    except InputError:
        return audit  # a first audit, or one that mends a broken record
    same = _same(previous.submission.name, audit.submission.name)
    return audit.model_copy(update={"decisions": previous.decisions}) if same else audit


def decide(audit: Audit, overrides: Overrides | None) -> list[Decision]:
    """The decisions that now hold: the file's if one is given, else those already in the record."""
    seen = {decision.override: decision.fingerprint for decision in audit.decisions}
    now = audit.submission.fingerprint
    findings = {None, *(finding.id for finding in audit.findings)}
    entries: dict[str | None, str | None] = {assignment.id: assignment.entry for assignment in audit.assignments}
    entries[None] = None
    decisions = []
    for override in seen if overrides is None else overrides.of(audit.submission.name):
        then = override.fingerprint or seen.get(override, now)
        unmatched = override.finding not in findings or override.assignment not in entries
        unmatched |= override.entry not in (None, entries.get(override.assignment))
        decisions.append(
            Decision(override=override, fingerprint=then, changed=not now.startswith(then), unmatched=unmatched)
        )
    return decisions


def _same(first: str, second: str) -> bool:
    return unicodedata.normalize("NFC", first) == unicodedata.normalize("NFC", second)
