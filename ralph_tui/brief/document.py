"""YAML and front matter, read with the line of every key."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import yaml

from ralph_tui.brief import yaml_nodes
from ralph_tui.brief.keys import normal
from ralph_tui.brief.values import Raw
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import decode

Value = TypeVar("Value")

LARGEST_FILE = 1_000_000
_DEEPEST = 8
_MOST_VALUES = 20_000
_ODD_KEY = re.compile(r"(?m)^[a-z_]+(?:：|:[^ \t\n/])")
_CURLY_QUOTED = re.compile(r"“[^“”]*”|‘[^‘’]*’")
_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)


class Entry(NamedTuple):
    raw: Raw
    where: str

    def read(self, name: str, reader: Callable[[Raw], Value]) -> Value:
        try:
            return reader(self.raw)
        except ValueError as error:
            raise InputError(f"{self.where}: {name}: {error}.") from None


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > LARGEST_FILE:
        raise InputError(f"{path} is over 1 MB. Move the details to files that the agent can read.")
    try:
        text = decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as UTF-8.")
    # Zero-width spaces come along from web pages and chats, and would spoil a key or a path unseen.
    return text.replace("\u200b", "")


def read_yaml(path: Path) -> yaml.Node | None:
    return compose(read_text(path), str(path)) if path.exists() else None


def split_front_matter(text: str, filename: str) -> tuple[dict[str, Entry], str]:
    """Return the keys of the front matter, and the text below it."""
    start, end, body = front_matter(text, filename)
    header = "\n" * text.count("\n", 0, start) + text[start:end]
    return entries(compose(header, filename), filename), text[body:]


def front_matter(text: str, filename: str) -> tuple[int, int, int]:
    """Return where the keys begin and end, and where the body begins. All are 0 without front matter."""
    opening = _OPENING.match(text)
    if opening is None:
        return 0, 0, 0
    skipped = opening[0].count("\n")
    closing = _CLOSING.search(text, opening.end())
    if closing is None:
        remedy = "End it with a --- line that is not indented."
        raise InputError(f"{filename}, line {skipped}: the front matter never ends. {remedy}")
    return opening.end(), closing.start(), closing.end()


def compose(text: str, filename: str) -> yaml.Node | None:
    # Text that is pasted from a web page has no-break spaces, which YAML and the shell take for letters.
    text = text.replace("\xa0", " ")
    if invisible := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, invisible.start()) + 1
        cause = f"YAML does not allow the invisible character {invisible[0]!r}"
        raise InputError(f"{filename}, line {line}: {cause}. Remove it.")
    try:
        return yaml_nodes.compose(text, allows_tags=False)
    except yaml.MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed late; its context is where the mistake stands.
        unclosed = re.search("flow|quoted|simple key", error.context or "")
        mark = error.context_mark if unclosed else error.problem_mark
        number = mark.line if mark else 0
        # If a badly typed key is the first one, YAML reports the error only on a later line.
        if odd := _ODD_KEY.search(text):
            number = text.count("\n", 0, odd.start())
        remedy = _remedy("".join(text.split("\n")[number : number + 1]))
        where = f"{filename}, line {number + 1}"
        raise InputError(f"{where}: not valid YAML ({error.problem}). {remedy}") from None
    except yaml_nodes.TagError as error:
        raise InputError(
            f"{filename}, line {error}: YAML would drop the leading !. Put the value in quotes."
        ) from None
    except yaml_nodes.TooDeepError:
        raise InputError(f"{filename}: a value is nested too deeply. Simplify it.") from None


def children(
    node: yaml.Node | None, filename: str, keep_spelling: bool = False
) -> dict[str, tuple[yaml.Node, str]]:
    """Return a mapping's values by key, each with where its key stands."""
    if node is None or node.value == "":
        return {}
    if not isinstance(node, yaml.MappingNode):
        where = _where(node, filename)
        raise InputError(f"{where}: expected lines of key: value, with a plain colon and a space.")
    found: dict[str, tuple[yaml.Node, str]] = {}
    for key_node, value_node in node.value:
        where = _where(key_node, filename)
        if not isinstance(key_node, yaml.ScalarNode):
            raise InputError(f"{where}: a key must be a word, not a list or a map. Is a quote missing?")
        key = key_node.value if keep_spelling else normal(key_node.value)
        if key in found:
            raise InputError(f"{where}: {key} is given twice. Keep one; a list takes several values.")
        found[key] = value_node, where
    return found


def entries(node: yaml.Node | None, filename: str, keep_spelling: bool = False) -> dict[str, Entry]:
    found = children(node, filename, keep_spelling).items()
    budget = iter(range(_MOST_VALUES))
    return {key: Entry(_raw(value, filename, budget), where) for key, (value, where) in found}


def inline_value(written: str) -> Raw:
    """Parse the VALUE of KEY=VALUE: a list or a map if it is written as one, or else the text itself."""
    # A bracket and a space begin a shell test or group, unless a quoted item follows.
    if not re.fullmatch(r"""[\[{](?:[^\s\[]|\s+["']).*[\]}]|\[\]|\[\w\]""", written.strip(), re.DOTALL):
        return written
    node = compose(written, written)
    return written if node is None else _raw(node, written, iter(range(_MOST_VALUES)))


def _remedy(line: str) -> str:
    if _ODD_KEY.match(line):
        return "Write a plain colon and a plain space after the key."
    if line.lstrip().startswith("```"):
        return "Remove the ``` lines around the settings."
    if bare := re.search(r"(?:[:,-] +|\[ *)([*@`%][^,\]#]*)", line):
        return f'A value that begins with {bare[1][0]} needs quotes, as in "{bare[1].strip()}".'
    return "Indent with spaces, close brackets, and quote values that hold a colon."


def _raw(node: yaml.Node, filename: str, budget: Iterator[int], depth: int = 0) -> Raw:
    # A few lines of aliases can stand for billions of values.
    if next(budget, None) is None:
        raise InputError(f"{_where(node, filename)}: there are over {_MOST_VALUES:,} values. Use patterns.")
    if depth > _DEEPEST:
        raise InputError(f"{_where(node, filename)}: the value is nested too deeply.")
    if isinstance(node, yaml.SequenceNode):
        return [_raw(item, filename, budget, depth + 1) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        found = children(node, filename).items()
        return {key: _raw(value, filename, budget, depth + 1) for key, (value, _) in found}
    # A word processor, or a Mac's own editor, curls the quotes that were meant for YAML.
    is_unquoted = isinstance(node, yaml.ScalarNode) and not node.style
    if is_unquoted and _CURLY_QUOTED.fullmatch(node.value):
        return str(node.value[1:-1])
    return str(node.value)


def _where(node: yaml.Node, filename: str) -> str:
    return f"{filename}, line {node.start_mark.line + 1}"
