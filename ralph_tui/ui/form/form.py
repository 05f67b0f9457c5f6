"""The form's fields together: they show a brief, and say what the user has changed in it."""

from collections import Counter
from collections.abc import Mapping

from ralph_tui.agents.catalog import CUSTOM, unsupported_keys
from ralph_tui.brief.model import Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.fleet.authoring.starting_point import StartingPoint
from ralph_tui.system.text import count
from ralph_tui.ui.form import menus
from ralph_tui.ui.form.fields import FieldView
from ralph_tui.ui.form.menu_row import MenuRow
from ralph_tui.ui.form.steps import FIELDS, Step

_OF_THE_AGENT = ("model", "agent_command")
_NOT_FOR_EVERY_AGENT = ("budget", "allowed_commands")
_OTHER_POINTS = {"draft": "unsaved draft", "brief": "brief", "sample": "sample"}


class Form:
    def __init__(self) -> None:
        self.fields = {key: FieldView(field) for key, field in FIELDS.items() if field.shape != "menu"}
        self.menus = {
            key: MenuRow(field.label, key) for key, field in FIELDS.items() if field.shape == "menu"
        }
        self.base = BriefSource("brief.md", "")
        """The brief that the fields were loaded from."""
        self.agent = self._first_agent = ""
        self._defaults: Mapping[str, Raw] = {}

    def load(self, source: BriefSource, point: StartingPoint, writer: BriefWriter) -> None:
        self.base, self._defaults = source, writer.defaults
        for view in self.fields.values():
            view.load(source, writer.defaults)
            if view.file_tree is not None:
                view.file_tree.offer(writer.files)
        self._first_agent = str(writer.complete(source).given().get("agent", Brief().agent)).lower()
        self.agent = self._first_agent
        self._show_agent()
        branch = writer.branch or menus.NO_BRANCH
        self.menus["repository"].show(writer.repo.name, branch, menus.from_home(writer.repo))
        kinds = Counter[str](each.kind for each in writer.starting_points if each is not point)
        others = [count(kinds[kind], noun) for kind, noun in _OTHER_POINTS.items() if kinds[kind]]
        remark = f"or {', '.join(others)}" if others and point.kind != "sample" else ""
        self.menus["source"].show(point.title, remark=remark)

    def summary(self, step: Step) -> str:
        """Return what a closed step shows of its fields."""
        views = (self.fields[field.key] for field in step.fields if field.key in self.fields)
        agent = [self.agent] if FIELDS["agent"] in step.fields else []
        return " · ".join(filter(None, [*agent, *(view.summary for view in views if view.display)]))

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

    def _show_agent(self) -> None:
        self.menus["agent"].show(self.agent)
        defaults = {key: raw for key, raw in self._defaults.items() if key not in self._outdated_defaults()}
        for key in _OF_THE_AGENT:
            self.fields[key].show_default(defaults)
        command = self.fields["agent_command"]
        command.display = self.agent == CUSTOM.name or bool(command.text)
        for key in _NOT_FOR_EVERY_AGENT:
            is_set_anyway = self.agent == self._first_agent and bool(self.fields[key].text)
            self.fields[key].display = key not in unsupported_keys(self.agent) or is_set_anyway
