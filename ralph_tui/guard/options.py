"""Reading a command's options the way getopt does: clustered, abbreviated, and with values attached."""

from collections.abc import Collection, Iterator, Sequence

from ralph_tui.guard.shell.words import Unknown


def values(
    arguments: Sequence[str], names: Collection[str], abbreviated: bool = True
) -> Iterator[tuple[str, str]]:
    """Yield each use of one of these options, with what would be its value."""
    for index, argument in enumerate(arguments):
        following = arguments[index + 1] if index + 1 < len(arguments) else ""
        given, equals, value = argument.partition("=")
        for name in names:
            is_short = len(name) == 2
            if is_short and argument[:1] == "-" and argument[:2] != "--" and name[1] in argument:
                yield name, argument.partition(name[1])[2] or following
            elif given == name or (abbreviated and given[:2] == "--" != given and name.startswith(given)):
                yield name, (type(argument)(value) if equals else following)


def has(arguments: Sequence[str], *names: str) -> bool:
    """Tell whether one of these options is given, or could be: a word may not be known yet."""
    return any(values(_before_the_end(arguments), names)) or bool(open_ended(arguments))


def open_ended(arguments: Sequence[str]) -> str | None:
    """Return the first word that could turn out to be any option, if there is one."""
    for before, argument in zip(["", *arguments], _before_the_end(arguments), strict=False):
        follows_option = before in ("-m", "-am", "--message")
        is_message = isinstance(argument, Unknown) and argument.is_one_word and follows_option
        if isinstance(argument, Unknown) and argument.may_be_option and not is_message:
            return argument
    return None


def operands(arguments: Sequence[str], with_value: Collection[str] = ()) -> list[str]:
    """Return the arguments that are neither options nor values of the options `with_value`."""
    options = _before_the_end(arguments)
    pairs = zip(["", *options], options, strict=False)
    plain = [word for before, word in pairs if not (word.startswith("-") or before in with_value)]
    return [*plain, *arguments[len(options) + 1 :]]


def parsed(arguments: Sequence[str], with_value: Collection[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the options with their values, and the operands.

    `with_value` must name all of the command's options that take a value.
    """
    given: list[tuple[str, str]] = []
    plain: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            plain += words
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            meant = [option for option in with_value if option.startswith(name)]
            name = meant[0] if len(meant) == 1 and len(name) > 3 else name
            takes_next = name in with_value and not equals
            given.append((name, next(words, "") if takes_next else type(word)(value)))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                if f"-{letter}" in with_value:
                    given.append((f"-{letter}", type(word)(word[end:]) or next(words, "")))
                    break
                given.append((f"-{letter}", ""))
        else:
            plain.append(word)
    return given, plain


def after_options(arguments: Sequence[str], with_value: Collection[str] = ()) -> list[str]:
    """Return the arguments from the first operand on: the command that a wrapper runs."""
    index = 0
    while index < len(arguments) and arguments[index].startswith("-"):
        index += 2 if arguments[index] in with_value else 1
    return list(arguments[index:])


def _before_the_end(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments
