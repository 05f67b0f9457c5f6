"""The selected run in a sentence or two: its flag and the remedy, or why it ended."""

from textual.content import Content
from textual.widgets import Static

from ralph_tui.display import health
from ralph_tui.display.narration import check_sentence, failure_words
from ralph_tui.display.remedies import what_next
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import lines, shown

_AROUND_TITLE = 6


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
        hint = keymap.spelled(" Answer it {message}.") if run.is_live and not run.watched else ""
        body.append(shown(f"The agent asks: {run.question}{hint}", "warn"))
    for index, flag in enumerate(run.active_flags):
        in_title = flag.kind == health.health(run).word
        body.append(shown(flag.evidence if in_title else f"▲ {flag.kind}: {flag.evidence}"))
        if run.is_live and index == 0:
            body.append(shown(keymap.spelled(flag.steps) or flag.remedy).stylize("bold"))
    if not run.is_live:
        return [*body, shown(keymap.spelled(what_next(run).remedy), "quiet")]
    return body if len(body) > 1 else [*body, *_current_state(run, keymap)][:2]


def _current_state(run: Summary, keymap: Keymap) -> list[Content]:
    if run.current is None:
        return [shown("Running the first check…"), shown("")]
    check = run.current.check
    if check is None:
        no_check = "No check is set, so only changes to files are judged. Add one in the brief {edit}."
        first = "There is no report yet." if run.reports else keymap.spelled(no_check)
    else:
        first = check_sentence(check) + (f": {failure_words(check.failing, 2)}" if check.failing else ".")
    tasks = run.current.tasks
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
