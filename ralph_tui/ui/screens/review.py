"""The review: ended runs in a queue, each with its verdict and its diff. With one run, the `diff` screen."""

from collections.abc import Callable
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from ralph_tui.display.actions import ON_REVIEW
from ralph_tui.display.narration import size_words
from ralph_tui.fleet.diffs import GetFileDiff, GetReview, Review
from ralph_tui.fleet.restore import Restore
from ralph_tui.fleet.resume import Resume
from ralph_tui.journal.summary import Summary
from ralph_tui.landing.accept import Accept
from ralph_tui.landing.reject import Reject
from ralph_tui.landing.undo import UndoAccept
from ralph_tui.landing.update import Update
from ralph_tui.remote import machines
from ralph_tui.remote.machines import carry_out
from ralph_tui.ui import accepting
from ralph_tui.ui.dialogs.questions import Choice, Question, ask
from ralph_tui.ui.keymap import Keymap
from ralph_tui.ui.outside import shown
from ralph_tui.ui.pages import review as pages
from ralph_tui.ui.pages.entries import Entry, of_diff
from ralph_tui.ui.restore_points import restore_points
from ralph_tui.ui.screens.acting import ActingScreen
from ralph_tui.ui.widgets.bars import KeyBar
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.workspace.changes import Change

_RELOAD_INTERVAL = 0.3


