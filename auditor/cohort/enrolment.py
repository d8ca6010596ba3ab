"""What one run of `cohort` does to the class's state: at its start, after each submission, and at its end."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from auditor.cohort.listing import Listing
from auditor.pipeline.request import Request
from auditor.results.state import Member, Slot, State, basis_of
from reports.gradebook.worksheet import Participants
from reports.record.model import Audit
from reports.record.overrides import submission_of

_OUTDATED = (
    "새 제출물로 매긴 점수가 아니다. 새 제출물에서 이 과제의 프로그램을 찾지 못했거나 실행하지 않았다. "
    "--only 옵션으로 이 과제를 지정해 다시 채점한다."
)


@dataclass(frozen=True)
class _Seen:
    """One assignment of a listed submission. `carried` is a result that an earlier upload left."""

    fingerprint: str
    handed_in: bool
    carried: bool


@dataclass
class Enrolment:
    """Without `--only`, the assignments that a download is about are known only when all of it has been seen."""

    listing: Listing
    request: Request
    worksheet: Mapping[str, Participants] = field(default_factory=dict)
    newcomers: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)
    _seen: dict[str, dict[str, _Seen]] = field(default_factory=dict)
    _missing: list[tuple[str, str]] = field(default_factory=list)
    _stopped: dict[tuple[str, str], str] = field(default_factory=dict)  # what other runs left unfinished

    @property
    def ids(self) -> list[str]:
        return [assignment.id for assignment in self.request.assignments]

    @property
    def about(self) -> set[str]:
        """The assignments that were named, or else those that somebody in this download handed in."""
        handed_in = {id for own in self._seen.values() for id, seen in own.items() if seen.handed_in}
        return set(self.ids) if self.request.only or not handed_in else handed_in

    def begin(self, state: State) -> None:
        """Hold every mark that this run may change, so that none is exported if the run is stopped."""
        state.named = list(dict.fromkeys([*state.named, *self.request.only]))
        if self.request.run:
            state.bases |= {one.id: basis_of(one, self.request) for one in self.request.assignments}
        self._missing = self._taken_out(state)
        self.newcomers = [name for name in self.listing.submissions if name not in state.members]
        for name, listed in self.listing.submissions.items():
            member = state.members.setdefault(name, Member())
            member.origin = listed.origin
            if name in self.worksheet:
                member.people = self.worksheet[name].people
        listed_slots = [(name, id) for name in self.listing.submissions for id in self.ids]
        for name, id in [*listed_slots, *self._missing]:
            slot = state.members[name].slots.setdefault(id, Slot())
            if slot.pending and (slot.pending != self.listing.download or not self.request.run):
                self._stopped[name, id] = slot.pending
            slot.pending = self.listing.download

    def failed(self, state: State, name: str, reason: str) -> None:
        """Note that a submission could not be audited."""
        state.members[name].failure = reason

    def audited(self, state: State, name: str, audit: Audit, fingerprint: str) -> None:
        """Note what a submission's record now holds. `fingerprint` is that of the listed upload."""
        state.members[name].failure = ""
        state.note_schemes(name, audit)
        self._seen[name] = {}
        for result in audit.assignments:
            if result.id in self.ids:
                carried = submission_of(audit, result.id).fingerprint != fingerprint
                self._seen[name][result.id] = _Seen(fingerprint, result.status != "absent" and not carried, carried)
        if self.request.only or any(seen.handed_in for seen in self._seen[name].values()):
            for id in self.about:
                self._settle(state, name, id)

    def end(self, state: State) -> None:
        """Settle what waited for the whole download."""
        about = self.about
        for name in self.listing.submissions:
            for id in self.ids:
                if id in about:
                    self._settle(state, name, id)
                else:
                    self._pass_over(state, name, id)
        # A folder that now holds another assignment's uploads says nothing about who handed in the earlier one.
        earlier = {id for own in self._seen.values() for id, seen in own.items() if seen.carried} - about
        for name, id in self._missing:
            slot = state.members[name].slots[id]
            slot.withdrawn = id not in earlier
            slot.pending = None if slot.withdrawn else self._stopped.get((name, id))
        self.withdrawn = sorted({name for name, id in self._missing if id not in earlier})
        self._expect(state)

    def not_set(self, state: State) -> list[str]:
        """Return the assignments that nobody handed in and that were not asked for by name."""
        handed_in = _handed_in(state)
        return [id for id in self.ids if handed_in and id not in handed_in and id not in state.named]

    def _taken_out(self, state: State) -> list[tuple[str, str]]:
        """Return the slots that this download filled before and no longer lists."""
        if not self.listing.editable:
            return []
        downloads: set[str | None] = {self.listing.download}
        # A folder of version 0.1.0 does not say where it came from. A listing with most of its names is that one.
        adopted = [name for name, member in state.members.items() if member.origin is None]
        if 2 * sum(name in self.listing.submissions for name in adopted) > len(adopted):
            downloads.add(None)
        return [
            (name, id)
            for name, member in state.members.items()
            if name not in self.listing.submissions
            for id, slot in member.slots.items()
            if id in self.ids and slot.download in downloads and not slot.withdrawn
        ]

    def _settle(self, state: State, name: str, id: str) -> None:
        member, listed = state.members[name], self.listing.submissions[name]
        slot, seen = member.slots[id], self._seen.get(name, {}).get(id)
        is_only_read = not self.request.run and slot.handed_in
        slot.pending = self._stopped.get((name, id)) if is_only_read else None
        slot.withdrawn, slot.download = False, self.listing.download
        if seen is None or seen.carried:
            slot.doubt = _OUTDATED if seen else member.failure
            slot.upload = slot.upload or listed.upload
            return
        if name in self.worksheet:
            slot.times = self.worksheet[name].times
        elif slot.fingerprint != seen.fingerprint:
            slot.times = None
        slot.upload, slot.fingerprint = listed.upload or slot.upload, seen.fingerprint
        slot.handed_in = seen.handed_in
        slot.expected = self._counts(state, id)
        if not is_only_read:
            slot.doubt, slot.basis = "", state.bases.get(id)

    def _pass_over(self, state: State, name: str, id: str) -> None:
        """Leave the mark of an assignment that this download is not about as it was."""
        slot, seen = state.members[name].slots[id], self._seen.get(name, {}).get(id)
        if seen and not seen.carried:
            slot.handed_in = False
        slot.pending = self._stopped.get((name, id))
        if not slot.handed_in:
            slot.withdrawn = False
            slot.download = slot.download or self.listing.download
            slot.upload = slot.upload or self.listing.submissions[name].upload
            slot.expected = bool(slot.expected)

    def _counts(self, state: State, id: str) -> bool:
        return id in state.named or not (state.terms and state.terms.assignments[id].optional)

    def _expect(self, state: State) -> None:
        """Say whose absence costs marks. A platform's download speaks only for the assignments that it is about."""
        handed_in = _handed_in(state)
        if not self.request.only:
            state.named = [id for id in state.named if id in handed_in or id not in self.ids]
        not_set = self.not_set(state)
        for name, member in state.members.items():
            listed = self.listing.submissions.get(name)
            for id, slot in member.slots.items():
                if id in self.ids and slot.download:
                    applies = bool(slot.expected) or (listed is not None and listed.upload is None)
                    slot.expected = applies and id not in not_set and self._counts(state, id)


def _handed_in(state: State) -> set[str]:
    members = (member for member in state.members.values() if member.active)
    return {id for member in members for id, slot in member.slots.items() if slot.handed_in and not slot.withdrawn}
