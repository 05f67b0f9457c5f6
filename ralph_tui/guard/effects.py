"""What well-known commands write, as far as their arguments tell."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ralph_tui.guard import destinations, options
from ralph_tui.guard.options import operands
from ralph_tui.guard.shell.words import Unknown
from ralph_tui.guard.wrappers import find_roots

_OUTPUT_OPTIONS = {
    "git": ("--output", "--output-directory"),
    "sort": ("-o", "--output"),
    "tree": ("-o",),
    "curl": ("-o", "--output"),
    "wget": ("-O", "--output-document"),
    "find": ("-fprint", "-fprint0", "-fprintf", "-fls"),
}
_ANY_TOOLS_OUTPUT = "--output --output-file --outFile --outDir --junitxml --junit-xml --basetemp".split()
_ACTING_OPTIONS = {
    "git": ("--open-files-in-pager", "--upload-pack", "--receive-pack", "--exec", "--extcmd"),
    "sort": ("--compress-program",),
    "rg": ("--pre", "--hostname-bin"),
    "find": ("-delete",),
    "date": ("-s", "--set"),
    "file": ("-C", "--compile"),
    "tar": ("--to-command", "--checkpoint-action", "--use-compress-program", "-I"),
    "printf": ("-v",),
    "test": ("-v",),
}
FILE_COMMANDS = "rm rmdir unlink shred mv cp ln install touch mkdir truncate chmod".split()


class Effect(NamedTuple):
    path: str
    kind: Literal["output", "change", "delete", "folder"]
    """An output is treated like a redirection: its path must be known and writable."""
    name_within: str = ""
    """If `path` turns out to be a folder, the file in it that is written, as with `cp a folder`."""


def special_options(name: str, arguments: list[str]) -> set[str]:
    """Return the options that write elsewhere or execute. An entry allows only those that it has itself."""
    found = {option for option, path in _outputs(name, arguments) if path != os.devnull}
    scanned = arguments[:1] if name == "printf" else arguments
    found |= {option for option, _ in options.values(scanned, _ACTING_OPTIONS.get(name, ()), name != "rg")}
    if name == "git" and arguments[:1] == ["grep"] and any(options.values(arguments, ["-O"])):
        found.add("-O")
    if name == "uniq" and _outputs_of_uniq(arguments):
        found.add("an output file")
    return found


def has_special_options(name: str) -> bool:
    return name == "uniq" or name in _OUTPUT_OPTIONS or name in _ACTING_OPTIONS


def of(name: str, arguments: list[str]) -> Iterator[Effect]:
    yield from (Effect(path, "output") for _, path in _outputs(name, arguments))
    yield from (Effect(path, "folder") for path in destinations.folders(name, arguments))
    yield from (Effect(path, "change") for path in destinations.archives(name, arguments))
    if name in ("tee", "uniq"):
        files = _outputs_of_uniq(arguments) if name == "uniq" else operands(arguments)
        yield from (Effect(path, "output") for path in files)
    elif name == "dd":
        yield from (Effect(type(word)(word[3:]), "output") for word in arguments if word.startswith("of="))
    elif name == "sed" and any(options.values(arguments, ("-i", "--in-place"))):
        yield from (Effect(path, "change") for path in _edited_by_sed(arguments))
    elif name == "mktemp":
        yield from _of_mktemp(arguments)
    elif name == "find" and "-delete" in arguments:
        yield from (Effect(root, "delete") for root in find_roots(arguments))
    elif name == "git" and arguments[:1] in (["rm"], ["mv"]):
        yield from _of_file_command(arguments[0], arguments[1:])
    elif name in FILE_COMMANDS:
        yield from _of_file_command(name, arguments)


def _outputs_of_uniq(arguments: list[str]) -> list[str]:
    """Return the files that uniq writes: all operands but the first, which is its input."""
    return operands(arguments, ("-f", "-s", "-w"))[1:]


def _of_mktemp(arguments: list[str]) -> Iterator[Effect]:
    """Yield the file that mktemp makes. There is nothing to check when it chooses the folder itself."""
    templates = operands(arguments, ("-p", "-t", "-dt", "--suffix"))
    folders = [folder for _, folder in options.values(arguments, ("-p", "--tmpdir"))]
    for folder in folders or ["."] * len(templates):
        name = templates[0] if templates else "tmp.XXXXXX"
        is_unknown = isinstance(folder, Unknown) or isinstance(name, Unknown)
        yield Effect((Unknown if is_unknown else str)(posixpath.join(folder, name)), "change")


def _edited_by_sed(arguments: list[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    words = [word for before, word in pairs if not _is_backup_suffix(before, word)]
    scripts = [word for word in words if re.fullmatch(r"-[Enr]*[ef]|--(?:expression|file)(?:=.*)?", word)]
    files = operands(words, [word for word in scripts if "=" not in word])
    # Without -e or -f, the first operand is the script.
    return files if scripts else files[1:]


def _is_backup_suffix(before: str, word: str) -> bool:
    """Tell whether a word is the suffix after sed's -i. On macOS that is a word of its own, often empty."""
    return bool(re.fullmatch("-[Enr]*i", before) and re.fullmatch(r"(\.\w+)?", word))


def _outputs(name: str, arguments: list[str]) -> Iterator[tuple[str, str]]:
    if name in ("echo", "printf", "grep", "df"):
        return iter([])
    if name in _OUTPUT_OPTIONS:
        return options.values(arguments, _OUTPUT_OPTIONS[name])
    return options.values(arguments, _ANY_TOOLS_OUTPUT, abbreviated=False)


def _of_file_command(name: str, arguments: list[str]) -> Iterator[Effect]:
    with_value = {"touch": ("-d", "-t", "-r"), "truncate": ("-s",), "mkdir": ("-m",), "install": ("-m", "-t")}
    paths = operands(arguments, with_value.get(name, ("-t",)))
    if name in ("rm", "rmdir", "unlink", "shred"):
        yield from (Effect(path, "delete") for path in paths)
    elif name in ("touch", "truncate", "mkdir", "chmod"):
        paths = [p for p in paths if name != "chmod" or not re.fullmatch(r"[0-7]+|[ugoa]*[+=-].*", p)]
        yield from (Effect(path, "folder" if name == "mkdir" else "change") for path in paths)
    elif paths:
        chosen = [folder for _, folder in options.values(arguments, ("-t", "--target-directory"))]
        *sources, target = [*paths, *chosen[:1]] if chosen or paths[1:] else [*paths, "."]
        yield from _of_transfer(name, sources, target)


def _of_transfer(name: str, sources: list[str], target: str) -> Iterator[Effect]:
    for source in sources:
        yield Effect(target, "change", posixpath.basename(source.rstrip("/")))
        if name == "mv":
            yield Effect(source, "delete")
        elif name == "ln":
            # Later in the same line, a write to the link would reach what it points to.
            pointed_at = posixpath.join(posixpath.dirname(target), source)
            yield Effect(source if isinstance(source, Unknown) else pointed_at, "output")
