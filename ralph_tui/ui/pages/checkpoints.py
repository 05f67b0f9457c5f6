"""The timeline: every checkpoint in a row, and the one under the cursor with its diff."""

from ralph_tui.display.narration import Tone, check_sentence, size_words
from ralph_tui.fleet.detail import Detail
from ralph_tui.journal.records import Checkpoint
from ralph_tui.ui.pages.entries import Entry, laid_out, of_diff

_SIGNS = {"start": "○", "iteration": "●", "timed": "·", "end": "■", "before-restore": "◇", "restored": "◆"}
_KINDS = {
    "timed": ", on the timer",
    "end": ", at the end",
    "before-restore": ", before a restore",
    "restored": ", restored",
}


def timeline(detail: Detail, width: int) -> list[Entry]:
    if not detail.checkpoints:
        return [Entry("No checkpoint yet.", "quiet")]
    saved = detail.cursor or detail.checkpoints[-1]
    point = next((point for point in detail.points if point.checkpoint == saved.id), None)
    facts = [
        "the start" if saved.kind == "start" else f"iteration {saved.iteration}{_KINDS.get(saved.kind, '')}",
        saved.id[:8],
        size_words(saved.size),
        *([check_sentence(point.check, "the")] if point and point.check else []),
    ]
    summary = [Entry(saved.summary)] if saved.summary and saved.kind == "iteration" else []
    diff = of_diff(detail.diff, with_names=True) if detail.diff else []
    return [_track(detail, saved, width), Entry(" · ".join(facts), "heading"), *summary, *diff]


def _track(detail: Detail, chosen: Checkpoint, width: int) -> Entry:
    """The part of the row around the cursor that fits."""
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
    return laid_out(*parts, (("…" if first + room < len(everything) else "") + tally, "quiet"))
