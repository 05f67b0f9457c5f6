"""One simple command: its words, its assignments and its redirections."""

import re
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell.places import Place
from ralph_tui.guard.shell.reading import WordReader
from ralph_tui.guard.shell.words import JOB, JobId, Unknown, source

_DEVICES = re.compile(r"/dev/(?:null|stdout|stderr|fd/[12])")


class Command(NamedTuple):
    words: list[str]
    """Empty for a statement that only assigns or redirects."""
    variables: dict[str, str | None]
    """What it sets, with the values that are known."""
    writes: list[str]
    """Where its redirections write."""
    given: str | None
    """Its here-document or here-string."""
    place: Place
    chain: object = None
    """A token that is the same for all commands of one `&&` chain."""
    is_condition: bool = False
    """Whether the rest of its chain runs only if it succeeds."""

    @property
    def only_assigns(self) -> bool:
        return self.words in ([], ["export"]) and bool(self.variables) and not self.writes

    @property
    def changes_folder(self) -> bool:
        return self.words[:1] in (["cd"], ["pushd"])

    def leaves(self) -> Place:
        """Return the command's place, with what its assignments have changed."""
        place = self.place
        for name, value in self.variables.items():
            # An assignment in front of a command may outlast it, but not one in front of `read`.
            if self.words[:1] != ["read"]:
                place = place.setting(name, value if self.only_assigns else None)
        return place


def assign(command: Command, assignment: Node, reader: WordReader) -> None:
    name, operator, *nodes = assignment.children
    if name.type != "variable_name":
        raise uncheckable(f"`{source(assignment)[:80]}`")
    parts = [part for node in nodes for part in (node.named_children if node.type == "array" else [node])]
    values = [reader.read(part) for part in parts]
    is_plain = operator.type == "=" and len(values) == 1 and parts == nodes and ":~" not in values[0]
    value = values[0] if is_plain else None
    command.variables[source(name)] = JOB if isinstance(value, JobId) else value
    # Whether the rest of the command sees the old value or the new one depends on where it stands.
    is_for_read = source(assignment.parent or assignment).partition(" ")[2].startswith("read ")
    if not (source(name) == "IFS" and is_for_read):
        reader.place = reader.place.setting(source(name), None)


def redirect(command: Command, node: Node, reader: WordReader, script: bytes) -> None:
    operator = next(child.type for child in node.children if not child.is_named)
    targets = node.children_by_field_name("destination")
    gaps = [script[left.end_byte : right.start_byte] for left, right in pairwise(targets)]
    # The parser files the words after a redirection under it.
    is_plain = not gaps or (command.words and all(gap and not gap.strip(b" \t") for gap in gaps))
    if not is_plain or b"\n" in script[node.start_byte : node.children[-1].start_byte]:
        raise uncheckable("A redirection in the middle of a command", "Put it at the end.")
    if operator.endswith("-") and targets:
        raise uncheckable(f"`{source(node)[:80]}`", "Put the redirection at the end.")
    for path in map(reader.read, targets[:1]):
        writes_nothing = operator in ("<", "<&") or (operator == ">&" and re.fullmatch(r"\d+|-", path))
        is_pipe = isinstance(path, Unknown) and targets[0].type == "process_substitution"
        command.writes.extend([] if writes_nothing or is_pipe or _DEVICES.fullmatch(path) else [path])
    command.words.extend(word for target in targets[1:] for word in reader.read_all(target))
