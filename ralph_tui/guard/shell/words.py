"""The kinds of word that are more than their text."""

from tree_sitter import Node

VARYING = "\r"
"""Stands for a process id or a time while a word is read. No script may hold this character."""
JOB = "\f"
"""The value of a variable that was set to `$!`. No script may hold this character either."""


class Unknown(str):
    """A word whose value is only known when it runs. The text is how it was written."""

    may_be_option = True
    is_one_word = False


class JobId(Unknown):
    """`$!`, or a variable that was set to it: a number, or nothing."""

    may_be_option = False


class Pattern(str):
    """A word that bash replaces with the files that it matches."""


def unknown(text: str, may_be_option: bool = True, is_one_word: bool = False) -> Unknown:
    word = Unknown(text)
    word.may_be_option, word.is_one_word = may_be_option, is_one_word
    return word


def expanded(words: list[str], folder: str | None) -> list[str]:
    """Return the words, with each pattern replaced by the files that it matches now."""
    if not (folder and any(isinstance(word, Pattern) for word in words)):
        return words
    import glob  # Most calls have no pattern, and need not wait for this.

    matches = (
        sorted(glob.glob(word, root_dir=folder)) if isinstance(word, Pattern) else [] for word in words
    )
    return [each for word, found in zip(words, matches, strict=True) for each in found or [word]]


def source(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
