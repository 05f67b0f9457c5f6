"""The selected run in a sentence or two: its flag and the remedy, or why it ended."""

from textual.content import Content
from textual.widgets import Static

from ralph_tui.journal import health
from ralph_tui.journal.story import check_sentence, failure_words
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import lines, shown

_AROUND_TITLE = 6
_NEXT_STEPS: dict[str | None, str] = {
    "gave-up": "Tell it what to try (m) or edit the brief (e), then resume (p).",
    "timeout": "To go on, raise duration in the brief (e), then resume (p).",
    "max-iterations": "To go on, raise max_iterations in the brief (e), then resume (p).",
    "budget": "To go on, raise that limit in the brief (e), then resume (p).",
    "partial": "Do the parked tasks yourself, or advise the agent (m) and resume (p).",
    "replayed": "Nothing in the repository was changed. The Flags tab has every flag.",
    "planned": "The Brief tab has the plan. Start the real run with it (g).",
    "failed": "Mend the cause, then resume (p).",
}


class Verdict(Static):
    _shown: tuple[str, list[Content]] | None = None

    def show(self, run: Summary, keymap: Keymap) -> None:
        title, body = _title(run, self.app.size.width - _AROUND_TITLE), _body(run, keymap)
        if (title, body) == self._shown:
            return
        before, self._shown = lines(self._shown[1] if self._shown else []), (title, body)
        for tone in ("good", "warn", "bad"):
            self.set_class(tone == health.health(run).tone, tone)
        self.border_title = shown(title)
        # Laying the screen out again is slow, and needed only for another height.
        width = self.size.width
        heights = {text.get_height({}, width) for text in (before, lines(body))} if width else set()
        self.update(lines(body), layout=len(heights) != 1)


def _title(run: Summary, width: int) -> str:
    found, name = health.health(run), one_line(run.name, 40)
    name += f", phase {health.phase(run)}" if run.limits.phases else ""
    flag = next((flag for flag in run.active_flags if flag.kind == found.word), None)
    if flag:
        since = f"{found.sign} {name}: {flag.kind} since iteration {flag.iteration}"
        if len(since) <= width:
            return since
    return f"{found.sign} {name}: {found.word}"


def _body(run: Summary, keymap: Keymap) -> list[Content]:
    # Beside a flag, "paused" is in the list already, and the room is for the remedy.
    body = [shown(run.reason)] if run.reason and not (run.state == "paused" and run.active_flags) else []
    if run.unreachable:
        body.insert(0, shown(f"{run.unreachable} This is the last that is known.", "warn"))
    if run.question:
        body.append(
            shown(
                f"The agent asks: {run.question}"
                + (keymap.in_words(" Answer it (m).") if run.is_live and not run.watched else ""),
                "warn",
            )
        )
    for place, flag in enumerate(run.active_flags):
        in_title = flag.kind == health.health(run).word
        body.append(shown(flag.evidence if in_title else f"▲ {flag.kind}: {flag.evidence}"))
        if run.is_live and place == 0:
            body.append(shown(keymap.in_words(flag.remedy)).stylize("bold"))
    if not run.is_live:
        return [*body, shown(keymap.in_words(_next_step(run)), "quiet")]
    return body if len(body) > 1 else [*body, *_standing(run)][:2]


def _next_step(run: Summary) -> str:
    if run.review:
        return f"You have {run.review} it. `ralph-cockpit clean` removes it."
    if run.reports:
        return "Its reports are in your checkout. `ralph-cockpit clean` removes the run."
    if run.watched:
        return "See its changes (d), or go back to a checkpoint (R). If the loop still runs, watch again (p)."
    if run.outcome in ("done", "claimed"):
        return "See its changes (d), and accept or reject them in the review (v)."
    return _NEXT_STEPS.get(run.outcome, "Resume it (p), go back to a checkpoint (R), or review it (v).")


def _standing(run: Summary) -> list[Content]:
    if run.standing is None:
        return [shown("Taking stock before the first iteration."), shown("")]
    check = run.standing.check
    if check is None:
        first = (
            "There is no report yet."
            if run.reports
            else "No check is set, so only changes to files are judged. Add one in the brief (e)."
        )
    else:
        first = check_sentence(check) + (f": {failure_words(check.failing, 2)}" if check.failing else ".")
    tasks = run.standing.tasks
    if tasks and (tasks.problem or run.task):
        second = tasks.problem or f"Task: {run.task}" + (f" ({len(run.parked)} parked)" if run.parked else "")
    elif run.watched:
        reach = "the plugin's loop" if run.watched.plugin else "the commits"
        second = f"Watching {reach} in {run.watched.folder}."
    elif run.failures:
        second = f"{count(run.failures, 'iteration')} without progress; retry is {health.retry(run)}."
    else:
        second = f"It works in {run.workdir}." if run.in_place else f"It works on branch {run.branch}."
    return [shown(first), shown(second, "quiet")]
