"""One run under review: its files as a tree, and beside them its summary or a file's diff."""

from functools import partial

from ralph_tui.display import proofs
from ralph_tui.fleet.remote import machines
from ralph_tui.fleet.views.comments import Comment, GetComments, KeepComments
from ralph_tui.fleet.views.diffs import FindInDiff, GetFileDiff, GetReview, MarkSeen, Review
from ralph_tui.journal.summary import Summary
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.outside import shown
from ralph_tui.ui.pages import diff
from ralph_tui.ui.pages import review as pages
from ralph_tui.ui.pages.entries import Entry
from ralph_tui.ui.widgets.pane import Pane
from ralph_tui.workspace.changes import Change


class ChangesView:
    """The view of one run's changes. It fills two panes, which the screen places."""

    def __init__(self, opens_on_a_file: bool) -> None:
        self.tree, self.content = Pane("files", "pane"), Pane("content", "pane")
        self.review: Review | None = None
        self.file: Change | None = None
        """The file that is shown. None while the summary is shown."""
        self.words = ""
        self.comments: list[Comment] = []
        self.opens_on_a_file = opens_on_a_file
        self._run: Summary | None = None
        self._files: list[Change] = []
        self._to_look_at: dict[str, str] = {}
        """The paths whose edits decide the verdict, each with the reason."""
        self._seen: set[str] = set()
        self._closed: set[str] = set()
        self._matching: list[str] = []
        self._shown: tuple[object, list[Entry]] = None, []

    @property
    def _app(self) -> BaseApp:
        assert isinstance(self.tree.app, BaseApp)
        return self.tree.app

    def show(self, run: Summary | None) -> None:
        before, self._run = self._run, run
        if (run and run.id) != (before and before.id):
            # No key may act on the last run's files while this one's are being read.
            self._forget()
            if run:
                self._app.fetch(
                    partial(machines.do, GetComments(run.id)), partial(self._take_comments, run.id)
                )
        if run and run != before:
            read = partial(machines.do, GetReview(run.id))
            self._app.fetch(read, partial(self._take, run.id), partial(self._take_error, run.id))

    def move(self, step: int) -> None:
        """Move to the next or the previous file. Going on from a file marks it as seen."""
        stops = [None, *self._files]
        if step > 0 and self.file:
            self._mark([self.file], is_seen=True)
        self._open(stops[(stops.index(self.file) + step) % len(stops)])

    def follow_tree(self) -> None:
        """Show what the user has picked in the tree."""
        key = self.tree.picked.key if self.tree.picked else ""
        if key == pages.SUMMARY or key.startswith("file:"):
            self._open(next((change for change in self._files if f"file:{change.path}" == key), None))

    def toggle_folder(self) -> bool:
        """Open or close the picked folder. Return False if no folder is picked."""
        is_folder = bool(self.tree.picked and self.tree.picked.key.startswith("folder:"))
        if self.tree.picked and is_folder:
            self._closed ^= {self.tree.picked.key}
            self._show_tree()
        return is_folder

    def toggle_seen(self) -> None:
        kind, _, path = self.tree.picked.key.partition(":") if self.tree.picked else ("", "", "")
        files = [c for c in self._files if c.path == path or (kind == "folder" and c.path.startswith(path))]
        self._mark(files, is_seen=not self._seen.issuperset(change.path for change in files))

    def search(self, words: str) -> None:
        def found(paths: list[str]) -> None:
            if self.words == words and self.tree.is_attached:
                self._matching = [change.path for change in self._files if change.path in paths]
                if self.content.has_match_beyond(0):
                    self._show_content()
                else:
                    self.next_match(+1)

        self.words, self._matching = words, []
        self._show_content()
        if words and self._run and self.review and self._files:
            self._app.fetch(partial(machines.do, FindInDiff(self._run.id, self.review.ends, words)), found)

    def next_match(self, step: int) -> None:
        """Go to the next match. After the last one in this file comes the next file that has any."""
        stops = [None, *self._files]
        here = stops.index(self.file)
        onward = (stops[(here + step * n) % len(stops)] for n in range(1, len(stops)))
        other = next((change for change in onward if change and change.path in self._matching), None)
        if other and not self.content.has_match_beyond(step):
            self._open(other)
        else:
            self.content.next_match(step)
            self._show_content()

    def comment_at_pick(self) -> Comment | None:
        """Return the comment on the picked line, with no text if there is none yet. None without a line."""
        picked = self.content.picked
        if picked is None:
            changed = (e for e in self._shown[1] if isinstance(e, diff.DiffLine) and e.sign != " ")
            picked = next(changed, None)
            self.content.pick(picked.key if picked else None)
        if not isinstance(picked, diff.DiffLine):
            return None
        return next(
            (each for each in self.comments if each.place == picked.as_comment.place), picked.as_comment
        )

    def keep(self, comment: Comment) -> None:
        """Keep a comment in place of any other on its line. One without a text is removed."""
        others = [each for each in self.comments if each.place != comment.place]
        self.comments = [*others, comment] if comment.text else others
        if self._run:
            self._app.fetch(partial(machines.do, KeepComments(self._run.id, self.comments)), lambda _: None)
        self._show_content()

    def forget_comments(self, run_id: str) -> None:
        self._take_comments(run_id, [])

    def _take_comments(self, run_id: str, comments: list[Comment]) -> None:
        if self._shows(run_id):
            self.comments = comments
            self._show_content()

    def _forget(self) -> None:
        self.comments = []
        self.review, self.file, self._files, self._closed, self.words = None, None, [], set(), ""

    def _shows(self, run_id: str) -> bool:
        return bool(self.tree.is_attached and self._run and self._run.id == run_id)

    def _take_error(self, run_id: str, error: str) -> None:
        """Show an error in place of what was shown, which may be another run's work."""
        if self._shows(run_id):
            self._forget()
            self._shown = run_id, [Entry(error, "bad")]
            self._show_tree()
            self._show_content()

    def _take(self, run_id: str, found: Review) -> None:
        if not self._shows(run_id):
            return
        self._to_look_at = {pointer.path: pointer.why for pointer in proofs.to_look_at(found.record.run)}
        is_first, self._files = self.review is None, pages.in_tree_order(found.files, self._to_look_at)
        self._seen = set(found.seen) | self._still_seen(found)
        self.review = found
        same = next((change for change in self._files if self.file and change.path == self.file.path), None)
        has_deciding_edit = any(change.path in self._to_look_at for change in self._files)
        opens_on_a_file = is_first and (self.opens_on_a_file or has_deciding_edit)
        opens_on_a_file &= not found.record.run.awaits_approval
        self._open(next(iter(self._files), None) if opens_on_a_file else same)

    def _still_seen(self, found: Review) -> set[str]:
        """Return the unchanged files that are marked as seen here.

        Such a mark may be newer than the review that has just been read.
        """
        files = self.review.files if self.review else ()
        before = {(change.path, change.after) for change in files if change.path in self._seen}
        return {change.path for change in found.files if (change.path, change.after) in before}

    def _mark(self, files: list[Change], is_seen: bool) -> None:
        changed = [change for change in files if (change.path in self._seen) != is_seen]
        self._seen ^= {change.path for change in changed}
        if self._run and changed:
            requests = [MarkSeen(self._run.id, c.path, c.after if is_seen else None) for c in changed]
            self._app.fetch(lambda: list(map(machines.do, requests)), lambda _: None)
        self._show_tree()

    def _open(self, change: Change | None) -> None:
        run, found, self.file = self._run, self.review, change
        if run is None or found is None:
            return
        self._closed = {k for k in self._closed if not (change and f"folder:{change.path}".startswith(k))}
        self._show_tree()
        self.tree.pick(f"file:{change.path}" if change else pages.SUMMARY)
        if change is None:
            self._shown = run.id, pages.summary(run, found)
            self._show_content()
            return

        def read() -> list[Entry]:
            patch = machines.do(GetFileDiff(run.id, found.ends, change.path))
            why = self._to_look_at.get(change.path)
            heading = [Entry(f"▲ Read this edit: {why}.", "warn"), Entry("")] if why else []
            return [*heading, *diff.of_patch(patch, change.path, can_pick=True)]

        def show(entries: list[Entry]) -> None:
            if self.tree.is_attached and self.file == change:
                self._shown = (run.id, change.path), entries
                self._show_content()

        self._app.fetch(read, show, lambda error: show([Entry(error, "bad")]))

    def _show_tree(self) -> None:
        if run := self._run:
            tally = f" · {len(self._seen)} of {len(self._files)} seen" if self._files else ""
            self.tree.border_title = shown(one_line(run.name, 18) + tally)
            self.tree.show(pages.tree(run, self._files, self._seen, self._closed, self._to_look_at), run.id)

    def _show_content(self) -> None:
        own = [each for each in self.comments if self.file and each.path == self.file.path]
        self.content.show(diff.with_comments(self._shown[1], own), self._shown[0], search=self.words)
        notes = [f"{self._files.index(self.file) + 1} of {len(self._files)}"] if self.file else []
        notes += [f"{count(len(self.comments), 'comment')} to send"] if self.comments else []
        if self.words:
            files = f", in {count(len(self._matching), 'file')}" if self._matching else ""
            notes = [f"“{one_line(self.words, 16)}” {self.content.match_count}{files}"]
        ending = "".join(f" · {note}" for note in notes)
        name = one_line(self.file.path if self.file else "Summary", 400)
        room = max(self.content.size.width - len(ending) - 6, 8)
        # The end of a path tells more than its start.
        self.content.border_title = shown((name if len(name) <= room else f"…{name[-room:]}") + ending)
