"""The table of runs, with those that need the user first. It draws only the rows that are in view."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from textual import events
from textual.content import Content

from ralph_tui.display import course, health, plans
from ralph_tui.journal.summary import Summary
from ralph_tui.ui.outside import fitted, shown, spread
from ralph_tui.ui.widgets import run_rows
from ralph_tui.ui.widgets.rows import Rows
from ralph_tui.ui.widgets.run_rows import Cells, Widths

_POINTER = 2
# The runs arrive with the worst first, and a sort keeps that order among equals.
_ORDERS: tuple[tuple[str, Callable[[Summary], float | str]], ...] = (
    ("", lambda _: 0),
    ("newest first", lambda run: -run.created_at),
    ("by name", lambda run: run.name.lower()),
    ("by cost", lambda run: -(run.cost_usd or 0)),
)


class RunList(Rows):
    def __init__(self, selected: str | None, on_selected: Callable[[], object]) -> None:
        super().__init__()
        # Not a message, which would put the rest of the screen a frame behind the list.
        self._tell_selected = on_selected
        self.selected_id = selected
        """The selection, kept by id: the order changes, and a key must act on the run that the user chose."""
        self._awaited_id = selected
        self.words = ""
        """The filter."""
        self._marked: set[str] = set()
        self._opened: set[str] = set()
        """The plans whose tasks are listed."""
        self._order = 0
        self._all: Sequence[Summary] = ()
        self._runs: Sequence[Summary] = ()
        self._cells: list[Cells] = []
        self._fitted: tuple[int, Widths, list[Cells]] | None = None
        """A width, its columns, and the cells with their names cut to fit."""
        self._top = 0

    @property
    def selected(self) -> Summary | None:
        return self._runs[self._index] if self._runs else None

    @property
    def length(self) -> int:
        return len(self._runs)

    @property
    def marked(self) -> list[Summary]:
        """The marked runs that are listed. No key acts on a run that the filter hides."""
        return [run for run in self._runs if run.id in self._marked] if self._marked else []

    def show(self, runs: Sequence[Summary]) -> None:
        self._all = runs
        self._arrange()

    def select_when_listed(self, run_id: str | None) -> None:
        """Select a run as soon as it is in the list. This is for a run that has just been started."""
        self._awaited_id = run_id
        self._arrange()

    def filter(self, words: str) -> None:
        self.words = words
        self._arrange()

    def sort_another_way(self) -> None:
        self._order = (self._order + 1) % len(_ORDERS)
        self._arrange()

    def move(self, step: int) -> None:
        self._select(min(max(self._index + step, 0), len(self._runs) - 1))

    def page(self, step: int) -> None:
        self.move(step * max(self.size.height - 2, 1))

    def mark(self) -> None:
        self._marked ^= {self.selected_id or ""}
        self.move(+1)

    def open_plan(self) -> bool:
        """List the tasks of the selected plan.

        Return False unless the selected run is a closed plan that has tasks to list.
        """
        plan = self.selected
        if not (plan and plan.id not in self._opened and any(task.run for task in plan.children)):
            return False
        self._opened.add(plan.id)
        self._arrange()
        return True

    def close_plan(self) -> bool:
        """Hide the tasks of a plan. Return False unless the selection is on an open plan, or within one."""
        run = self.selected
        if (plan := run and (plans.parent_of(run) or run.id)) not in self._opened:
            return False
        self._opened.remove(plan)
        self.selected_id = plan
        self._arrange()
        self._tell_selected()
        return True

    def clear_marks(self) -> None:
        self._marked = set()
        self.redraw()

    def draw(self) -> list[Content]:
        (width, height), index = self.size, self._index
        if not self._runs:
            return [shown(" No run matches. Esc clears the filter.", "quiet")] if self._all else []
        self._top = max(min(self._top, index, len(self._runs) - height + 1), index - height + 2, 0)
        if self._fitted is None or self._fitted[0] != width:
            widths = run_rows.widths(self._cells, width - _POINTER - 1)
            self._fitted = width, widths, run_rows.with_short_names(self._cells, widths.run)
        _, widths, cells = self._fitted
        lines = [_with_notes(Content(" " * _POINTER) + run_rows.heading(widths), self._notes(), width)]
        for place, run in enumerate(self._runs[self._top : self._top + height - 1], self._top):
            state = place == index, run.id in self._marked, bool(run.unreachable)
            lines.append(_drawn(cells[place], widths, width, *state))
        return lines

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y:
            self._select(self._top + offset.y - 1)

    def on_mouse_scroll_down(self) -> None:
        self.move(+1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    @property
    def _index(self) -> int:
        return next((index for index, run in enumerate(self._runs) if run.id == self.selected_id), 0)

    def _arrange(self) -> None:
        before = self.selected_id
        if awaited := next((run for run in self._all if run.id == self._awaited_id), None):
            self.selected_id, self._awaited_id = awaited.id, None
            if not self._matches(awaited):  # The next key would otherwise act on another run.
                self.words = ""
        placed = self._placed()
        self._runs = [run for run, _ in placed]
        if (cells := run_rows.cells(self._runs, [lead for _, lead in placed])) != self._cells:
            self._cells, self._fitted = cells, None
        self.selected_id = self._runs[self._index].id if self._runs else None
        self.redraw()
        if self.selected_id != before:
            self._tell_selected()

    def _matches(self, run: Summary) -> bool:
        return all(word in _searchable(run) for word in self.words.lower().split())

    def _placed(self) -> list[tuple[Summary, str]]:
        """Return each run that is listed, with the sign that goes before its name."""
        found = {run.id for run in self._all if self._matches(run)}
        matching = [run for run in self._all if run.id in found or plans.parent_of(run) in found]
        placed = []
        for whole, tasks in plans.families(sorted(matching, key=_ORDERS[self._order][1])):
            if any(task.id == self.selected_id for task in tasks):
                self._opened.add(whole.id)
            # A task that needs the user is never hidden, and takes its plan along.
            urgent = plans.tasks_in_need(tasks)
            listed = tasks if whole.id in self._opened else urgent
            lead = ("▾ " if whole.id in self._opened else "▹ ") if tasks else ""
            family = [(whole, lead), *((task, "└ " if task is listed[-1] else "├ ") for task in listed)]
            placed.append((self._order == 0 and not (urgent or health.needs_user(whole)), family))
        return [each for _, family in sorted(placed, key=lambda pair: pair[0]) for each in family]

    def _select(self, index: int) -> None:
        if 0 <= index < len(self._runs):
            self.selected_id = self._runs[index].id
            self.redraw()
            self._tell_selected()

    def _notes(self) -> str:
        marked = f"{len(self.marked)} marked" if self.marked else ""
        position = (
            f"{self._index + 1} of {len(self._runs)}" if len(self._runs) >= self.size.height > 0 else ""
        )
        notes = [position, _ORDERS[self._order][0], f"“{self.words}”" if self.words else "", marked]
        return " · ".join(filter(None, notes))


def _with_notes(heading: Content, notes: str, width: int) -> Content:
    return spread(heading.rstrip(), shown(f"{notes} " if notes else "", "warn"), width)


@lru_cache(maxsize=512)
def _drawn(
    cells: Cells, widths: Widths, width: int, is_selected: bool, is_marked: bool, is_stale: bool
) -> Content:
    row = run_rows.row(cells, widths)
    pointer = shown(("▸" if is_selected else " ") + ("*" if is_marked else " "), "heading")
    line = fitted(pointer + (shown(row.plain, "quiet") if is_stale else row), width)
    return line.stylize("$chosen") if is_selected else line


def _searchable(run: Summary) -> str:
    kinds = " ".join(flag.kind for flag in run.active_flags)
    states = health.state_word(run), health.health(run).word, "" if run.is_live else course.now(run)
    return " ".join([run.name, run.id, *states, kinds, run.repo]).lower()
