"""A parse tree as a flat row of statements and operators.

tree-sitter binds redirections and pipes differently from bash, so only its order of things is trusted.
"""

import re
from typing import NamedTuple

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell.words import source

OPERATORS = (";", "&", "&&", "||", "|", "|&", "!")
REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
BLOCKS = ("if_statement", "elif_clause", "else_clause", "compound_statement", "do_group")
LOOPS = ("for_statement", "while_statement", "c_style_for_statement")
COMMANDS = ("command", "declaration_command", "unset_command", "variable_assignments")
_CHAINS = ("list", "pipeline", "negated_command")
_BLANK = re.compile(rb"(?:[ \t]|(?<=[ \t])\\\n)*")


class Statement(NamedTuple):
    node: Node | None
    """None for redirections with no command."""
    redirects: list[Node]


Row = list[Statement | str]


def row_of(nodes: list[Node]) -> Row:
    row: Row = []
    for node in nodes:
        more = _flatten(node)
        begins_another = more and (more[0] == "!" or isinstance(more[0], Statement))
        if row and isinstance(row[-1], Statement) and begins_another:
            row.append(";")
        row += more
    return row


def require_plain_layout(node: Node, script: bytes) -> None:
    if node.type == "comment" and script[: node.start_byte][-1:] not in b" \t\n;":
        raise uncheckable("A # inside a word", "Put the word in quotes.")
    if node.type in ("program", "list", "pipeline", "redirected_statement", *BLOCKS, *LOOPS, *COMMANDS):
        _require_plain_gaps(node, script, within_line=node.type in COMMANDS)
    for child in node.children if node.type != "heredoc_body" else ():
        require_plain_layout(child, script)


def _require_plain_gaps(node: Node, script: bytes, within_line: bool) -> None:
    """Refuse anything but blanks between a node's children: the parser skips what it does not expect."""
    edge = node.start_byte
    for child in node.children:
        gap = script[edge : child.start_byte]
        if child.type == "heredoc_redirect":
            gap = gap.removeprefix(b" - ")  # The parser drops the lone dash of `python - <<EOF`.
        glued = within_line and not gap and edge > node.start_byte and child.type not in REDIRECTS
        if glued or not _BLANK.fullmatch(gap if within_line else re.sub(rb"(?<!\\)\n", b" ", gap)):
            raise uncheckable(f"`{source(node)[:80]}`")
        edge = child.end_byte


def _flatten(node: Node) -> Row:
    if node.type == "comment":
        return []
    if node.type in OPERATORS:
        return [node.type]
    if node.type in _CHAINS:
        return row_of(node.children)
    if node.type != "redirected_statement":
        return [Statement(node, [])]
    row = row_of([child for child in node.children if child.type not in REDIRECTS]) or [Statement(None, [])]
    last = row[-1]
    if not isinstance(last, Statement):
        raise uncheckable(f"`{source(node)[:80]}`")
    for redirect in (child for child in node.children if child.type in REDIRECTS):
        last.redirects.append(redirect)
        if redirect.type == "heredoc_redirect":
            # The rest of the opening line is filed under the here-document.
            rest = [child for child in redirect.children[1:] if not child.type.startswith("heredoc_")]
            last.redirects.extend(child for child in rest if child.type in REDIRECTS)
            row += row_of([child for child in rest if child.type not in (*REDIRECTS, "<<", "<<-")])
    return row
