"""A brief as the user gave it, from which the typed brief is worked out."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.brief import consistency, document, keys, other_tools, sections
from ralph_tui.brief.approved import Approved
from ralph_tui.brief.assignment import Assignment
from ralph_tui.brief.document import Entry
from ralph_tui.brief.model import KEYS, Brief, Verifier, read_key
from ralph_tui.brief.values import Raw, pattern_for
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import write_atomically
from ralph_tui.system.text import listing

_MAPS = ("metric", "verifier", "respond")


class BriefSource(Struct, frozen=True):
    filename: str
    text: str
    overrides: dict[str, Any] = {}
    """The keys set on the command line and in the cockpit. They outrank the text.

    A dotted key, such as metric.target, sets one entry of a map.
    """
    defaults: dict[str, Any] = {}
    """The keys from config.yaml as it was at the start. The text outranks them."""
    plan: str | None = None
    path: str | None = None
    """The file that it was read from."""
    assignment: Assignment | None = None
    """Set for a task of a plan. The text is then the task's own, and the defaults are the plan's settings."""
    committed_caches: tuple[str, ...] = ()
    approved: Approved | None = None

    def resolve(self) -> Brief:
        entries = (item for layer in self._layers() for item in layer.items())
        typed: dict[str, Any] = {key: read_key(key, entry.raw, entry.where) for key, entry in entries}
        typed = _implied(typed) | typed
        if "task" not in typed:
            where = "a task key" if self.is_yaml else "the text below the front matter"
            raise InputError(f"{self.filename} has no task. Say what the agent is to do in {where}.")
        typed["task"] = sections.without_restated(typed["task"], typed)
        if self.assignment:
            typed["task"] = f"{self.assignment.background.strip()}\n\n## Your task\n\n{typed['task']}"
            locked = (path for path in self.assignment.locked if path not in self.assignment.unlocked)
            typed["forbidden_paths"] = (*typed.get("forbidden_paths", ()), *map(pattern_for, locked))
        not_keys = {
            name: getattr(self, name) for name in ("plan", "assignment", "committed_caches", "approved")
        }
        brief = Brief(**typed, **not_keys)
        if problem := next(consistency.problems(brief), None):
            raise InputError(f"{self.filename}: {problem}")
        return brief.within_its_mode()

    def given(self) -> dict[str, Raw]:
        """Return each key that is set anywhere, with the value that holds."""
        return {key: entry.raw for layer in self._layers() for key, entry in layer.items()}

    def with_overrides(self, overrides: dict[str, Raw]) -> "BriefSource":
        kept = {key: raw for key, raw in self.overrides.items() if key.partition(".")[0] not in overrides}
        return replace(self, overrides=kept | overrides)

    def with_settings(self, given: dict[str, Raw]) -> "BriefSource":
        """Apply overrides to a run that has started. A new agent drops the old one's model and command."""
        return self.with_overrides(given)._without_old_agents_settings(self, given)

    def with_text(self, text: str) -> "BriefSource":
        """Return the source with an edited text. A key that the edit changes is no longer overridden."""
        edited = replace(self, text=text)
        before, after = ({key: entry.raw for key, entry in s.written().items()} for s in (self, edited))
        in_text = [key for key in before.keys() - {"task"} if re.search(rf"(?m)^{key}:", text)]
        if in_text and after.keys() <= {"task"}:
            raise InputError(f"{self.filename}, line 1: the settings would be lost. Begin it with ---.")
        changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
        kept = {key: raw for key, raw in self.overrides.items() if key.partition(".")[0] not in changed}
        return replace(edited, overrides=kept)._without_old_agents_settings(self, after)

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self)))

    @property
    def is_yaml(self) -> bool:
        return self.filename.lower().endswith((".yaml", ".yml"))

    def _without_old_agents_settings(self, before: "BriefSource", given: dict[str, Raw]) -> "BriefSource":
        """Drop the model and the command if the agent has changed, unless they are `given` with it."""
        old, now = before.resolve().agent, self.given()
        new = read_key("agent", now.get("agent", Brief().agent), "Setting")
        # A custom agent cannot do without a command, which may have been set just before.
        names = ["model"] if new == "custom" else ["model", "agent_command"]
        outdated = [name for name in names if new != old and now.get(name) != given.get(name)]
        return self.with_overrides({name: given.get(name, "none") for name in outdated})

    def _layers(self) -> list[dict[str, Entry]]:
        """Return the keys from each place that can set them. Each outranks those before it."""
        layers = [
            {"name": Entry(Path(self.filename).stem, self.filename)},
            {key: Entry(raw, "config.yaml") for key, raw in self.defaults.items()},
            self.written(),
            {key: Entry(raw, "Setting") for key, raw in self.overrides.items() if "." not in key},
        ]
        for key in (key for key in self.overrides if "." in key):
            outer, _, inner = key.partition(".")
            below = next((layer[outer].raw for layer in reversed(layers) if outer in layer), None)
            layers[-1][outer] = Entry(as_map(outer, below) | {inner: self.overrides[key]}, "Setting")
        return layers

    def written(self) -> dict[str, Entry]:
        """Return the keys that the text itself sets."""
        return self._read()[0]

    def passed_over(self) -> list[str]:
        """Return the keys that describe the file, or are meant for another tool."""
        return self._read()[1]

    def _read(self) -> tuple[dict[str, Entry], list[str]]:
        if self.is_yaml:
            found, body = document.entries(document.compose(self.text, self.filename), self.filename), ""
        else:
            found, body = document.split_front_matter(self.text, self.filename)
        title = found.get("task") if body.strip() else None
        if title and not (isinstance(title.raw, str) and "\n" not in title.raw.strip()):
            raise InputError(f"{title.where}: the task is given here and in the body. Keep one.")
        passed_over = other_tools.keys_to_pass_over(found, KEYS, has_title=title is not None)
        written = {key: entry for key, entry in found.items() if key not in passed_over}
        return written | ({"task": Entry(body, self.filename)} if body.strip() else {}), passed_over


