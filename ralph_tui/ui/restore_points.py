"""The points of a run, as options to choose from."""

from collections.abc import Sequence

from ralph_tui.display.phrases import size_words
from ralph_tui.journal.records import Checkpoint, Point
from ralph_tui.system.text import count, rounded


def restore_points(
    points: Sequence[Point], checkpoints: Sequence[Checkpoint], best: Point | None, current: Point | None
) -> dict[str, str]:
    """Return labels by their `restore --to` value: the best first, then the newest, and the current last."""
    judged = {point.iteration for point in points}
    unfinished = [c for c in reversed(checkpoints) if c.kind == "end" and c.iteration not in judged]
    now = current.digest if current and not unfinished else None
    options: dict[str, str] = {
        saved.id: f"iteration {saved.iteration}, unfinished: {size_words(saved.size)}" for saved in unfinished
    }
    for point in sorted(points, key=lambda p: (p.digest == now, p != best, -p.iteration)):
        name = f"iteration {point.iteration}" if point.iteration else "the start"
        errors = count(point.errors, "error") if point.errors is not None else "fails" if point.check else ""
        errors = errors if point.metric is None else rounded(point.metric)
        marks = [
            "★ best" if point == best and (point.check or point.score) else "",
            "as now" if point.digest == now else "",
        ]
        options[str(point.iteration)] = (
            f"{name:<13} {errors:<10} {' '.join(filter(None, marks)):<13} {size_words(point.size)}"
        )
    return options
