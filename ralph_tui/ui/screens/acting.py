"""A screen whose keys come from the table of actions.

Here and in the main screen, what the first frame does not need is imported when a key asks for it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from textual.screen import Screen

from ralph_tui.brief import settings
from ralph_tui.display.actions import BY_ID, Action
from ralph_tui.display.glossary import SIGNS, WORDS
from ralph_tui.journal.records import Remedy
from ralph_tui.journal.summary import Summary
from ralph_tui.system.errors import CockpitError, explain
from ralph_tui.ui import internals, themes
from ralph_tui.ui.base_app import BaseApp
from ralph_tui.ui.dialogs.questions import Modal, Picker, Question
from ralph_tui.ui.keymap import Keymap

_KEY_COLUMN = 11


class ActingScreen(Screen[None]):
    """A screen that does each action by calling the method `do_<id>`."""

    app: BaseApp
    AUTO_FOCUS = ""

    def __init__(self, actions: Sequence[Action], keymap: Keymap, digits: Mapping[str, list[str]]) -> None:
        """Bind the keys of `actions`. `digits` are bindings that give way to any action with the same key."""
        super().__init__()
        self.actions = actions
        by_key = defaultdict(list)
        for action in (action for action in actions if action.id != "panic"):
            for key in keymap.keys(action.id):
                by_key[key].append(f"act('{action.id}')")
        internals.bind(self, {**digits, **by_key})

    @property
    def run(self) -> Summary | None:
        """The run that the keys act on."""
        raise NotImplementedError

    @property
    def can_mark(self) -> bool:
        """Whether the focus is on a list, where the mark key marks. Elsewhere that key scrolls."""
        raise NotImplementedError

    def offered(self) -> str:
        """Return the actions that suit what the user is looking at, the most useful first."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.can_mark if parameters == ("mark",) else True

    def obstacle(self, action_id: str) -> Remedy:
        return BY_ID[action_id].obstacle(self.run)

    def usable(self, action_ids: str) -> list[str]:
        return [action_id for action_id in action_ids.split() if not self.obstacle(action_id)]

    def ask(self, title: str, placeholder: str, value: str, then: Callable[[str], object]) -> None:
        def answered(answer: str | None) -> None:
            if answer is not None:
                then(answer)

        self.app.push_screen(Question(title, placeholder, value), answered)

    def open_worktree(self, in_editor: bool, path: str = ".") -> None:
        from ralph_tui.fleet.remote import terminal

        if run := self.run:
            self.app.use_bare_terminal(lambda: terminal.open_worktree(run.id, in_editor, path))

    def do_shell(self) -> None:
        self.open_worktree(in_editor=False)

    def handler(self, action_id: str) -> Callable[[], object]:
        found: Callable[[], object] = getattr(self, f"do_{action_id}")
        return found

    async def action_act(self, action_id: str) -> None:
        if obstacle := self.obstacle(action_id):
            self.app.tell(self.app.keymap.spelled(obstacle), "warning")
        else:
            try:
                self.handler(action_id)()
            except Exception as error:
                self.app.tell(explain(error), "error")
        # Keys that were typed ahead are for the dialog. On this screen a message's letters would be actions.
        if isinstance(self.app.screen, Modal):
            await self.app.screen.ready.wait()

    def do_panic(self) -> None:
        self.app.call_later(self.app.run_action, "panic")

    def do_help(self) -> None:
        """Open the palette. It lists what applies now, the commonest first, and its search finds the rest."""

        def line(action: Action) -> str:
            return f"{self.app.keymap.shown(action.id):<{_KEY_COLUMN}}{action.help}"

        def act(chosen: str | None) -> None:
            if chosen and chosen in BY_ID:
                self.call_later(self.action_act, chosen)

        own = {action.id: action for action in self.actions if action.id not in ("help", "palette")}
        usable = self.usable(" ".join([self.offered(), "panic", *own]))
        others = {name: f"{line(action)} (not now)" for name, action in own.items() if name not in usable}
        terms = {
            f"={term}": f"{term + ' ':<{_KEY_COLUMN}}{meaning}" for term, meaning in (SIGNS | WORDS).items()
        }
        title = "Keys. Type to find any action, sign or word"
        self.app.push_screen(
            Picker(title, {name: line(own[name]) for name in usable}, None, others | terms), act
        )

    def do_palette(self) -> None:
        self.do_help()

    def copy_selection(self) -> bool:
        """Copy what the mouse has selected. Return False if it has selected nothing."""
        from ralph_tui.ui import copying

        if text := self.get_selected_text():
            copying.copy(self.app, text)
            self.clear_selection()
        return bool(text)

    def do_theme(self) -> None:
        before = self.app.theme.removeprefix("cockpit-")

        def preview(name: str) -> bool:
            try:
                themes.apply(self.app, name)
            except CockpitError as error:
                self.app.tell(str(error), "error")
                return False
            return True

        def keep(name: str | None) -> None:
            if name and preview(name):
                self.app.do(lambda: settings.remember_theme(name), "Saving the theme…")
            else:
                preview(before)

        names = sorted(themes.files(), key=lambda name: (name != before, name))
        self.app.push_screen(Picker("Theme", {name: name for name in names}, preview), keep)
