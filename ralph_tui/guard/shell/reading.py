"""Reading a word of a command, as bash would pass it on."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable
from ralph_tui.guard.shell.places import Place
from ralph_tui.guard.shell.words import VARYING, JobId, Pattern, Unknown, source, unknown

# Only ${name}, or one with a plain default, pattern or range: the other forms can evaluate their content.
_PLAIN_EXPANSION = (
    r"\$\{#?\w+(?:\[[\d@*]+\])?"
    r"""(?:(?::?[-+?]|[#%/])(?:[^$`\\'"(){}<>\n]|\$(?=\w))*|:?[-+](?:"[\w ./:-]*"|'[\w ./:-]*')"""
    r"|:(?:\d+| -\d+)(?::\d+)?|,,|\^\^)?\}"
)
_PLAIN_ARITHMETIC = r"\$\(\([\d\s()*/%+-]*\)\)"
ARITHMETIC_ON_NAMES = r"\(\((?:[\w\s()*/%+<>=!;-]|\$(?=\w))*\)\)"
_HIDDEN_EXPANSION = re.compile(r"`|\$[({\[]")
_LEAVES = ("word", "number", "regex", "extglob_pattern", "test_operator", "variable_name", "==", "=", "=~")
# No script may hold this character, so it can stand for a known value within a string.
_SLOT = "\0"
_MOST_WORDS = 200


class WordReader:
    def __init__(
        self, on_substitution: Callable[[Node, Place], str | None], place: Place, strict: bool
    ) -> None:
        """Prepare to read words at a place. `on_substitution` returns what the commands print, if known."""
        self._on_substitution, self._strict = on_substitution, strict
        self.place = place

    def read_all(self, node: Node) -> list[str]:
        """Return the words that a node becomes. Braces can expand to several."""
        word = self.read(node)
        has_braces = isinstance(word, Unknown) and "{" in word
        return (has_braces and _expand_braces(source(node))) or [word]

    def read(self, node: Node) -> str:
        while node.type == "command_name":
            node = node.children[0]
        nodes = node.children if node.type == "concatenation" else [node]
        if any(left.end_byte != right.start_byte for left, right in pairwise(nodes)):
            raise uncheckable(f"`{source(node)}`")
        parts = [self._part(part) for part in nodes]
        if self._is_job(source(node)):
            return JobId(source(node))
        bare = re.sub(r"\\.", "_", "".join(source(part) if part.type in _LEAVES else "_" for part in nodes))
        has_braces = "{" in bare and re.search(r"\{.*(?:,|\.\.).*\}", bare)
        if has_braces or any(isinstance(part, Unknown) for part in parts):
            one_word = not has_braces and all(part.is_one_word for part in parts if isinstance(part, Unknown))
            first = next(filter(None, parts))
            leads_openly = first.may_be_option if isinstance(first, Unknown) else first[0] in "-{"
            return unknown(source(node), leads_openly or not (one_word or has_braces), one_word)
        text = "".join(parts)
        if bare.startswith("~"):
            text = os.path.expanduser(text)
            if text.startswith("~") or "_" in bare.partition("/")[0]:
                return unknown(source(node))
        if VARYING in text and not self._is_numbered_file(text):
            return unknown(source(node), may_be_option=text[0] == "-", is_one_word=True)
        text = text.replace(VARYING, "0")
        return Pattern(text) if re.search(r"[*?]|\[.+\]", bare) else text

    def _is_job(self, text: str) -> bool:
        found = re.fullmatch(r'("?)\$(!|\w+|\{\w+\})\1', text)
        return found is not None and (found[2] == "!" or self.place.holds_job(found[2].strip("{}")))

    def _is_numbered_file(self, text: str) -> bool:
        """Tell whether the varying number in a name is harmless. In strict mode only a scratch file's is."""
        is_scratch = text.startswith(("/tmp/", f"{self.place.value_of('TMPDIR') or '/tmp'}/"))
        is_report = not self._strict and re.fullmatch(rf"(?!-)[^{VARYING}]*{VARYING}[^/]*\.\w+", text)
        return bool(is_scratch or is_report) and ".." not in text

    def _part(self, node: Node) -> str:
        text = source(node)
        if node.type in _LEAVES and not node.children:
            unescaped = re.sub(r"\\.", "_", text)
            if _HIDDEN_EXPANSION.search(unescaped) or re.search(r"[\n'\"]", unescaped):
                raise uncheckable(f"`{text}`")
            return unknown(text) if "$" in unescaped else re.sub(r"\\(.)", r"\1", text)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "string":
            return self._string(node)
        # Unquoted, a value is split at blanks, and an empty one is no word.
        if (value := self._expansion(node)) and set(value).isdisjoint(" \t\n") and text == text.lstrip():
            return value
        is_file = node.type == "process_substitution"
        return unknown(text, may_be_option=not is_file, is_one_word=is_file)

    def _string(self, node: Node) -> str:
        text = source(node)
        expansions = [child for child in node.named_children if child.type != "string_content"]
        values = [self._expansion(child) for child in expansions]
        inner = _replacing(node, expansions, "$_")[1:-1]
        unescaped = re.sub(r"(?s)\\.", "_", inner)
        if _HIDDEN_EXPANSION.search(unescaped) or '"' in unescaped or "$\\\n" in inner or text[0] != '"':
            raise uncheckable(f"`{text}`")
        known = [value for value in values if value is not None]
        if known and len(known) == len(values) and "\\" not in inner:
            slotted = _replacing(node, expansions, _SLOT)[1:-1]
            if "$" not in slotted:
                return "".join(a + b for a, b in zip(slotted.split(_SLOT), [*known, ""], strict=True))
        if re.search(r"\$[\w@*#?$!-]", unescaped):
            return unknown(text, may_be_option=inner[0] in "$-", is_one_word="@" not in text or "$(" in text)
        return re.sub(r'\\\n|\\([$`"\\])', lambda found: found[1] or "", inner)

    def _expansion(self, node: Node) -> str | None:
        """Return an expansion's value, if that is known and is no pattern for files."""
        text, value = source(node).lstrip(), None
        if node.type in ("command_substitution", "process_substitution") and re.match(r"[$<>]\((?!\()", text):
            printed = self._on_substitution(node, self.place)
            value = printed if text[0] == "$" else None
        elif node.type == "simple_expansion" or (text[:2] == "${" and re.fullmatch(_PLAIN_EXPANSION, text)):
            value = self._variable(text[1:].strip("{}"))
        elif text.startswith("`"):
            raise uncheckable("Backticks", "Use $(…) to run a command, and single quotes around mere text.")
        elif node.type not in ("ansi_c_string", "brace_expression") and not self._is_arithmetic(node):
            raise uncheckable(f"`{text}`")
        return value if value is not None and set(value).isdisjoint("*?[\\") else None

    def _variable(self, text: str) -> str | None:
        if text in ("$", "RANDOM") and self.place.values is not None:
            return VARYING
        found = re.fullmatch(r"(\w+)(?::?-.*|%([\w.-]+))?", text)
        value = found and self.place.value_of(found[1])
        return value.removesuffix(found[2] or "") if found and value else None

    def _is_arithmetic(self, node: Node) -> bool:
        # A name in arithmetic has its value evaluated, and that value can hold a command.
        if self._strict:
            return bool(re.fullmatch(_PLAIN_ARITHMETIC, source(node).lstrip()))
        inner = list(_expansions_below(node))
        for child in inner:
            self._expansion(child)
        return bool(re.fullmatch(rf"\${ARITHMETIC_ON_NAMES}", _replacing(node, inner, "0").lstrip()))


def _expansions_below(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        yield from (
            [child] if child.type in ("command_substitution", "expansion") else _expansions_below(child)
        )


def _replacing(node: Node, children: list[Node], mark: str) -> str:
    text = bytearray(node.text or b"")
    for child in reversed(children):
        # The parser counts a blank before an expansion as part of it.
        end = child.end_byte - node.start_byte
        text[end - len((child.text or b"").lstrip()) : end] = mark.encode()
    return text.decode(errors="replace")


def _expand_braces(text: str) -> list[str] | None:
    """Return the words that bash makes of one with braces. None unless it is plain, and the result short."""
    if not re.fullmatch(r"[\w./@+=:,{}*-]+", text):
        return None
    done, waiting = [], [text]
    while waiting:
        head, brace, rest = waiting.pop().partition("{")
        if not brace:
            done.append(head)
            continue
        choices, tail = _group(rest)
        if len(choices) < 2 or len(done) + len(waiting) > _MOST_WORDS:
            return None
        waiting += [head + choice + tail for choice in reversed(choices)]
    return [Pattern(word) if "*" in word else word for word in done if word]


def _group(text: str) -> tuple[list[str], str]:
    """Return the choices up to the closing brace, and what follows it."""
    if numbers := re.match(r"(0|[1-9]\d?)\.\.([1-9]\d?)\}", text):
        return [str(n) for n in range(int(numbers[1]), int(numbers[2]) + 1)], text[numbers.end() :]
    choices, depth = [""], 0
    for index, sign in enumerate(text):
        depth += (sign == "{") - (sign == "}")
        if depth < 0:
            return choices, text[index + 1 :]
        if sign == "," and not depth:
            choices.append("")
        else:
            choices[-1] += sign
    return [], ""
