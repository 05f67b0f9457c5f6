"""The one place that reads a check's command: which programs it starts, and how they are joined.

It uses the gate's parser and table of wrappers. The gate refuses a word that it cannot be sure of. Here such
a word is kept as it was written, since a check is the user's own command.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from ralph_tui.agents.hooks import Refusal
from ralph_tui.guard import wrappers
from ralph_tui.guard.shell import statements
from ralph_tui.guard.shell.grammar import PARSER
from ralph_tui.guard.shell.places import Place
from ralph_tui.guard.shell.reading import WordReader
from ralph_tui.guard.shell.statements import Row, Statement
from ralph_tui.guard.shell.words import source

_LONGEST = 200_000
_DEEPEST = 40
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_NO_STATEMENTS = ("variable_name", "word", "string", "raw_string", "concatenation", "number", "regex")
_TO_A_FILE = re.compile(r"[1&]?>>? *(?!&|>|/dev/)\S")


class Call(NamedTuple):
    """One start of a program."""

    words: tuple[str, ...]
    """The program and its arguments, without the wrappers in front, such as `timeout 60` and `uv run`."""
    after: str = ";"
    """The operator that joins this call to the one before: `;`, `&`, `&&`, `||` or `|`."""
    is_captured: bool = False
    """The call's output goes to another call or to a file."""
    is_inner: bool = False
    """The call is a substitution in the words of the next call."""

    @property
    def program(self) -> str:
        return posixpath.basename(self.words[0])

    @property
    def text(self) -> str:
        return " ".join(self.words)


@lru_cache(maxsize=256)
def calls_in(command: str, depth: int = 0) -> tuple[Call, ...]:
    """Return a command's calls in written order, including those within `sh -c`, loops and functions."""
    root = PARSER.parse(command[:_LONGEST].encode(errors="replace")).root_node
    return tuple(_of_nodes(root.children, depth))


def _of_nodes(nodes: list[Node], depth: int) -> Iterator[Call]:
    row, after = _row_of(nodes) if depth < _DEEPEST else [], ";"
    for item, following in zip(row, [*row[1:], ";"], strict=False):
        if isinstance(item, str):
            after = after if item == "!" else item.replace("|&", "|")
            continue
        is_captured = following in ("|", "|&") or any(_TO_A_FILE.match(source(r)) for r in item.redirects)
        for call in _of_statement(item, depth + 1):
            if not call.is_inner and after:
                call, after = call._replace(after=after), ""
            yield call._replace(is_captured=call.is_captured or is_captured)
        after = ";"


def _row_of(nodes: list[Node]) -> Row:
    named = [node for node in nodes if node.is_named or node.type in statements.OPERATORS]
    try:
        return statements.row_of(named)
    except Refusal:
        return [Statement(node, []) for node in named]


def _of_statement(statement: Statement, depth: int) -> Iterator[Call]:
    node = statement.node
    if node is None:
        return
    if node.type not in ("command", "test_command", "variable_assignment", *_NO_STATEMENTS):
        yield from _of_nodes(node.children, depth)
        return
    for inner in _substitutions([node, *statement.redirects]):
        found = _of_nodes(inner.children, depth)
        yield from (call._replace(is_captured=True, is_inner=True) for call in found)
    if node.type == "test_command":
        yield Call(("test", *map(_word, _operands(node))))
    elif node.type == "command":
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        # The parser makes the words after a redirection children of that redirection.
        parts += (word for r in statement.redirects for word in r.children_by_field_name("destination")[1:])
        yield from _unwrapped(list(map(_word, parts)), depth)


def _unwrapped(words: list[str], depth: int) -> Iterator[Call]:
    if not (words and words[0]):
        return
    wrapping = None
    with suppress(Refusal):
        wrapping = wrappers.unwrap(posixpath.basename(words[0]), words[1:], None)
    if depth > _DEEPEST or not (wrapping and (wrapping.script or any(wrapping.commands))):
        yield Call(tuple(words))
        return
    for inner in wrapping.commands:
        yield from _unwrapped(list(map(str, inner)), depth + 1)
    yield from calls_in(wrapping.script or "", depth + 1)


def _word(node: Node) -> str:
    """Return the word as a plain string, so that no wrapper refuses it as unknown."""
    try:
        word = WordReader(lambda _node, _place: None, Place(None), strict=False).read(node)
    except Refusal:
        word = source(node)
    is_as_written = word == source(node) and word[:1] == word[-1:] == '"'
    return word[1:-1] if is_as_written else "".join(word)


def _substitutions(nodes: list[Node]) -> Iterator[Node]:
    waiting = nodes[::-1]
    while waiting:
        if (node := waiting.pop()).type in _SUBSTITUTIONS:
            yield node
        else:
            waiting += node.named_children[::-1]


def _operands(test: Node) -> Iterator[Node]:
    waiting = test.named_children[::-1]
    while waiting:
        if (node := waiting.pop()).type.endswith("_expression"):
            waiting += node.named_children[::-1]
        else:
            yield node
