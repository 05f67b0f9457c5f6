"""The parts of the review."""

from collections.abc import Sequence

from rich.cells import set_cell_size
from textual.content import Content

from ralph_tui.display import health, proofs
from ralph_tui.display.narration import Tone, check_words, left_out_words, size_words
from ralph_tui.journal.records import Point
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.outside import shown
from ralph_tui.ui.pages.entries import Entry, laid_out
from ralph_tui.workspace.changes import Change


def queue(runs: Sequence[Summary]) -> list[Summary]:
    return sorted(
        (run for run in runs if run.awaits_review), key=lambda run: (health.trust(run), _group(run))
    )


def _group(run: Summary) -> str:
    return (f"Verified by {proofs.verified_by(run)}", "Only claimed", "Unfinished")[health.trust(run)]


def queue_entries(runs: Sequence[Summary]) -> list[Entry]:
    entries = []
    for index, run in enumerate(runs):
        if index == 0 or _group(run) != _group(runs[index - 1]):
            entries.append(Entry(_group(run), "quiet"))
        verdict, name = health.health(run), set_cell_size(one_line(run.name, 40), 16)
        entries.append(laid_out((f" {name} ", "plain"), (str(verdict), verdict.tone), key=run.id))
    return entries or [Entry("Nothing to review. A run appears here when it has ended.", "quiet")]


def title(run: Summary) -> Content:
    verdict = health.health(run)
    return shown(f"{verdict.sign} {one_line(run.name, 40)}: {verdict.word}", verdict.tone)


def facts(run: Summary, points: Sequence[Point]) -> list[Entry]:
    entries = [Entry(run.reason)] if run.reason else []
    first, last = points[0].check if points else None, run.current and run.current.check
    if first and last:
        before = "?" if first.errors is None else first.errors
        words = "" if last.counted is not None and not last.excused else f"; it {check_words(last)}"
        tone: Tone = "good" if last.passed else "bad"
        entries.append(Entry(f"{before} → {health.errors(run)}{words}", tone, label="errors"))
    for index, proof in enumerate(proofs.of(run)):
        entries.append(
            Entry(proofs.line(proof), "good" if proof.passed else "bad", label=" " if index else "proof")
        )
    spent = [count(run.iteration, "iteration"), health.working_time(run)]
    spent += [health.cost(run.cost_usd)] if run.cost_usd is not None else []
    entries.append(Entry(" · ".join([*([size_words(run.size)] if run.size else []), *spent]), label="work"))
    if run.left_out:
        entries.append(Entry(left_out_words(run.left_out), "warn", label="left out"))
    if run.partly_accepted:
        entries.append(Entry("A part has been accepted.", label="landed"))
    if run.pull_request:
        entries.append(Entry(run.pull_request, label="pull req"))
    if run.question:
        entries.append(Entry(run.question, "warn", label="it asks"))
    entries += [Entry(f"{task}. {reason}", "warn", label="parked") for task, reason in run.parked.items()]
    entries += [Entry(f"{flag.kind}: {flag.evidence}", "warn", label="▲ flag") for flag in run.active_flags]
    if over := list(dict.fromkeys(flag.kind for flag in run.flags if not flag.active)):
        entries.append(Entry(", ".join(over), label="earlier"))
    return entries


def files(changed: Sequence[Change]) -> list[Entry]:
    entries = []
    for change in changed:
        added, removed, path = f"{f'+{change.added}':>5} ", f"−{change.removed:<4}", change.path
        entries.append(laid_out((added, "good"), (removed, "bad"), (one_line(path), "plain"), key=path))
    return entries
