"""What the steering keys do: ask what needs asking, then send a request off the screen's thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ralph_tui.display import abilities, choices, more_room, plans
from ralph_tui.display.actions import BY_ID
from ralph_tui.engine import watched_loop
from ralph_tui.fleet.control import edit, steering
from ralph_tui.fleet.control.escalate import Escalate, NextRung, settings_for
from ralph_tui.fleet.control.fork import Fork, Rerun
from ralph_tui.fleet.control.go import Go
from ralph_tui.fleet.control.restore import PreviewRestore, Restore
from ralph_tui.fleet.landing.sending_back import SendBack
from ralph_tui.fleet.remote import machines, terminal
from ralph_tui.fleet.remote.machines import carry_out
from ralph_tui.fleet.requests import RunRequest
from ralph_tui.fleet.views import cards
from ralph_tui.fleet.views.detail import Detail
from ralph_tui.journal.records import COMPLETE
from ralph_tui.journal.summary import Summary
from ralph_tui.system import editor
from ralph_tui.system.text import count
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs import message
from ralph_tui.ui.dialogs.answers import Answers
from ralph_tui.ui.dialogs.editor import BriefEditor
from ralph_tui.ui.dialogs.questions import Card, Choice, Question, ask, confirm
from ralph_tui.ui.restore_points import restore_points
from ralph_tui.ui.sending import send

_WHO = "A model or an agent, such as opus or codex"


class Interventions:
    """The steering actions and the ways of a card, each as the method of that name.

    Only the actions in `FOR_SEVERAL` are given more than one run.
    """

    def __init__(
        self, app: BaseApp, runs: list[Summary], detail: Detail | None, select: Callable[[str], object]
    ) -> None:
        self._app, self._runs, self._detail, self._select = app, runs, detail, select
        self._run, self._id = runs[0], runs[0].id
        self._names = self._run.name if len(runs) == 1 else count(len(runs), "run")

    def pause(self) -> None:
        """Pause the runs, or resume them if all can resume.

        With several runs, a second press only undoes the first, and so restarts none that had ended.
        """
        if self._run.outcome in COMPLETE and len(self._runs) == 1:
            about = "It has finished. Its agent would work again, at your cost."
            confirm(self._app, f"Resume {self._run.name}?", about, "Resume it", self.go_on)
        elif all(run.can_resume for run in self._runs):
            held = [run for run in self._runs if run.is_live and run.asked]
            send(self._app, "Resuming…", [SendBack(run.id) for run in held or self._runs])
        else:
            free = [run for run in self._runs if run.is_live and not run.asked]
            send(self._app, "Pausing…", [steering.Pause(run.id) for run in free])

    def freeze(self) -> None:
        if moving := [run for run in self._runs if run.asked != "freeze"]:
            send(self._app, "Freezing…", [steering.Freeze(run.id) for run in moving])
        else:
            self.pause()

    def extend(self) -> None:
        send(
            self._app, "Raising the limit…", [SendBack(run.id, more_room.settings(run)) for run in self._runs]
        )

    def lower_retry(self) -> None:
        send(self._app, "Lowering retry…", [edit.ShiftRetry(run.id, -1) for run in self._runs])

    def raise_retry(self) -> None:
        send(self._app, "Raising retry…", [edit.ShiftRetry(run.id, +1) for run in self._runs])

    def dismiss(self) -> None:
        worst = [steering.Dismiss(run.id, run.active_flags[0].kind) for run in self._runs]
        send(self._app, "Dismissing…", worst)

    def allow(self) -> None:
        allow = partial(send, self._app, "Allowing…", [edit.Allow(self._id, self._run.allowable)])
        about = f"{self._run.name} may then use it for the rest of the run."
        confirm(self._app, f"Allow {self._run.allowable}?", about, "Allow it", allow)

    def decide(self, look: Callable[[], object], review: Callable[[], object]) -> None:
        """Open the run's card. `look` and `review` are the two ways that only show something."""
        card, own = cards.card_of(self._run), {"look": look, "diff": review}

        def take(way: str | None) -> None:
            if way:
                (own.get(way) or getattr(self, way))()

        def offer() -> None:
            self._app.push_screen(Card(card.title, card.evidence, {w.id: w.words for w in card.ways}), take)

        if card.ways[0].id == "answer" and self._run.needs_answer and not plans.disputing_run(self._run):
            self.answer(other_ways=offer)
        else:
            offer()

    def answer(self, other_ways: Callable[[], object] | None = None) -> None:
        run, drafts = self._run, self._app.drafts
        title = f"{run.name} asks" if run.needs_answer else f"Message for {run.name}"
        if not (questions := choices.read(run.question or "") if run.needs_answer else []):
            message.write_to(self._app, title, self._runs, self._go_on, other_ways)
            return

        def closed(answers: str | None) -> None:
            if answers:
                self._go_on(answers)
            else:
                drafts[run.id] = form.words.value

        self._app.push_screen(form := Answers(title, questions, drafts.pop(run.id, "")), closed)

    def unlock_tests(self) -> None:
        unlock = edit.SetKeys(str(plans.disputing_run(self._run)), {"tests_may_change": "true"})
        self._go_on(plans.MAY_CORRECT, first=unlock, asker=unlock.run)

    def nudge(self) -> None:
        self._go_on(cards.advice_for_the_agent(self._run))

    def go_on(self) -> None:
        self._go_on()

    def go_back(self) -> None:
        advice = cards.advice_for_the_agent(self._run) or None
        self._go_on(advice, first=Restore(self._id, str(self._run.better_iteration)))

    def allow_and_go_on(self) -> None:
        self._go_on(first=edit.Allow(self._id, self._run.allowable))

    def lift_size_limits(self) -> None:
        lifted = edit.SetKeys(self._id, {"max_files": "none", "max_lines": "none"})
        self._go_on("The limit on the size of your change is lifted. Make the whole change.", first=lifted)

    def dismiss_and_go_on(self) -> None:
        if self._run.paused_itself:
            self._go_on(first=steering.Dismiss(self._id, self._run.active_flags[0].kind))
        else:
            self.dismiss()

    def _go_on(
        self, words: str | None = None, first: RunRequest[Any] | None = None, asker: str | None = None
    ) -> None:
        """Resume the run, after another request and with a message, and raise any limit that has ended it."""
        asker = plans.asking_task(self._run) if words and not first else asker
        raised = more_room.settings(self._run)
        steps: list[RunRequest[Any] | None] = [
            first,
            edit.SetKeys(self._id, raised) if raised else None,
            SendBack(asker or self._id, message=words),
        ]
        self._app.do(lambda: " ".join(carry_out(step) for step in steps if step), "Going on…")

    def takeover(self) -> None:
        from ralph_tui.ui import watching

        watching.offer_to_take_over(self._app, self._run, self._select)

    def try_again(self) -> None:
        ways = {
            "escalate": "Escalate: another model or agent takes over this run…",
            "fork": "Fork: copies of it go on side by side…",
            "rerun": "Rerun: its brief starts afresh…",
        }
        options = {way: words for way, words in ways.items() if not BY_ID[way].obstacle(self._run)}
        choice = Card(f"Try {self._run.name} again", "Nothing that it has done is lost.", options)
        self._app.push_screen(choice, lambda way: getattr(self, way)() if way else None)

    def go(self) -> None:
        self._start(Go(self._id))

    def escalate(self) -> None:
        def pick_a_model() -> None:
            question = Question(f"Who takes over {self._run.name}?", _WHO)
            ask(
                self._app,
                question,
                lambda who: carry_out(Escalate(self._id, settings_for(who))),
                "Handing over…",
            )

        def chosen(way: str | None) -> None:
            if way == "rung":
                send(self._app, "Handing over…", [Escalate(self._id)])
            elif way:
                pick_a_model()

        def offer(rung: str | None) -> None:
            options = {"rung": f"The next rung, {rung}, from the best point", "model": "Another model…"}
            choice = Choice(f"Escalate {self._run.name}", "The agent is ended now.", options)
            self._app.push_screen(choice, chosen) if rung else pick_a_model()

        self._app.fetch_for_dialog(lambda: machines.do(NextRung(self._id)), offer)

    def fork(self) -> None:
        cursor = self._detail.cursor if self._detail else None

        def start_all(answer: str) -> str:
            wanted = [words.strip() for words in answer.split(",") if words.strip()]
            settings = [settings_for(who) | {"name": f"{self._run.name} {who}"} for who in wanted]
            started = [
                carry_out(Fork(self._id, cursor.id if cursor else None, each)) for each in settings or [{}]
            ]
            return " ".join([*started, self._app.keymap.spelled("Compare them {compare}.")])

        def answered(answer: str | None) -> None:
            if answer is not None:
                self._app.do(lambda: start_all(answer), "Forking…")

        title = f"Fork {self._run.name} from {f'iteration {cursor.iteration}' if cursor else 'its best'}"
        self._app.push_screen(Question(title, "Models, as in: opus, codex. Empty for the same"), answered)

    def rerun(self) -> None:
        about = "A new run of the same brief starts from your checkout as it is now."
        choice = Choice(f"Rerun {self._run.name}?", about, {"yes": "Start it"})
        self._app.push_screen(choice, lambda answer: self._start(Rerun(self._id)) if answer else None)

    def message(self) -> None:
        def say(text: str) -> None:
            send(self._app, "Sending…", [steering.Say(run.id, text) for run in self._runs])

        if self._run.needs_answer and len(self._runs) == 1:
            self.answer()
        else:
            message.write_to(self._app, f"Message for {self._names}", self._runs, say)

    def stop(self) -> None:
        run, about = self._run, "Either way the work is checkpointed."
        options = {"after": "After this iteration", "now": "Now, ending the agent"}
        if all(each.state == "waiting" and each.kind.is_steered for each in self._runs):
            about, options = "No agent is at work now.", {"after": "Stop waiting, and end"}
        elif run.watched and len(self._runs) == 1:
            obstacle = self._app.keymap.spelled(abilities.obstacle(run, "kill"))
            about = obstacle or watched_loop.out_of_reach(run.watched) or about
            options = ({} if obstacle else options) | {"unwatch": "Only stop watching it"}
        ways: dict[str, type[RunRequest[Any]]]
        ways = {"after": steering.Stop, "now": steering.Kill, "unwatch": steering.Unwatch}

        def chosen(when: str | None) -> None:
            if when:
                send(self._app, "Stopping…", [ways[when](run.id) for run in self._runs])

        self._app.push_screen(Choice(f"Stop {self._names}", about, options), chosen)

    def restore(self) -> None:
        """Restore to the timeline's cursor if there is one, and otherwise ask where to."""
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
        if self._run.is_live or not self._run.kind.has_worktree:
            self._confirm_restore("undo")
        else:
            self._app.do(lambda: self._restore_to("undo"), "Undoing…")

    def edit(self) -> None:
        if editor.chosen():
            self._app.use_bare_terminal(lambda: terminal.edit(self._id))
        elif self._run.host:
            self._app.tell("Fetching the brief…")
            self._app.fetch_for_dialog(lambda: machines.do(edit.GetDraft(self._id)), self._open_editor)
        else:
            # At once, since what the user types next belongs in the editor.
            self._open_editor(machines.do(edit.GetDraft(self._id)))

    def _open_editor(self, text: str) -> None:
        self._app.push_screen(BriefEditor(self._id, self._run.name, text))

    def attach(self) -> None:
        self._app.use_bare_terminal(lambda: terminal.attach(self._id))

    def _confirm_restore(self, where: str) -> None:
        def offer(preview: str) -> None:
            killing = "The run is killed; until then it may change more. " if self._run.is_live else ""
            about = killing + self._app.keymap.spelled(
                "What is there now is saved, so you can undo this {undo}."
            )
            options = {where: "Kill and restore" if killing else "Restore"}
            choice = Choice(f"Restore {self._run.name}?", f"{preview}\n\n{about}", options)
            self._app.clear_notifications()
            ask(self._app, choice, self._restore_to, "Restoring…")

        self._app.tell("Working out what would change…")
        self._app.fetch_for_dialog(lambda: carry_out(PreviewRestore(self._id, where)), offer)

    def _restore_to(self, where: str) -> str:
        next_step = " Resume from there {pause}, or" if self._run.kind.is_steered else " You can"
        hint = self._app.keymap.spelled(next_step + " undo this {undo}.")
        return carry_out(Restore(self._id, where)) + hint

    def _start(self, request: RunRequest[str]) -> None:
        """Send a request that starts a new run, and select that run."""

        def started(run_id: str) -> None:
            address = f"{self._run.host}:{run_id}" if self._run.host else run_id
            self._app.tell(request.describe(address))
            self._select(address)

        self._app.tell("Starting…")
        self._app.fetch(lambda: machines.do(request), started)
