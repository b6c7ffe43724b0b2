"""Thins a detector's frames to the few that the gateway needs."""

from dataclasses import dataclass

CONFIRMING_FRAMES = 3  # fewer are taken for the detector's mistake
ABSENT_AFTER = 10.0  # seconds unseen that end a visit, if the gateway wants no repeats


@dataclass
class _Visit:
    seen: float
    frames: int = 0
    sent: float | None = None


class Debouncer:
    """Passes the start of each visit, and then a repeat now and then."""

    def __init__(self) -> None:
        self._visits: dict[str, _Visit] = {}

    def passes(self, label: str, now: float, repeat: float, *, online: bool) -> bool:
        """Take a frame that shows the label, and say whether to report it.

        Repeats only tell the gateway that the label is still in view, so none
        is made to wait for a connection.
        """
        visit = self._visits.get(label)
        if visit is None or now - visit.seen > (2 * repeat or ABSENT_AFTER):
            visit = self._visits[label] = _Visit(seen=now)
        visit.seen = now
        visit.frames += 1
        if visit.sent is None:
            due = visit.frames >= CONFIRMING_FRAMES
        else:
            due = online and 0 < repeat <= now - visit.sent
        if due:
            visit.sent = now
        return due
