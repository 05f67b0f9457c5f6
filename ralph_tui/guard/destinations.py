"""Where the commands that unpack, pack, clone or download put what they make."""

import posixpath
import re
from collections.abc import Iterator

from ralph_tui.guard import options
from ralph_tui.guard.shell.words import Unknown

# For each command, the options that name a folder to fill.
_FOLDER_OPTIONS = {
    "git clone": "--separate-git-dir",
    "git init": "--separate-git-dir",
    "git format-patch": "-o",
    "wget": "-P --directory-prefix",
    "curl": "--output-dir",
    "patch": "-d --directory",
    "pip install": "-t --target --prefix --root",
    "pip download": "-d --dest",
}
# For each command, which of its operands is a folder to fill, and its options that take a value.
_FOLDER_OPERANDS = {
    "git clone": (
        1,
        "-b -o -c -j -u --branch --origin --config --jobs --upload-pack --depth --filter --template "
        "--reference --reference-if-able --shallow-since --shallow-exclude --separate-git-dir "
        "--revision --server-option --bundle-uri --ref-format",
    ),
    "git init": (0, "-b --initial-branch --template --separate-git-dir --object-format --ref-format"),
    "git worktree add": (0, "-b -B --reason"),
    "git worktree move": (1, ""),
    "git submodule add": (1, "-b --branch --name --depth --reference --ref-format"),
    "gh repo clone": (1, "-u --upstream-remote-name"),
    "python -m venv": (0, "--prompt"),
    "virtualenv": (0, "-p --python --prompt"),
    "uv venv": (0, "-p --python --prompt"),
}
_TARS = ("tar", "bsdtar")
_TAR_OPTIONS = "-f -C -T -X -I -b -g -H -K -L -N -V -F --file --directory --exclude --files-from".split()
_COPY_OPTIONS = {
    "rsync": "-e -f -T -B --rsh --filter --exclude --include --exclude-from --include-from --files-from "
    "--link-dest --chmod --chown --port --timeout --bwlimit",
    "scp": "-P -i -o -F -J -c -l -S",
}


def folders(name: str, arguments: list[str]) -> Iterator[str]:
    """Yield the folders that a command fills with files which its arguments do not name."""
    words = [re.sub(r"^(python|pip)[\d.]+$", r"\1", name), *arguments]
    words = words[2:] if words[:3] == ["python", "-m", "pip"] else words
    # pip's --pre is not short for --prefix.
    words = [word for word in words if word != "--pre"]
    for length in (1, 2, 3):
        command, rest = " ".join(words[:length]), words[length:]
        if named := _FOLDER_OPTIONS.get(command, "").split():
            yield from _values(rest, named)
        if command in _FOLDER_OPERANDS:
            index, with_value = _FOLDER_OPERANDS[command]
            # What follows `--` in gh's command is for git.
            rest = rest[: rest.index("--")] if name == "gh" and "--" in rest else rest
            yield from options.parsed(rest, with_value.split())[1][index : index + 1] or ["."]
    if name in _TARS:
        yield from _unpacked_by_tar(_tar_options(arguments))
    elif name == "unzip":
        given, archives = options.parsed(arguments, ("-d", "-P"))
        if archives and dict(given).keys().isdisjoint(("-l", "-t", "-p", "-c", "-v", "-z", "-Z")):
            yield dict(given).get("-d", ".")
    elif name in ("7z", "7za", "7zz") and arguments[:1] in (["x"], ["e"]):
        yield from [type(word)(word[2:]) for word in arguments if word.startswith("-o")] or ["."]
    elif name in _COPY_OPTIONS:
        given, paths = options.parsed(arguments, _COPY_OPTIONS[name].split())
        if dict(given).keys().isdisjoint(("-n", "--dry-run", "--list-only")):
            yield from (path for path in paths[1:][-1:] if not re.match(r"[^/]*:", path))


def archives(name: str, arguments: list[str]) -> list[str]:
    """Return the archives that a command writes."""
    found = []
    if name in _TARS:
        given = dict(_tar_options(arguments))
        if not given.keys().isdisjoint(("-c", "-r", "-u", "--create", "--append", "--update", "--delete")):
            found = [given.get("-f") or given.get("--file", "-")]
    elif name == "zip":
        found = (
            options.operands(arguments, ("-P", "-b", "-n", "-t", "-Z"))[:1] if "-" not in arguments else []
        )
    elif name in ("7z", "7za", "7zz") and arguments[:1] in (["a"], ["u"], ["d"]):
        found = options.operands(arguments)[1:2]
    elif name == "git" and arguments[:1] == ["archive"]:
        found = _values(arguments, ["-o"])
    elif name == "git" and arguments[:2] == ["bundle", "create"]:
        found = options.parsed(arguments[2:], ())[1][:1]
    return [path for path in found if path != "-"]


def _values(arguments: list[str], names: list[str]) -> list[str]:
    return [value for option, value in options.parsed(arguments, names)[0] if option in names]


def _tar_options(arguments: list[str]) -> list[tuple[str, str]]:
    """Return tar's options with their values.

    In `tar xfC a.tar b`, the first word holds the options, and their values follow in order.
    """
    if not (arguments and arguments[0].isalpha()):
        return options.parsed(arguments, _TAR_OPTIONS)[0]
    rest = iter(arguments[1:])
    given = [(f"-{c}", next(rest, "") if f"-{c}" in _TAR_OPTIONS else "") for c in arguments[0]]
    return given + options.parsed(list(rest), _TAR_OPTIONS)[0]


def _unpacked_by_tar(given: list[tuple[str, str]]) -> list[str]:
    used = {option for option, _ in given}
    if used.isdisjoint(("-x", "--extract", "--get")) or used & {"-O", "--to-stdout"}:
        return []
    found: list[str] = []
    for folder in (value for option, value in given if option in ("-C", "--directory")):
        # Each folder is relative to the one before.
        steps = [*found[-1:], folder]
        is_unknown = any(isinstance(step, Unknown) for step in steps)
        found.append((Unknown if is_unknown else str)(posixpath.join(*steps)))
    return found or ["."]
