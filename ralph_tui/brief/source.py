"""A brief as the user gave it, from which the typed brief is worked out."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ralph_tui.brief import document, keys
from ralph_tui.brief.document import Entry
from ralph_tui.brief.model import Brief
from ralph_tui.brief.values import Raw
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import write_atomically


class BriefSource(Struct, frozen=True):
    filename: str
    text: str
    overrides: dict[str, Any] = {}
    """From the command line and the cockpit. They outrank the text."""
    defaults: dict[str, Any] = {}
    """From config.yaml as it was at the start. The text outranks them."""
    plan: str | None = None

    def resolve(self) -> Brief:
        given = {
            "name": Entry(Path(self.filename).stem, self.filename),
            **{key: Entry(raw, "config.yaml") for key, raw in self.defaults.items()},
        }
        typed: dict[str, Any] = {}
        overridden = {key: Entry(raw, "Setting") for key, raw in self.overrides.items()}
        for layer in (given, self._written(), overridden):
            typed |= {key: keys.read(key, entry.raw, entry.where) for key, entry in layer.items()}
        if "task" not in typed:
            place = "a task key" if self._is_yaml else "the text below the front matter"
            raise InputError(f"{self.filename} has no task. Say what the agent is to do in {place}.")
        return _consistent(Brief(**typed, plan=self.plan), self.filename)

    def with_overrides(self, overrides: dict[str, Raw]) -> "BriefSource":
        return replace(self, overrides=self.overrides | overrides)

    def with_text(self, text: str) -> "BriefSource":
        """The latest word wins: a key that the edit changes is no longer overridden."""
        edited = replace(self, text=text)
        before, after = ({key: entry.raw for key, entry in s._written().items()} for s in (self, edited))
        if after.keys() <= {"task"} and any(
            re.search(rf"(?m)^{key}:", text) for key in before.keys() - {"task"}
        ):
            raise InputError(
                f"{self.filename}, line 1: the settings would be lost. The file must begin with ---."
            )
        kept = {key: raw for key, raw in self.overrides.items() if before.get(key) == after.get(key)}
        return replace(edited, overrides=kept)

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.format(msgspec.json.encode(self)))

    @property
    def _is_yaml(self) -> bool:
        return self.filename.lower().endswith((".yaml", ".yml"))

    def _written(self) -> dict[str, Entry]:
        if self._is_yaml:
            return document.entries(document.compose(self.text, self.filename), self.filename)
        written, body = document.split_front_matter(self.text, self.filename)
        if not body.strip():
            return written
        if "task" in written:
            raise InputError(f"{written['task'].where}: the task is given here and in the body. Keep one.")
        return written | {"task": Entry(body, self.filename)}


def load(path: Path) -> BriefSource:
    return msgspec.json.decode(path.read_bytes(), type=BriefSource)


def from_file(path: Path) -> BriefSource:
    """A file, or failing that the sample brief of that name."""
    sample = folders.shipped("sample_briefs") / f"{path}.md"
    if not path.exists() and len(path.parts) == 1 and sample.exists():
        path = sample
    return BriefSource(path.name, document.read_text(path))


def from_prompt(prompt: str) -> BriefSource:
    return BriefSource("prompt.md", f"---\n---\n{prompt}\n")


def assignments(pairs: Iterable[str]) -> dict[str, Raw]:
    """KEY=VALUE arguments."""
    found = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"Expected KEY=VALUE, such as retry=1, not {pair!r}.")
        key = keys.normal(key)
        # A regular expression may well look like a list.
        found[key] = value if key == "error_pattern" else document.inline_value(value)
    return found


def _consistent(brief: Brief, filename: str) -> Brief:
    if brief.agent == "custom" and not brief.agent_command:
        raise InputError(f"{filename}: agent: custom needs agent_command, the program to run.")
    if brief.agent == "custom" and brief.context == "continue":
        raise InputError(f"{filename}: a custom agent has no conversation to continue. Use context: fresh.")
    if brief.agent == "custom" and (brief.budget or brief.max_tokens):
        key = "budget" if brief.budget else "max_tokens"
        raise InputError(
            f"{filename}: a custom agent reports no cost, so {key} could not hold. Use duration."
        )
    if brief.agent == "custom" and brief.allowed_commands is not None:
        raise InputError(
            f"{filename}: a custom agent's commands cannot be checked, so allowed_commands could not hold. "
            "Remove it, and consider sandbox: true."
        )
    return brief
