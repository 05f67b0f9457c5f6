"""A word of a command, as bash would pass it on."""

import os
import re
from collections.abc import Callable
from itertools import pairwise

from tree_sitter import Node

from ralph_tui.agents.hooks import uncheckable

# Only ${name}, or one with a literal default or pattern: the other forms can evaluate their content.
_PLAIN_EXPANSION = re.compile(r"""\$\{#?\w+(?:\[[\d@*]+\])?(?:(?::?[-+]|[#%/])[^$`\\'"(){}<>\n]*)?\}""")
_PLAIN_ARITHMETIC = re.compile(r"\$\(\([\d\s()*/%+-]*\)\)")
_ARITHMETIC_ON_NAMES = re.compile(r"\$\(\((?:[\w\s()*/%+<>=-]|\$(?=\w))*\)\)")
_HIDDEN_EXPANSION = re.compile(r"`|\$[({\[]")
_LEAVES = ("word", "number", "regex", "extglob_pattern", "test_operator", "variable_name", "==", "=", "=~")


class Unknown(str):
    """A word whose value is only known when it runs. The text is how it was written."""

    may_be_option = True
    is_one_word = False


class Pattern(str):
    """A word that bash replaces with the files that it matches."""


def unknown(text: str, may_be_option: bool = True, is_one_word: bool = False) -> Unknown:
    word = Unknown(text)
    word.may_be_option, word.is_one_word = may_be_option, is_one_word
    return word


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


class WordReader:
    def __init__(self, on_substitution: Callable[[Node], object], strict: bool) -> None:
        self._on_substitution = on_substitution
        self._strict = strict

    def read(self, node: Node) -> str:
        while node.type == "command_name":
            node = node.children[0]
        nodes = node.children if node.type == "concatenation" else [node]
        if any(left.end_byte != right.start_byte for left, right in pairwise(nodes)):
            raise uncheckable(f"`{source(node)}`")
        parts = [self._part(part) for part in nodes]
        bare = re.sub(r"\\.", "_", "".join(source(part) if part.type in _LEAVES else "_" for part in nodes))
        braces = re.search(r"\{.*(?:,|\.\.).*\}", bare)
        if braces or any(isinstance(part, Unknown) for part in parts):
            one_word = not braces and all(part.is_one_word for part in parts if isinstance(part, Unknown))
            first = next(filter(None, parts))
            leads_openly = first.may_be_option if isinstance(first, Unknown) else first[0] in "-{"
            return unknown(source(node), leads_openly or not (one_word or braces), one_word)
        text = "".join(parts)
        if bare.startswith("~"):
            text = os.path.expanduser(text)
            if text.startswith("~"):
                return unknown(text)
        return Pattern(text) if re.search(r"[*?]|\[.+\]", bare) else text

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
        self._expansion(node)
        is_file = node.type == "process_substitution"
        return unknown(text, may_be_option=not is_file, is_one_word=is_file)

    def _string(self, node: Node) -> str:
        text, rest = source(node), bytearray(node.text or b"")
        expansions = [child for child in node.named_children if child.type != "string_content"]
        for child in reversed(expansions):
            self._expansion(child)
            rest[child.start_byte - node.start_byte : child.end_byte - node.start_byte] = b"$_"
        inner = rest.decode(errors="replace")[1:-1]
        unescaped = re.sub(r"(?s)\\.", "_", inner)
        if _HIDDEN_EXPANSION.search(unescaped) or '"' in unescaped or "$\\\n" in inner or text[0] != '"':
            raise uncheckable(f"`{text}`")
        if re.search(r"\$[\w@*#?$!-]", unescaped):
            return unknown(text, may_be_option=inner[0] in "$-", is_one_word="@" not in text or "$(" in text)
        return re.sub(r'\\\n|\\([$`"\\])', lambda found: found[1] or "", inner)

    def _expansion(self, node: Node) -> None:
        text = source(node).lstrip()
        if node.type in ("command_substitution", "process_substitution") and re.match(r"[$<>]\((?!\()", text):
            self._on_substitution(node)
        elif not (
            node.type in ("simple_expansion", "ansi_c_string", "brace_expression")
            or _PLAIN_EXPANSION.fullmatch(text)
            # A name in arithmetic has its value evaluated, and that value can hold a command.
            or (_PLAIN_ARITHMETIC if self._strict else _ARITHMETIC_ON_NAMES).fullmatch(text)
        ):
            raise uncheckable("Backticks (use $(…))" if text.startswith("`") else f"`{text}`")
