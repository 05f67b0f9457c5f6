"""The one reader of YAML. Every value stays text, so that the id 1.10 is not 1.1, and `no` is not false."""

import yaml

_DEEPEST = 50
# Only some builds of PyYAML have the loader in C, which is ten times as fast.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class TooDeepError(Exception):
    pass


class AliasError(Exception):
    """The text uses an alias where none is allowed. The argument is the alias's name."""


class TagError(Exception):
    """A value begins with `!`. Its argument is the number of that line."""


def compose(text: str, allows_aliases: bool = True, allows_tags: bool = True) -> yaml.Node | None:
    """Return the nodes, each with its place in the text. Raises YAMLError, or one of the errors above."""
    # Deep nesting would crash the loader, and a few aliases can stand for billions of values.
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            raise TooDeepError
        if isinstance(event, yaml.AliasEvent) and not allows_aliases:
            raise AliasError(event.anchor)
        if getattr(event, "tag", None) and event.start_mark and not allows_tags:
            raise TagError(event.start_mark.line + 1)
    node: yaml.Node | None = yaml.compose(text, _LOADER)
    return node


def plain(node: yaml.Node | None) -> object:
    return node and yaml.constructor.BaseConstructor().construct_document(node)
