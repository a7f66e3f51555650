"""What the change log says of a change. A harmless one may be described just as a harmful one is."""

from collections.abc import Sequence

from incident_env.catalog.fields import KINDS
from incident_env.catalog.mechanism import Form, Mechanism, Seat
from incident_env.engine.state import NONE
from incident_env.engine.tables import table_of
from incident_env.world.wear import ChangeNote

DESCRIBED = {Seat.REVISION: "revision", Seat.CONFIG: "config"}  # the seats whose changes have notes


class ChangeNotes:
    """Those of all the fault types that a task has."""

    def __init__(self, mechanisms: Sequence[Mechanism]) -> None:
        rows = {
            (text, seat): (seat, sum(1 << KINDS.index(kind) for kind in form.kinds), form.lever_bits)
            for mechanism in mechanisms
            for form in mechanism.forms
            for seat in form.seats
            for text in _texts(mechanism, form, seat)
        }
        self._mechanisms = {each.name: each for each in mechanisms}
        self._places = {note: place for place, note in enumerate(rows)}
        self.texts = tuple(text for text, _ in rows)
        self.table = table_of(ChangeNote, list(rows.values()))

    def of_guilty(self, fault_type: str, form: Form, seat: Seat, luck: int) -> int:
        """The place of a note for the change that brings a fault, or NONE if its file has none."""
        texts = _texts(self._mechanisms[fault_type], form, seat) if self._mechanisms else ()
        return self._places.get((texts[luck % len(texts)], seat), NONE) if texts else NONE


def _texts(mechanism: Mechanism, form: Form, seat: Seat) -> Sequence[str]:
    return getattr(form.changes or mechanism.changes, DESCRIBED[seat]) if seat in DESCRIBED else ()


NO_NOTES = ChangeNotes([])
