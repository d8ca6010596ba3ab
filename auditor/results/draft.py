"""A class in which decisions can be tried. It grades by the same calls as the real one, and saves nothing."""

from auditor.results.class_folder import ClassFolder
from auditor.results.decisions import DraftStore
from auditor.results.joining import joined
from auditor.results.state import State
from reports.record.model import Audit


class Draft(ClassFolder):
    """The state and the decisions are those of the moment at which it was made. Call nothing on it that writes."""

    decisions: DraftStore

    def __init__(self, real: ClassFolder) -> None:
        super().__init__(real.root, real.only, real.lone)
        self.decisions = DraftStore(real.decisions)
        self._real, self._state = real, real.state

    @property
    def state(self) -> State:
        return self._state

    def record(self, name: str) -> Audit:
        """Return the record that saving the tried decisions would leave, since they may choose another hand-in."""
        record = self._real.record(name)
        for id, outcome in self.on_the_shelf(name, record) if self.decisions.is_changed else ():
            kept = [result.id for result in record.assignments if result.id != id]
            order = [result.id for result in record.assignments]
            record = joined(record, self.folder_of(name), outcome, kept, order).audit
        return record
