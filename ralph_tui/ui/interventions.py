"""What the steering keys do: ask what needs asking, then call `fleet` off the screen's thread."""

import threading
from collections.abc import Callable

from textual.app import SuspendNotSupported
from textual.notifications import SeverityLevel

from ralph_tui.demo import launch
from ralph_tui.fleet import attaching, briefs, restoring, starting, steering
from ralph_tui.fleet.following import Detail
from ralph_tui.fleet.panic import panic
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.story import size_words
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.system.text import count
from ralph_tui.ui.screens.dialogs import Choice, Question
from ralph_tui.ui.teller import Teller


def in_background(app: Teller, operation: Callable[[], str], meanwhile: str = "") -> None:
    """A thread of its own: it waits behind no other work, and quitting lets it finish."""

    def work() -> None:
        try:
            outcome: tuple[str, SeverityLevel] = operation(), "information"
        except Exception as error:
            outcome = explain(error), "error"
        if app.is_running:
            app.call_later(app.tell, *outcome)

    if meanwhile:
        app.tell(meanwhile)
    threading.Thread(target=work).start()


def emergency_stop(app: Teller) -> None:
    def stop_everything() -> str:
        report = panic()
        if report.left or report.troubles:
            raise CockpitError("\n".join([str(report), *report.troubles]))
        return f"{report} p resumes a run." if report.runs else str(report)

    in_background(app, stop_everything, "Emergency stop…")


def demo(app: Teller) -> None:
    in_background(app, lambda: f"{len(launch.start())} scripted loops are running.", "Starting the demo…")


class Interventions:
    """Each method is the action of that name, on one run."""

    def __init__(self, app: Teller, run: Summary, detail: Detail | None) -> None:
        self._app, self._run, self._detail = app, run, detail
        self._folder = run_folder(run.id)

    def pause(self) -> None:
        going_on = self._run.is_live and self._run.asked is None
        self._do(lambda: (steering.pause if going_on else steering.resume)(self._folder))

    def freeze(self) -> None:
        if self._run.asked == "freeze":
            self.pause()
        else:
            self._do(lambda: steering.pause(self._folder, now=True))

    def lower_retry(self) -> None:
        self._do(lambda: briefs.shift_retry(self._folder, -1))

    def raise_retry(self) -> None:
        self._do(lambda: briefs.shift_retry(self._folder, +1))

    def dismiss(self) -> None:
        self._do(lambda: steering.dismiss(self._folder, self._run.active_flags[0].kind))

    def allow(self) -> None:
        self._do(lambda: briefs.allow(self._folder, self._run.allowable))

    def go(self) -> None:
        self._do(
            lambda: f"Started {starting.start_planned(self._folder).folder.id} with the plan.", "Starting…"
        )

    def message(self) -> None:
        question = Question(f"Message for {self._run.name}", "What should the agent know?")
        self._ask(question, lambda text: steering.say(self._folder, text))

    def stop(self) -> None:
        options = {"after": "After this iteration", "now": "Now, ending the agent"}
        ways = {"after": steering.stop, "now": steering.kill}
        choice = Choice(f"Stop {self._run.name}", "Either way its work is checkpointed.", options)
        self._ask(choice, lambda when: ways[when](self._folder), "Stopping…")

    def restore(self) -> None:
        places = _places(self._detail) if self._detail else {}
        if not places:
            self._app.tell(f"{self._run.name} has no checkpoint yet.", "warning")
            return
        killing = "The run is killed, and its" if self._run.is_live else "The run's"
        about = f"{killing} files and branch go back. What is there now is saved first: z undoes this."
        self._ask(Choice(f"Restore {self._run.name} to…", about, places), self._restore_to, "Restoring…")

    def undo(self) -> None:
        if not self._run.is_live:
            self._do(lambda: self._restore_to("undo"), "Undoing…")
            return
        about = "The run is killed. What it has done since the restore is saved first."
        choice = Choice(f"Undo the restore of {self._run.name}?", about, {"undo": "Kill and undo"})
        self._ask(choice, self._restore_to, "Undoing…")

    def edit(self) -> None:
        self._on_bare_terminal(lambda: briefs.edit(self._folder))

    def attach(self) -> None:
        self._on_bare_terminal(lambda: attaching.attach_run(self._folder))

    def _restore_to(self, where: str) -> str:
        return f"{restoring.restore(self._folder, where)} p resumes from there; z undoes this."

    def _do(self, operation: Callable[[], str], meanwhile: str = "") -> None:
        in_background(self._app, operation, meanwhile)

    def _ask(self, dialog: Choice | Question, operation: Callable[[str], str], meanwhile: str = "") -> None:
        def answered(answer: str | None) -> None:
            if answer:
                self._do(lambda: operation(answer), meanwhile)

        self._app.push_screen(dialog, answered)

    def _on_bare_terminal(self, operation: Callable[[], str | None]) -> None:
        try:
            with self._app.suspend():
                # Caught inside, or Textual would not take the terminal back.
                try:
                    outcome: tuple[str | None, SeverityLevel] = operation(), "information"
                except (CockpitError, OSError) as error:
                    outcome = explain(error), "error"
        except SuspendNotSupported:
            outcome = "This needs a real terminal.", "error"
        if outcome[0]:
            self._app.tell(outcome[0], outcome[1])


def _places(detail: Detail) -> dict[str, str]:
    """The best point first, then the others from the newest; last, what would change nothing."""
    judged = {point.iteration for point in detail.points}
    unfinished = [c for c in reversed(detail.checkpoints) if c.kind == "end" and c.iteration not in judged]
    now = detail.standing.tree if detail.standing and not unfinished else None
    places = {
        saved.id: f"iteration {saved.iteration}, unfinished: {size_words(saved.size)}" for saved in unfinished
    }
    best_first = sorted(detail.points, key=lambda p: (p.tree == now, p != detail.best, -p.iteration))
    for point in best_first:
        name = f"iteration {point.iteration}" if point.iteration else "the start"
        errors = count(point.errors, "error") if point.errors is not None else "fails" if point.check else ""
        marks = [
            "★ best" if point == detail.best and point.check else "",
            "as now" if point.tree == now else "",
        ]
        places[str(point.iteration)] = (
            f"{name:<13} {errors:<10} {' '.join(filter(None, marks)):<13} {size_words(point.size)}"
        )
    return places
