"""Here-documents. The parser misses substitutions in them, so their text is read here."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell.grammar import PARSER
from ralph_tui.guard.shell.words import source

_QUOTE_IT = "Quote its delimiter (<<'EOF'), and put what varies in a variable first."
_MOST_BRACKETS = 20


def without_error_redirects(script: bytes) -> bytes:
    """Remove the redirection from `<<EOF 2>&1 | tail`, on which the parser fails. It writes no file."""
    return re.sub(rb"""( <<-? ?(['"]?)\w+\2) +2>(?:&1|/dev/null)(?= *(?:\||&&))""", rb"\1", script)


def text_of(redirect: Node, script: bytes) -> tuple[str, bool]:
    """Return a here-document's text, and whether bash expands it.

    Raises Refusal unless bash would end it at the same line as the parser.
    """
    parts = {child.type: child for child in redirect.children}
    start, end = parts.get("heredoc_start"), parts.get("heredoc_end")
    found = start and re.fullmatch(r"""(['"]?)([\w.-]+)\1|\\(\w+)""", source(start))
    if not (start and end and found):
        raise uncheckable("This here-document", "Give it a plain delimiter, as in <<'EOF'.")
    delimiter, quoted = found[2] or found[3], bool(found[1] or found[3])
    opening_end = script.find(b"\n", start.end_byte)
    line_end = script.find(b"\n", end.start_byte)
    body = script[opening_end + 1 : line_end if line_end >= 0 else None].decode(errors="replace")
    if not quoted and "\\\n" in body:
        body = re.sub(r"(\\\\)|\\\n", r"\1", body)
    *lines, last = body.split("\n")
    tabs = "\t" if "<<-" in parts else ""
    others = [child for child in redirect.children if not child.type.startswith("heredoc_")]
    strays = any(child.end_byte > opening_end for child in others)
    if strays or last.lstrip(tabs) != delimiter or any(line.lstrip(tabs) == delimiter for line in lines):
        raise uncheckable("This here-document", "End it with its delimiter alone on a line.")
    return "\n".join(lines), not quoted


def expansions_in(text: str) -> Iterator[str]:
    """Yield each substitution in a text that bash expands, as a command that has it for an argument."""
    position, mark = 0, re.compile(r"(?s)\\.|`|\$[({\[]")
    while found := mark.search(text, position):
        position = found.end()
        if found[0][0] != "\\":
            expansion = _expansion_at(text[found.start() :].partition("\n")[0])
            position = found.start() + len(expansion)
            yield f": {expansion}"


def _expansion_at(line: str) -> str:
    ends = [found.end() for found in re.finditer(r"[)}]", line)] if line[:2] in ("$(", "${") else []
    for end in ends[:_MOST_BRACKETS]:
        data = f": {line[:end]}".encode()
        root = PARSER.parse(data).root_node
        whole = root.named_descendant_for_byte_range(2, len(data))
        if not root.has_error and whole and whole.type.endswith(("_substitution", "expansion")):
            return line[:end]
    raise uncheckable(f"`{line[:80]}` in a here-document", _QUOTE_IT)
