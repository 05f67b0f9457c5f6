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


def require_plain_gaps(node: Node, script: bytes, within_line: bool) -> None:
    """Nothing may lie between a node's children but blanks: the parser skips what it does not expect."""
    edge = node.start_byte
    for child in node.children:
        gap = script[edge : child.start_byte]
        if child.type == "heredoc_redirect":
            gap = gap.removeprefix(b" - ")  # The parser drops the lone dash of `python - <<EOF`.
        glued = within_line and not gap and edge > node.start_byte and child.type not in REDIRECTS
        if glued or not _BLANK.fullmatch(gap if within_line else re.sub(rb"(?<!\\)\n", b" ", gap)):
            raise uncheckable(f"`{source(node)[:80]}`")
        edge = child.end_byte


def heredoc_text(redirect: Node, script: bytes) -> str:
    """The text of a here-document, once sure that bash would end it where the parser does."""
    parts = {child.type: child for child in redirect.children}
    start, end = parts.get("heredoc_start"), parts.get("heredoc_end")
    found = start and re.fullmatch(r"""(['"]?)([\w.-]+)\1|\\(\w+)""", source(start))
    if not (start and end and found):
        raise uncheckable("This here-document")
    delimiter, quoted = found[2] or found[3], bool(found[1] or found[3])
    opening_end = script.find(b"\n", start.end_byte)
    line_end = script.find(b"\n", end.start_byte)
    body = script[opening_end + 1 : line_end if line_end >= 0 else None]
    *lines, last = body.decode(errors="replace").split("\n")
    tabs = "\t" if "<<-" in parts else ""
    others = [child for child in redirect.children if not child.type.startswith("heredoc_")]
    strays = any(child.end_byte > opening_end for child in others)
    if strays or last.lstrip(tabs) != delimiter or any(line.lstrip(tabs) == delimiter for line in lines):
        raise uncheckable("This here-document")
    text = "\n".join(lines)
    if not quoted and re.search(r"`|\$[(\[]|\$\{(?!\w+\})|\\$", text, re.MULTILINE):
        raise uncheckable("A here-document with substitutions (quote its delimiter: <<'EOF')")
    return text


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
