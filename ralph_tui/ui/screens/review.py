"""The review: ended runs in a queue, each with its summary and its diff. With one run, the `diff` screen."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from ralph_tui.display import more_room
from ralph_tui.display.actions import ON_REVIEW
from ralph_tui.display.phrases import size_words
from ralph_tui.fleet.control.restore import Restore
from ralph_tui.fleet.control.steering import Say
from ralph_tui.fleet.landing.accept import Accept
from ralph_tui.fleet.landing.clean import Reject
from ralph_tui.fleet.landing.sending_back import SendBack
from ralph_tui.fleet.landing.undo import UndoAccept
from ralph_tui.fleet.landing.update import Update
from ralph_tui.fleet.remote.machines import carry_out
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count
from ralph_tui.ui import accepting, copying
from ralph_tui.ui.dialogs import message
from ralph_tui.ui.dialogs.questions import Choice, ask, confirm
from ralph_tui.ui.interventions import Interventions
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.pages import review as pages
from ralph_tui.ui.restore_points import restore_points
from ralph_tui.ui.screens.acting import ActingScreen
from ralph_tui.ui.widgets.bars import KeyBar
from ralph_tui.ui.widgets.changes_view import ChangesView
from ralph_tui.ui.widgets.pane import Pane

_RELOAD_INTERVAL = 0.3
_TWO_PANES_FROM = 110
# What the footer offers, with the most useful first.
_FOR_RUN = "back accept reject send_back later focus update pull_request filter accept_up_to copy shell"
_FOR_FILE = "back accept comment send_back later mark focus filter accept_file revert_file editor zoom copy"
_FOR_A_PLAN = "back approve send_back later comment reject editor focus filter"
_FOR_SEARCH = "next_match previous_match back filter later"


class ReviewScreen(ActingScreen):
    CSS_PATH = "review.tcss"

    def __init__(
        self,
        keymap: Keymap,
        only: str | None,
        selected: str | None,
        known: Callable[[], list[Summary]],
        select: Callable[[str], object],
    ) -> None:
        """Create the review. `select` selects a run on the main screen."""
        super().__init__(ON_REVIEW, keymap, {})
        self._only, self._known, self._select = only, known, select
        self._queue: list[Summary] = []
        self._chosen = next((run for run in known() if run.id == selected), None)
        self._runs, self._view = Pane("queue", "pane"), ChangesView(opens_on_a_file=bool(only))
        self._key_bar = KeyBar("files")
        self._panes = [*([] if only else [self._runs]), self._view.tree, self._view.content]
        self._active = self._view.content if only else self._runs

    @property
    def run(self) -> Summary | None:
        return self._chosen

    @property
    def can_mark(self) -> bool:
        return self._active is self._view.tree

    def compose(self) -> ComposeResult:
        yield Container(self._runs, self._view.tree, id="lists")
        yield self._view.content
        yield self._key_bar

    def on_mount(self) -> None:
        self.set_class(bool(self._only), "alone")
        self._activate(self._active)
        self._reload()
        self.set_interval(_RELOAD_INTERVAL, self._reload)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _TWO_PANES_FROM, "two-panes")

    def on_pane_clicked(self, clicked: Pane.Clicked) -> None:
        self._activate(clicked.pane)
        if clicked.entry and clicked.pane is self._runs:
            self._choose(next(run for run in self._queue if run.id == clicked.entry.key))
        elif clicked.entry and clicked.pane is self._view.tree and not self._view.toggle_folder():
            self._view.follow_tree()

    def handler(self, action_id: str) -> Callable[[], object]:
        view, content = self._view, self._view.content
        simple: dict[str, Callable[[], object]] = {
            "down": lambda: self._step(+1),
            "up": lambda: self._step(-1),
            "later": lambda: view.move(+1),
            "earlier": lambda: view.move(-1),
            "page_down": lambda: content.page(+1),
            "page_up": lambda: content.page(-1),
            "top": content.to_top,
            "follow": content.follow,
            "mark": view.toggle_seen,
            "filter": self.do_search,
            "next_match": lambda: view.next_match(+1),
            "previous_match": lambda: view.next_match(-1),
            "editor": lambda: self.open_worktree(in_editor=True, path=view.file.path if view.file else "."),
        }
        return simple.get(action_id) or super().handler(action_id)

    async def action_act(self, action_id: str) -> None:
        await super().action_act(action_id)
        self._show_keys()

    def do_focus_back(self) -> None:
        self.do_focus(-1)

    def do_focus(self, step: int = 1) -> None:
        self.remove_class("zoomed")
        self._activate(self._panes[(self._panes.index(self._active) + step) % len(self._panes)])

    def do_open(self) -> None:
        if self._active is not self._view.content and not (self.can_mark and self._view.toggle_folder()):
            self.do_focus()

    def do_zoom(self) -> None:
        self.toggle_class("zoomed")
        self._activate(self._view.content)

    def do_search(self) -> None:
        self.ask("Search the changes", "Text to find", self._view.words, self._view.search)

    def do_copy(self) -> None:
        file, record = self._view.file, self._view.review and self._view.review.record
        if self._chosen and not self.copy_selection():
            at_hand = {"file": file.path} if file else {"answer": record.last_answer} if record else {}
            copying.offer(self.app, self._chosen, at_hand)

    def do_back(self) -> None:
        if self._view.words:
            self._view.search("")
        elif self.has_class("zoomed"):
            self.remove_class("zoomed")
        else:
            self.do_close()

    def do_close(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def do_accept(self) -> None:
        size = self._chosen and self._chosen.size
        self._offer(Accept(self._run_id), self._name_of_run + (f": {size_words(size)}" if size else ""))

    def do_approve(self) -> None:
        def started(run_id: str) -> None:
            self._select(run_id)
            if self._only:
                self.do_close()

        if self._chosen:
            Interventions(self.app, [self._chosen], None, started).go()

    def do_accept_file(self) -> None:
        if path := self._path_to("accept"):
            self._offer(Accept(self._run_id, paths=(path,)), f"Only {path}")

    def do_undo_accept(self) -> None:
        """Offer every run whose accept can be undone, since an accepted run has left the queue."""
        latest_first = sorted(self._known(), key=lambda run: -run.updated_at)
        runs = {
            run.id: run.name for run in latest_first if run.can_undo_accept and self._only in (None, run.id)
        }
        if not runs:
            self.app.tell("There is no accept to undo.", "warning")
            return
        choice = Choice("Undo the last accept of…", "Its commit is taken back. The run keeps its work.", runs)
        ask(self.app, choice, lambda run_id: carry_out(UndoAccept(run_id)), "Taking it back…")

    def do_update(self) -> None:
        run_id = self._run_id
        about = "It takes in what its branch has gained. On a conflict or a failing check the agent resumes."
        choice = Choice(f"Update {self._name_of_run}?", about, {"yes": "Update"})
        ask(self.app, choice, lambda _: carry_out(Update(run_id)), "Updating and checking…")

    def do_pull_request(self) -> None:
        run_id = self._run_id
        about = "Its work is pushed as a branch of its own. If it has a pull request, that is updated."
        push = partial(accepting.open_pull_request, self.app, run_id)
        confirm(
            self.app, f"Open a pull request for {self._name_of_run}?", about, "Push, and open a draft", push
        )

    def do_accept_up_to(self) -> None:
        if (found := self._view.review) and (run := self._chosen):
            record = found.record
            options = restore_points(record.points[1:], record.checkpoints, record.best, None)
            choice = Choice(f"Accept {run.name} up to…", "Later work stays in the run.", options)

            def chosen(where: str | None) -> None:
                if where:
                    point = next((each for each in record.points if str(each.iteration) == where), None)
                    accepting.offer(self.app, run, Accept(run.id, where), f"Up to {options[where]}", point)

            self.app.push_screen(choice, chosen)

    def do_reject(self) -> None:
        about = "Its worktree is discarded. Its work can be recovered until you run `clean`."
        if self._chosen and not self._chosen.kind.has_worktree:
            about = "It worked in your checkout, whose files stay as they are."
        run_id = self._run_id
        choice = Choice(f"Reject {self._name_of_run}?", about, {"yes": "Reject"})
        ask(self.app, choice, lambda _: carry_out(Reject(run_id)), "Rejecting…")

    def do_comment(self) -> None:
        view = self._view
        if (comment := view.comment_at_pick()) is None:
            self._activate(view.content)
            self.app.tell(
                self.app.keymap.spelled("Open a file {later}, and move to a line {down}."), "warning"
            )
            return

        def closed(text: str | None) -> None:
            if text is not None:
                view.keep(replace(comment, text=text))

        title = f"Comment on {comment.path}:{comment.line}"
        box = message.MessageBox(title, comment.text, about=comment.code.strip(), enter="keeps it")
        self.app.push_screen(box, closed)

    def do_send_back(self) -> None:
        run, unsent = self._chosen, self._view.comments
        if run is None:
            return

        def deliver(text: str) -> str:
            again = SendBack(run.id, more_room.settings(run), text)
            done = carry_out(Say(run.id, text)) if run.is_live else carry_out(again)
            self.app.back_on_screen(self._view.forget_comments, run.id)
            return done

        def send_back(text: str) -> None:
            self.app.do(partial(deliver, text), "Sending it back…")

        raised = more_room.words(run)
        title = f"Send {run.name} back" + (f", and raise {raised}" if raised else "")
        message.write_to(self.app, title, [run], send_back, comments=len(unsent))

    def do_revert_file(self) -> None:
        run_id, path = self._run_id, self._path_to("revert")
        if path is None:
            return
        about = "It goes back to the start. The run's version stays in a checkpoint."
        choice = Choice(f"Revert {path}?", about, {path: "Revert"})
        ask(self.app, choice, lambda _: carry_out(Restore(run_id, "start", (path,))), "Reverting…")

    @property
    def _run_id(self) -> str:
        return self._chosen.id if self._chosen else ""

    @property
    def _name_of_run(self) -> str:
        return self._chosen.name if self._chosen else ""

    def _path_to(self, verb: str) -> str | None:
        if self._view.file is None:
            self.app.tell(self.app.keymap.spelled(f"First open the file to {verb} {{later}}."), "warning")
        return self._view.file.path if self._view.file else None

    def _offer(self, request: Accept, what: str) -> None:
        if self._chosen:
            unsent = len(self._view.comments)
            warning = f"\n{count(unsent, 'comment')} of yours will not be sent." if unsent else ""
            accepting.offer(self.app, self._chosen, request, what + warning)

    def _step(self, step: int) -> None:
        if self._active is not self._runs:
            self._active.step(step)
            if self.can_mark:
                self._view.follow_tree()
        elif self._chosen:
            self._choose(self._queue[(self._queue.index(self._chosen) + step) % len(self._queue)])

    def _activate(self, active: Pane) -> None:
        self._active = active
        self.set_class(active is self._runs, "in-queue")
        for pane in self._panes:
            pane.set_class(pane is active, "active")

    def _reload(self) -> None:
        known = sorted(self._known(), key=lambda run: run.created_at)
        is_landed = any(run.id == self._only and run.review for run in known)
        if is_landed and self._chosen and not self._chosen.review and pages.queue(known):
            self._offer_the_next()
        index = self._queue.index(self._chosen) if self._chosen in self._queue else 0
        self._queue = [run for run in known if run.id == self._only] if self._only else pages.queue(known)
        same = (run for run in self._queue if self._chosen and run.id == self._chosen.id)
        self._choose(next(same, None) or next(iter(self._queue[index:] or self._queue[-1:]), None))

    def _offer_the_next(self) -> None:
        """Turn the screen of one run, which has just been accepted or rejected, into the queue."""
        self._only, self._view.opens_on_a_file = None, False
        self.remove_class("alone")
        self._panes.insert(0, self._runs)
        self._activate(self._runs)

    def _choose(self, run: Summary | None) -> None:
        self._chosen = run
        self.set_class(run is None, "empty")
        if not self._only:
            self._runs.border_title = f"To review: {len(self._queue)}"
            self._runs.show(pages.queue_entries(self._queue))
            self._runs.pick(run.id if run else None)
        self._view.show(run)
        self._show_keys()

    def offered(self) -> str:
        if self._view.words:
            return _FOR_SEARCH
        if self._chosen and self._chosen.awaits_approval:
            return _FOR_A_PLAN
        return _FOR_FILE if self._view.file else _FOR_RUN

    def _show_keys(self) -> None:
        usable = [name for name in self.usable(self.offered()) if name != "mark" or self.can_mark]
        self._key_bar.show(usable if self._chosen else ["back"], self._chosen)
