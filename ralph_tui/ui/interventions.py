"""What the steering keys do: ask what needs asking, then call `fleet` off the screen's thread."""

from collections.abc import Callable

from textual.app import SuspendNotSupported
from textual.notifications import SeverityLevel

from ralph_tui.display import abilities
from ralph_tui.fleet import anywhere, briefs, restoring, starting, steering
from ralph_tui.fleet.anywhere import on
from ralph_tui.fleet.run_follower import Detail
from ralph_tui.journal.summary import Summary
from ralph_tui.runner import watched_loop
from ralph_tui.system import editor
from ralph_tui.system.errors import explain
from ralph_tui.ui.places import places
from ralph_tui.ui.screens.dialogs import Choice, Question, ask
from ralph_tui.ui.screens.editor import BriefEditor
from ralph_tui.ui.teller import Teller


class Interventions:
    """Each method is the action of that name, on one run."""

    def __init__(self, app: Teller, run: Summary, detail: Detail | None) -> None:
        self._app, self._run, self._detail = app, run, detail
        self._id = run.id

    def pause(self) -> None:
        if self._run.can_resume:
            self._app.do(lambda: on(self._id, steering.resume), "Resuming…")
        else:
            self._app.do(lambda: on(self._id, steering.pause), "Pausing…")

    def freeze(self) -> None:
        if self._run.asked == "freeze":
            self.pause()
        else:
            self._app.do(lambda: on(self._id, steering.pause, True), "Freezing…")

    def lower_retry(self) -> None:
        self._app.do(lambda: on(self._id, briefs.shift_retry, -1), "Lowering retry…")

    def raise_retry(self) -> None:
        self._app.do(lambda: on(self._id, briefs.shift_retry, +1), "Raising retry…")

    def dismiss(self) -> None:
        self._app.do(lambda: on(self._id, steering.dismiss, self._run.active_flags[0].kind), "Dismissing…")

    def allow(self) -> None:
        self._app.do(lambda: on(self._id, briefs.allow, self._run.allowable), "Allowing…")

    def go(self) -> None:
        self._app.do(lambda: f"Started {on(self._id, starting.go)} with the plan.", "Starting…")

    def message(self) -> None:
        question = Question(f"Message for {self._run.name}", "What should the agent know?")
        ask(self._app, question, lambda text: on(self._id, steering.say, text), "Sending…")

    def stop(self) -> None:
        run, about = self._run, "Either way its work is checkpointed."
        options = {"after": "After this iteration", "now": "Now, ending the agent"}
        if run.watched:
            obstacle = self._app.keymap.spelled(abilities.obstacle(run, "kill"))
            about = obstacle or watched_loop.out_of_reach(run.watched) or about
            options = ({} if obstacle else options) | {"unwatch": "Only stop watching it"}
        ways = {"after": steering.stop, "now": steering.kill, "unwatch": steering.unwatch}
        ask(
            self._app,
            Choice(f"Stop {run.name}", about, options),
            lambda when: on(self._id, ways[when]),
            "Stopping…",
        )

    def restore(self) -> None:
        """To the timeline's cursor if there is one; otherwise it asks where to."""
        detail = self._detail
        if detail and detail.cursor:
            self._confirm_restore(detail.cursor.id)
        elif detail and (options := places(detail.points, detail.checkpoints, detail.best, detail.standing)):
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
            self._on_bare_terminal(lambda: anywhere.edit(self._id))
        elif self._run.host:
            self._app.tell("Fetching the brief…")
            self._app.fetch(lambda: on(self._id, briefs.draft_text), self._open_editor)
        else:
            # At once, since what the user types next belongs in the editor.
            self._open_editor(on(self._id, briefs.draft_text))

    def _open_editor(self, text: str) -> None:
        self._app.push_screen(BriefEditor(self._id, self._run.name, text))

    def attach(self) -> None:
        self._on_bare_terminal(lambda: anywhere.attach(self._id))

    def _confirm_restore(self, where: str) -> None:
        def confirm(preview: restoring.Preview) -> None:
            killing = "The run is killed; until then it may change more. " if self._run.is_live else ""
            about = self._app.keymap.spelled(
                killing + "What is there now is saved, so you can undo this {undo}."
            )
            title = f"Restore {self._run.name}?"
            choice = Choice(
                title,
                f"To {preview.label}:\n{preview.words}\n\n{about}",
                {where: "Kill and restore" if killing else "Restore"},
            )
            self._app.clear_notifications()
            ask(self._app, choice, self._restore_to, "Restoring…")

        self._app.tell("Working out what would change…")
        self._app.fetch(lambda: on(self._id, restoring.preview, where), confirm)

    def _restore_to(self, where: str) -> str:
        next_step = "You can" if self._run.watched else "Resume from there {pause}, or"
        return on(self._id, restoring.restore, where) + self._app.keymap.spelled(
            f" {next_step} undo this {{undo}}."
        )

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
