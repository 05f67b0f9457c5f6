"""The timeline: every checkpoint in a row, and the one under the cursor with its diff."""

from ralph_tui.display.phrases import Tone, check_sentence, size_words
from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.records import Checkpoint
from ralph_tui.ui.pages import diff
from ralph_tui.ui.pages.entries import Entry, View, row

_SIGNS = {"start": "○", "iteration": "●", "timed": "·", "end": "■", "before-restore": "◇", "restored": "◆"}
_KINDS = {
    "timed": ", on the timer",
    "end": ", at the end",
    "before-restore": ", before a restore",
    "restored": ", restored",
}


def entries(view: View) -> list[Entry]:
    detail = view.detail
    if not detail.checkpoints:
        return [Entry("No checkpoint yet.", "quiet")]
    saved = detail.cursor or detail.checkpoints[-1]
    point = next((point for point in detail.points if point.checkpoint == saved.id), None)
    facts = [
        "the start" if saved.kind == "start" else f"iteration {saved.iteration}{_KINDS.get(saved.kind, '')}",
        saved.id[:8],
        f"{size_words(saved.size)} in all",
        *([check_sentence(point.check, "the")] if point and point.check else []),
    ]
    headlines = (each.headline for each in reversed(detail.iterations) if each.number == saved.iteration)
    summary = [Entry(words)] if saved.kind == "iteration" and (words := next(headlines, "")) else []
    # The summary says what the log's entry does, so the work comes first.
    files = (
        diff.of_files(detail.diff, view.folds, bool(view.search), [detail.work_log]) if detail.diff else []
    )
    return [_track(detail, saved, view.width), Entry(" · ".join(facts), "heading"), *summary, *files]


def _track(detail: Detail, chosen: Checkpoint, width: int) -> Entry:
    """Return as much of the row of checkpoints as fits, around the cursor."""
    everything, index = detail.checkpoints, detail.checkpoints.index(chosen)
    tally = f"  ← → {index + 1} of {len(everything)}"
    room = max((width - len(tally) - 2) // 3, 1)
    first = max(min(index - room // 2, len(everything) - room), 0)
    best = detail.best.checkpoint if detail.best and detail.best.check else None
    parts: list[tuple[str, Tone]] = [("…" if first else " ", "quiet")]
    for saved in everything[first : first + room]:
        sign = "★" if saved.id == best else _SIGNS[saved.kind]
        tone: Tone = "good" if saved.id == best else "plain"
        around: tuple[str, Tone] = "─", "quiet"
        parts += [(f"[{sign}]", "heading")] if saved is chosen else [around, (sign, tone), around]
    return row(*parts, (("…" if first + room < len(everything) else "") + tally, "quiet"))