def as_map(key: str, raw: Raw | None) -> dict[str, Raw]:
    """Return a key's value as a map. A metric may be written as its command, and a verifier as its prompt."""
    keys.require_known(key, KEYS, "Setting")
    if key not in _MAPS:
        raise InputError(f"Setting: {key} has no keys within it, as {listing(_MAPS)} have. Set all of it.")
    if isinstance(raw, dict):
        return raw
    if raw is None or key == "respond" or not (typed := read_key(key, raw, "Setting")):
        return {}
    if isinstance(typed, Verifier):
        return {"prompt": typed.prompt} if typed.prompt else {}
    return {"command": raw}


def load(path: Path) -> BriefSource:
    try:
        return msgspec.json.decode(path.read_bytes(), type=BriefSource)
    except ValueError:
        raise CockpitError(f"{path} is damaged. The work is still on its branch; start a new run.") from None


def samples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(folders.shipped("sample_briefs").glob("*.md"))}


def from_file(path: Path) -> BriefSource:
    """Read a brief's file, or the sample brief of that name if there is no such file."""
    if not path.exists() and len(path.parts) == 1 and not path.suffix:
        if path.name not in samples():
            known = ", ".join(samples())
            raise InputError(f"There is no file {path}, nor such a sample. The samples: {known}.")
        path = samples()[path.name]
    return BriefSource(path.name, document.read_text(path), path=str(path.resolve()))


def from_prompt(prompt: str) -> BriefSource:
    return BriefSource("prompt.md", f"---\n---\n{prompt}\n")


def assignments(pairs: Iterable[str]) -> dict[str, Raw]:
    """Read the KEY=VALUE arguments of the command line."""
    found = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"Expected KEY=VALUE, such as retry=1, not {pair!r}.")
        outer, dot, inner = key.partition(".")
        # The kinds of flag, under `respond`, are written with dashes.
        key = keys.normal(key) if keys.normal(outer) != "respond" else f"respond{dot}{inner.strip()}"
        # A regular expression may well look like a list.
        found[key] = value if key in ("error_pattern", "metric.pattern") else document.inline_value(value)
    return found


def _implied(typed: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults that depend on the kind of loop."""
    implied: dict[str, Any] = {}
    if typed.get("every"):
        implied |= {"duration": None, "max_iterations": None, "iteration_timeout": 1800}
    if typed.get("mode") == "report":
        implied["allowed_paths"] = ("reports/",)
    if typed.get("mode") == "plan":
        implied["tasks"] = "PLAN.md"
    if typed.get("phases") and all("task" in phase for phase in typed["phases"]):
        implied["task"] = ""
    return implied
