"""What the steering keys do: ask what needs asking, then send a request off the screen's thread."""

from collections.abc import Callable
from typing import Any

from textual.app import SuspendNotSupported
from textual.notifications import SeverityLevel

from ralph_tui.display import abilities
from ralph_tui.fleet import control, edit
from ralph_tui.fleet.detail import Detail
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.restore import PreviewRestore, Restore
from ralph_tui.fleet.resume import Resume
from ralph_tui.fleet.start import Go
from ralph_tui.journal.summary import Summary
from ralph_tui.remote import machines, terminal
from ralph_tui.remote.machines import carry_out
from ralph_tui.run import watched_loop
from ralph_tui.system import editor
from ralph_tui.system.errors import explain
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.editor import BriefEditor
from ralph_tui.ui.dialogs.questions import Choice, Question, ask
from ralph_tui.ui.restore_points import restore_points


class Interventions:
    """Each method is the action of that name, on one run."""

    def __init__(self, app: BaseApp, run: Summary, detail: Detail | None) -> None:
        self._app, self._run, self._detail, self._id = app, run, detail, run.id

    def pause(self) -> None:
        if self._run.can_resume:
            self._app.send(Resume(self._id), "Resuming…")
        else:
            self._app.send(control.Pause(self._id), "Pausing…")

    def freeze(self) -> None:
        if self._run.asked == "freeze":
            self.pause()
        else:
            self._app.send(control.Freeze(self._id), "Freezing…")

    def lower_retry(self) -> None:
        self._app.send(edit.ShiftRetry(self._id, -1), "Lowering retry…")

    def raise_retry(self) -> None:
        self._app.send(edit.ShiftRetry(self._id, +1), "Raising retry…")

    def dismiss(self) -> None:
        self._app.send(control.Dismiss(self._id, self._run.active_flags[0].kind), "Dismissing…")

    def allow(self) -> None:
        self._app.send(edit.Allow(self._id, self._run.allowable), "Allowing…")

    def go(self) -> None:
        self._app.send(Go(self._id), "Starting…")

    def message(self) -> None:
        question = Question(f"Message for {self._run.name}", "What should the agent know?")
        ask(self._app, question, lambda text: carry_out(control.Say(self._id, text)), "Sending…")

    def stop(self) -> None:
        run, about = self._run, "Either way its work is checkpointed."
        options = {"after": "After this iteration", "now": "Now, ending the agent"}
        if run.watched:
            obstacle = self._app.keymap.spelled(abilities.obstacle(run, "kill"))
            about = obstacle or watched_loop.out_of_reach(run.watched) or about
            options = ({} if obstacle else options) | {"unwatch": "Only stop watching it"}
        ways: dict[str, type[RunRequest[Any]]]
        ways = {"after": control.Stop, "now": control.Kill, "unwatch": control.Unwatch}
        choice = Choice(f"Stop {run.name}", about, options)
        ask(self._app, choice, lambda when: carry_out(ways[when](run.id)), "Stopping…")

    def restore(self) -> None:
        """To the timeline's cursor if there is one; otherwise it asks where to."""
        detail = self._detail
        if detail and detail.cursor:
            self._confirm_restore(detail.cursor.id)
        elif detail and (
            options := restore_points(detail.points, detail.checkpoints, detail.best, detail.current)
        ):
            choice = Choice(f"Restore {self._run.name} to…", "Next you see what would change.", options)
            self._app.push_screen(choice, lambda where: self._confirm_restore(where) if where else None)
        else:
            self._app.tell(f"{self._run.name} has no checkpoint yet.", "warning")

    def undo(self) -> None:
        if self._run.is_live or self._run.in_place:
            self._confirm_restore("undo")
        else:
            self._app.do(lambda: self._restore_to("undo"), "Undoing…")

    def edit(self) -> None:
        if editor.chosen():
            self._on_bare_terminal(lambda: terminal.edit(self._id))
        elif self._run.host:
            self._app.tell("Fetching the brief…")
            self._app.fetch(lambda: machines.do(edit.GetDraft(self._id)), self._open_editor)
        else:
            # At once, since what the user types next belongs in the editor.
            self._open_editor(machines.do(edit.GetDraft(self._id)))

    def _open_editor(self, text: str) -> None:
        self._app.push_screen(BriefEditor(self._id, self._run.name, text))

    def attach(self) -> None:
        self._on_bare_terminal(lambda: terminal.attach(self._id))

    def _confirm_restore(self, where: str) -> None:
        def confirm(preview: str) -> None:
            killing = "The run is killed; until then it may change more. " if self._run.is_live else ""
            about = killing + self._app.keymap.spelled(
                "What is there now is saved, so you can undo this {undo}."
            )
            options = {where: "Kill and restore" if killing else "Restore"}
            choice = Choice(f"Restore {self._run.name}?", f"{preview}\n\n{about}", options)
            self._app.clear_notifications()
            ask(self._app, choice, self._restore_to, "Restoring…")

        self._app.tell("Working out what would change…")
        self._app.fetch(lambda: carry_out(PreviewRestore(self._id, where)), confirm)

    def _restore_to(self, where: str) -> str:
        next_step = " You can" if self._run.watched else " Resume from there {pause}, or"
        hint = self._app.keymap.spelled(next_step + " undo this {undo}.")
        return carry_out(Restore(self._id, where)) + hint

    def _on_bare_terminal(self, operation: Callable[[], str | None]) -> None:
        try:
            with self._app.suspend():
                # Caught inside, or Textual would not take the terminal back.
                try:
                    outcome: tuple[str | None, SeverityLevel] = operation(), "information"
                except Exception as error:
                    outcome = explain(error), "error"
        except SuspendNotSupported:
            outcome = "This needs a real terminal.", "error"
        if outcome[0]:
            self._app.tell(outcome[0], outcome[1])
