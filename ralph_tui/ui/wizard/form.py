"""The quick start's fields: they show a brief, and say what the user has changed in it."""

from collections import Counter
from collections.abc import Mapping

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Static

from ralph_tui.agents.catalog import CUSTOM, unsupported_keys
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet.authoring import quick
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.text import count, one_line
from ralph_tui.ui.outside import shown
from ralph_tui.ui.wizard import menus
from ralph_tui.ui.wizard.bars import TextView
from ralph_tui.ui.wizard.fields import FieldView
from ralph_tui.ui.wizard.steps import FIELDS, Field

_FIELDS = (
    Field("Goal", "Goal", "prose", "What is to be done, with an end that you can name"),
    Field("check", "Check", "lines", "A command that fails until then"),
    Field("model", "model", hint="default"),
    FIELDS["agent_command"],
    FIELDS["duration"]._replace(label=""),
    FIELDS["max_iterations"]._replace(label="iterations"),
    FIELDS["budget"]._replace(label="$"),
)
_OF_THE_AGENT = ("model", "agent_command")
_OTHER_POINTS = {"draft": "unsaved draft", "brief": "brief", "sample": "sample"}
_AROUND_THE_WORDS = 12
"""The columns taken by the label, the button's padding and its arrow."""
_GAP = 2


class MenuRow(Horizontal):
    """A row of the quick start whose button opens a menu."""

    def __init__(self, label: str, button_id: str, *beside: Widget) -> None:
        self.button, self._aside = Button(id=button_id, classes="menu", compact=True), Static(classes="aside")
        super().__init__(Label(label), self.button, *(beside or [self._aside]), classes="row")
        self._chosen = self._detail = self._remark = ""

    def show(self, chosen: str, detail: str = "", remark: str = "") -> None:
        self._chosen, self._detail, self._remark = one_line(chosen), one_line(detail), one_line(remark)
        self._fit()

    def on_resize(self) -> None:
        self._fit()

    def _fit(self) -> None:
        """Fit the row to its width.

        Where room is short the remark is dropped first, and then both the choice and its detail are cut.
        """
        room = max((self.size.width or self.app.size.width) - _AROUND_THE_WORDS, 8)
        words = shown(self._chosen).truncate(room, ellipsis=True)
        if self._detail:
            words = words.truncate(max(room - cell_len(self._detail) - 3, room // 2), ellipsis=True)
            words += " (" + shown(self._detail).truncate(room - words.cell_length - 3, ellipsis=True) + ")"
        self.button.label = words + " ▾"
        self.button.refresh(layout=True)
        fits = words.cell_length + _GAP + cell_len(self._remark) <= room
        self._aside.update(shown(self._remark if fits else ""))


class Form(Vertical):
    def __init__(self, check_result: Widget) -> None:
        super().__init__()
        self.fields = {field.key: FieldView(field) for field in _FIELDS}
        self.base = BriefSource("brief.md", "")
        self.agent = self._first_agent = ""
        self._defaults: Mapping[str, Raw] = {}
        self._check_result = check_result
        self.menus = {
            "repository": MenuRow("In", "repository"),
            "source": MenuRow("From", "source"),
            "agent": MenuRow("Agent", "agent", self.fields["model"]),
        }
        self._also, self._file = TextView(id="also"), TextView(id="file")

    def compose(self) -> ComposeResult:
        fields = self.fields
        yield self.menus["repository"]
        yield self.menus["source"].add_class("last")
        yield fields["Goal"].add_class("last")
        yield fields["check"]
        yield self._check_result
        yield self.menus["agent"]
        yield fields["agent_command"]
        yield _row("Limits", fields["duration"], fields["max_iterations"], fields["budget"]).add_class("last")
        yield _row("Also", self._also)
        yield _row("File", self._file)

    def load(self, source: BriefSource, point: StartingPoint, writer: BriefWriter) -> None:
        self.base, self._defaults = source, writer.defaults
        for view in self.fields.values():
            view.load(source)
        self._first_agent = str(writer.complete(source).given().get("agent", Brief().agent)).lower()
        self.agent = self._first_agent
        self._show_agent()
        branch = writer.branch or menus.NO_BRANCH
        self.menus["repository"].show(writer.repo.name, branch, menus.from_home(writer.repo))
        kinds = Counter[str](each.kind for each in writer.starting_points if each is not point)
        others = [count(kinds[kind], noun) for kind, noun in _OTHER_POINTS.items() if kinds[kind]]
        remark = f"or {', '.join(others)}" if point.kind == "new" else ""
        self.menus["source"].show(point.title, remark=remark)

    def mark(self, focused: Widget) -> None:
        """Highlight the label of the focused row.

        `:focus-within` will not do: it stays on a row whose menu has been open.
        """
        for label in self.query(Label):
            label.set_class(label.parent in focused.ancestors, "current")

    def choose_agent(self, agent: str) -> None:
        """Switch to an agent.

        The first agent's model and command mean nothing to another, so they are cleared unless the user has
        changed them, and come back with that agent.
        """
        if agent != self.agent:
            for view in (self.fields[key] for key in _OF_THE_AGENT):
                if agent != self._first_agent and not view.is_changed:
                    view.text = ""
                elif agent == self._first_agent and not view.text:
                    view.revert()
        self.agent = agent
        self._show_agent()

    def _outdated_defaults(self) -> list[str]:
        """Return the keys whose defaults in config.yaml are not for the agent that the user has picked.

        Only `model` and `agent_command` belong to one agent.
        """
        theirs = str(self._defaults.get("agent", Brief().agent)).lower()
        is_another = self.agent not in (self._first_agent, theirs)
        return [key for key in _OF_THE_AGENT if is_another and key in self._defaults]

    def changes(self) -> dict[str, Raw | None]:
        changed: dict[str, Raw | None] = {
            key: view.text if view.is_section else view.value
            for key, view in self.fields.items()
            if view.is_changed
        }
        if self.agent != self._first_agent:
            changed["agent"] = self.agent
            # What this agent cannot honour would only get the brief refused.
            for key in unsupported_keys(self.agent):
                changed[key] = "none" if key in self._defaults else None
        return changed | {key: "none" for key in self._outdated_defaults() if not self.fields[key].text}

    def typed(self) -> dict[str, str]:
        return {key: view.text for key, view in self.fields.items() if view.is_changed}

    def show_rest(self, complete: BriefSource, file: str) -> None:
        others = quick.other_keys(complete, [*self.fields, "agent"])
        self._also.show(shown(" · ".join(others) or "no setup"))
        self._file.show(shown(file))

    def _show_agent(self) -> None:
        self.menus["agent"].show(self.agent)
        defaults = {key: raw for key, raw in self._defaults.items() if key not in self._outdated_defaults()}
        for key, view in self.fields.items():
            if isinstance(view.editor, Input):
                view.editor.placeholder = one_line(view.as_text(defaults.get(key, view.field.hint)))
        command, budget = self.fields["agent_command"], self.fields["budget"]
        command.display = self.agent == CUSTOM.name or bool(command.text)
        is_set_anyway = self.agent == self._first_agent and bool(budget.text)
        budget.display = "budget" not in unsupported_keys(self.agent) or is_set_anyway


def _row(label: str, *widgets: Widget) -> Horizontal:
    return Horizontal(Label(label), *widgets, classes="row")