class ReviewScreen(ActingScreen):
    CSS_PATH = "review.tcss"

    def __init__(self, keymap: Keymap, only: str | None, known: Callable[[], list[Summary]]) -> None:
        super().__init__(ON_REVIEW, keymap)
        self._only, self._known = only, known
        self._queue: list[Summary] = []
        self._chosen: Summary | None = None
        self._review: Review | None = None
        self._file: Change | None = None
        self._runs, self._facts = Pane(id="queue"), Pane(id="facts")
        self._files, self._diff = Pane(id="files"), Pane(id="diff")

    @property
    def run(self) -> Summary | None:
        return self._chosen

    def compose(self) -> ComposeResult:
        self._runs.display = self._only is None
        yield Container(self._runs, self._facts, id="above")
        yield Container(self._files, self._diff, id="below")
        yield KeyBar()

    def on_mount(self) -> None:
        self._reload()
        self.set_interval(_RELOAD_INTERVAL, self._reload)

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= 110, "wide")
        self._show_keys()

    def on_pane_picked(self, message: Pane.Picked) -> None:
        if message.pane is self._runs:
            self._choose(next(run for run in self._queue if run.id == message.key))
        elif self._review:
            self._open(next(change for change in self._review.files if change.path == message.key))

    def do_down(self, step: int = 1) -> None:
        if self._only:
            self._diff.step(step)
        elif self._chosen:
            self._choose(self._queue[(self._queue.index(self._chosen) + step) % len(self._queue)])

    def do_up(self) -> None:
        self.do_down(-1)

    def do_later(self, step: int = 1) -> None:
        if self._review and self._file:
            files = self._review.files
            self._open(files[(files.index(self._file) + step) % len(files)])

    def do_earlier(self) -> None:
        self.do_later(-1)

    def do_page_down(self) -> None:
        self._diff.page(+1)

    def do_page_up(self) -> None:
        self._diff.page(-1)

    def do_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    do_close = do_back

    def do_accept(self) -> None:
        size = self._chosen and self._chosen.size
        accepting.offer(
            self.app, Accept(self._run_id), self._name_of_run + (f": {size_words(size)}" if size else "")
        )

    def do_accept_file(self) -> None:
        if self._file is None:
            self.app.tell("There is no file to accept.", "warning")
            return
        accepting.offer(self.app, Accept(self._run_id, paths=(self._file.path,)), f"Only {self._file.path}")

    def do_undo_accept(self) -> None:
        """An accepted run has left the queue, so this offers every run whose accept can be undone."""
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
        choice = Choice(
            f"Open a pull request for {self._name_of_run}?", about, {"yes": "Push, and open a draft"}
        )
        self.app.push_screen(
            choice, lambda yes: accepting.open_pull_request(self.app, run_id) if yes else None
        )

    def do_accept_up_to(self) -> None:
        if found := self._review:
            record = found.record
            options = restore_points(record.points[1:], record.checkpoints, record.best, None)
            choice = Choice(f"Accept {self._name_of_run} up to…", "Later work stays in the run.", options)
            run_id = self._run_id

            def chosen(where: str | None) -> None:
                if where:
                    accepting.offer(self.app, Accept(run_id, where), f"Up to {options[where]}")

            self.app.push_screen(choice, chosen)

    def do_reject(self) -> None:
        about = "Its worktree is discarded. Its work can be recovered until you run `clean`."
        run_id = self._run_id
        choice = Choice(f"Reject {self._name_of_run}?", about, {"yes": "Reject"})
        ask(self.app, choice, lambda _: carry_out(Reject(run_id)), "Rejecting…")

    def do_send_back(self) -> None:
        run_id = self._run_id
        question = Question(f"Send {self._name_of_run} back", "What should the agent do?")
        ask(self.app, question, lambda text: carry_out(Resume(run_id, message=text)), "Sending it back…")

    def do_revert_file(self) -> None:
        if self._file is None:
            self.app.tell("There is no file to revert.", "warning")
            return
        run_id, path = self._run_id, self._file.path
        about = "It goes back to the start. The run's version stays in a checkpoint."
        choice = Choice(f"Revert {path}?", about, {path: "Revert"})
        ask(self.app, choice, lambda _: carry_out(Restore(run_id, "start", (path,))), "Reverting…")

    @property
    def _run_id(self) -> str:
        return self._chosen.id if self._chosen else ""

    @property
    def _name_of_run(self) -> str:
        return self._chosen.name if self._chosen else ""

    def _reload(self) -> None:
        known = sorted(self._known(), key=lambda run: run.created_at)
        index = self._queue.index(self._chosen) if self._chosen in self._queue else 0
        self._queue = [run for run in known if run.id == self._only] if self._only else pages.queue(known)
        same = (run for run in self._queue if self._chosen and run.id == self._chosen.id)
        self._choose(next(same, None) or next(iter(self._queue[index:] or self._queue[-1:]), None))

    def _choose(self, run: Summary | None) -> None:
        before, self._chosen = self._chosen, run
        self.set_class(run is None, "empty")
        self._runs.border_title = f"To review: {len(self._queue)}"
        self._runs.show(pages.queue_entries(self._queue), picked=run.id if run else None)
        self._show_keys()
        if run and run != before:
            # No key may act on the last run's files while this one's are being read.
            if before and before.id != run.id:
                self._review = self._file = None
            self.app.fetch(lambda: machines.do(GetReview(run.id)), partial(self._take_review, run.id))

    def _take_review(self, run_id: str, found: Review) -> None:
        run = self._chosen
        if not (self.is_attached and run and run.id == run_id):
            return
        self._review = found
        self._facts.border_title = pages.title(run)
        self._facts.show(pages.facts(run, found.record.points))
        same = (change for change in found.files if self._file and change.path == self._file.path)
        self._open(next(same, None) or next(iter(found.files), None))

    def _open(self, change: Change | None) -> None:
        found, self._file = self._review, change
        if found is None:
            return
        self._files.border_title = f"Files: {len(found.files)}"
        self._files.show(pages.files(found.files), picked=change.path if change else None)
        self._diff.border_title = shown(change.path if change else "Diff")
        if change is None:
            self._diff.show([Entry(found.trouble or "The run has changed nothing.", "quiet")])
            return

        def show(patch: str) -> None:
            if self.is_attached and self._file == change:
                self._diff.show(of_diff(patch, with_names=False), key=(self._run_id, change.path))

        self.app.fetch(partial(machines.do, GetFileDiff(self._run_id, found.ends, change.path)), show)

    def _show_keys(self) -> None:
        self.query_one(KeyBar).show(self.actions, self._chosen, ["back"], trailing=["later"])
