"""The cursor on a run's past."""

from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.records import Checkpoint


def moved(detail: Detail, step: int, by_checkpoint: bool) -> Checkpoint | None:
    """Past the end there is no cursor, and the screen follows the run again."""
    judged = {point.checkpoint for point in detail.points}
    stops = [c for c in detail.checkpoints if by_checkpoint or c.id in judged or c == detail.cursor]
    if not stops:
        return None
    # With no cursor the timeline shows its last checkpoint, so the first step back leaves that one.
    index = (stops.index(detail.cursor) if detail.cursor in stops else len(stops) - by_checkpoint) + step
    return stops[max(index, 0)] if index < len(stops) else None
