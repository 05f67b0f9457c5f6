"""The selected run in a few lines: how it is going, what runs now, and what the user can do."""

import time

from textual.content import Content

from ralph_tui.display import course, health, plans
from ralph_tui.display.command_lines import steps_of
from ralph_tui.display.remedies import what_next
from ralph_tui.fleet.views import cards
from ralph_tui.journal.records import WORKING, Doing
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, listing, one_line
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import fitted, shown, spread
from ralph_tui.ui.pages import names
from ralph_tui.ui.pages.entries import wrapped
from ralph_tui.ui.widgets.rows import Rows

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_LONGEST_NOTE = 600
_NARROW = 60


class Header(Rows):
    """The lines above a run's plots.

    The height is fixed by the layout, so that nothing moves with the selection. What is cut here is whole in
    the run's card, or in its review.
    """

    app: BaseApp
    _run: Summary | None = None
    _now: Doing | None = None

    def on_mount(self) -> None:
        self.set_interval(1, self._move_the_clock)

    def show(self, run: Summary, now: Doing | None) -> None:
        if (run, now) != (self._run, self._now):
            self._run, self._now = run, now
            self.redraw()

    def draw(self) -> list[Content]:
        (width, height), run = self.size, self._run
        if run is None or width < 8:
            return []
        keymap, verdict = self.app.keymap, _verdict(run, width)
        urgent = _urgent_notes(run, keymap)
        life = [_life(self._now, width)] if _is_working(run) and len(urgent) < height - 1 else []
        if not health.has_decision(run):
            notes = urgent or _quiet_notes(run, keymap, width)
            return [verdict, *life, *_shared_out(notes, width, height - 1 - len(life))]
        hint = shown(f"{keymap.shown('open')}: {'answer' if run.needs_answer else 'decide'}", "heading")
        lines = _shared_out(urgent, max(width - hint.cell_length - 2, 8), height - 1) or [Content("")]
        return [verdict, spread(lines[0], hint, width), *(lines[1:] or life)]

    def _move_the_clock(self) -> None:
        if self._run and _is_working(self._run) and self.screen.is_active:
            self.redraw()


def _is_working(run: Summary) -> bool:
    return run.state in WORKING and run.kind.is_steered and not run.unreachable


def _verdict(run: Summary, width: int) -> Content:
    found = health.health(run)
    flag = next((flag for flag in run.active_flags if flag.kind == found.word), None)
    words = shown(f"{found.sign} {course.verdict(run)}", found.tone).stylize("bold")
    words += shown(f" since iteration {flag.iteration}" if flag and width >= _NARROW else "", found.tone)
    words += shown(f": {sentence}" if (sentence := course.sentence(run)) else "")
    phase = f"phase {health.phase(run)}" if run.limits.phases else ""
    figures = [health.cost_of_budget(run), health.iterations(run), phase, health.working_time(run)]
    figures = [figure for figure in figures if figure]
    # The cost is the last to go.
    while figures[bool(run.cost_usd) :] and words.cell_length + len("  ".join(figures)) + 2 > width:
        figures.pop()
    return spread(
        words, shown("  ".join([*figures[1:], figures[0]] if run.cost_usd else figures), "quiet"), width
    )


def _life(now: Doing | None, width: int) -> Content:
    if now is None:
        return Content("")
    minutes, seconds = divmod(max(int(time.time() - now.since), 0), 60)
    label = shown(f"{_SPINNER[seconds % len(_SPINNER)]} {now.label}".rstrip(), "heading")
    return spread(
        label + shown(f" {one_line(now.text, 300)}"), shown(f"{minutes}:{seconds:02}", "quiet"), width
    )


def _urgent_notes(run: Summary, keymap: Keymap) -> list[Content]:
    """Return notes on what has happened. A run that has no card to offer also says what to do next."""
    if run.unreachable:
        return [shown(f"{run.unreachable} This is the last that is known.", "warn")]
    if run.needs_answer:
        return [shown(cards.question_of(run), "warn")]
    if not run.is_live:
        advice = (
            [] if health.has_decision(run) else [shown(keymap.spelled(what_next(run).remedy)).stylize("bold")]
        )
        return [shown(run.reason or ""), *advice]
    flag = next(iter(run.active_flags), None)
    if flag and (flag.severity != "note" or not run.question):
        lead = "" if flag.kind == health.health(run).word else f"▲ {flag.kind}: "
        remedy = "" if health.has_decision(run) else keymap.spelled(steps_of(flag))
        return [shown(f"{lead}{flag.evidence} {remedy}".strip())]
    asks = [shown(f"The agent asks: {cards.question_of(run)}", "warn")] if run.question else []
    return [*([shown(run.reason)] if run.reason and not _is_working(run) else []), *asks]


def _quiet_notes(run: Summary, keymap: Keymap, width: int) -> list[Content]:
    if run.current is None:
        return []
    check, tasks = run.current.check, run.current.tasks
    if run.first_metric is not None:
        first = "An iteration is kept only if it beats the best."
    elif run.kind.has_tasks and check is None:
        first = ""
    elif check is None and not run.kind.can_land:
        first = "The check of each task is tried once the plan is written."
    elif check is None:
        no_check = "No check is set, so only changes to files are judged. Add one in the brief {edit}."
        first = "There is no report yet." if run.kind.copies_reports else keymap.spelled(no_check)
    else:
        short = names.of_failures(check.failing[:1], width - len("Failing:  and 1000 more"))
        first = f"Failing: {listing([*short.values(), *check.failing[1:]], 1)}" if short else ""
    if run.kind.has_tasks:
        second = run.reason or f"Tasks: {plans.tally(run)}."
    elif tasks and (tasks.problem or run.task):
        second = tasks.problem or f"Task: {run.task}" + (f" ({len(run.parked)} parked)" if run.parked else "")
    elif run.watched:
        reach = (
            "the plugin's loop"
            if run.watched.plugin
            else "a session"
            if run.watched.session
            else "the commits"
        )
        second = f"Watching {reach} in {run.watched.folder}."
    elif run.failures:
        second = f"{count(run.failures, 'iteration')} without progress; retry is {health.retry(run)}."
    else:
        second = (
            f"It works on branch {run.branch}." if run.kind.has_worktree else f"It works in {run.workdir}."
        )
    return [shown(words, "quiet") for words in (first, second) if words]


def _shared_out(notes: list[Content], width: int, rows: int) -> list[Content]:
    """Fit the notes into `rows` lines.

    Each note gets one line, and the spare lines go to them in turn, the last note first.
    """
    notes = [_in_one_line(note) for note in notes[:rows]] if rows > 0 else []
    lines, given = [wrapped(note, width) for note in notes], [1] * len(notes)
    for _ in range(rows - len(notes)):
        wanting = [n for n in reversed(range(len(notes))) if given[n] < len(lines[n])]
        if wanting:
            given[min(wanting, key=given.__getitem__)] += 1
    kept: list[Content] = []
    for own, number in zip(lines, given, strict=True):
        kept += [
            *own[: number - 1],
            fitted(Content(" ").join(line.rstrip() for line in own[number - 1 :]), width),
        ]
    return kept


def _in_one_line(note: Content) -> Content:
    return Content(" ").join(note[:_LONGEST_NOTE].split("\n"))
