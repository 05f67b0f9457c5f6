"""The other ways to write a command. An entry and a command match if any of their spellings do."""

import os
import re
from collections.abc import Iterator

from ralph_tui.guard import effects, remote, wrappers
from ralph_tui.guard.shell.words import Pattern, Unknown

ACTIVATE = ["source", ".venv/bin/activate"]
# For these, `python -m NAME` is the program NAME. Any other module could be a file that the agent wrote.
PYTHON_TOOLS = """
    pytest ruff mypy black isort flake8 pylint pyright pyflakes coverage tox nox pip uv poetry pdm hatch
    bandit yapf autopep8 uvicorn gunicorn flask alembic mkdocs streamlit twine ty
""".split()
# A package or a project's file that has one of these names is another program.
_SYSTEM = (
    *effects.FILE_COMMANDS,
    *"git sed tee dd tar find sort curl wget kill make source go cargo".split(),
)
_IN_AN_ENVIRONMENT = r"(?:.*/)?(?:(?:\.?venv[\w.-]*|\.?env)/bin|node_modules/\.bin)/([^/]+)"
# Where installers put a user's own tools.
_IN_THE_HOME = (
    r"/(?:home/[^/]+|Users/[^/]+|root)/(?:\.(?:local|bun|nvm|volta|pyenv|asdf)|\w*(?:conda|forge)3?)/"
)
# What starts an installed tool, with the options that neither change which one nor add anything to it.
_LAUNCHER = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch|rye|pipx) run|uv tool run|uvx|npx|pnpx|bunx|bun x|bundle exec"
    r"|(?:npm|pnpm|yarn) (?:exec|dlx)|corepack|(?:conda|mamba|micromamba) run(?: (?:-n|--name) [\w.-]+)?)"
    r"(?: (?:-[yq]|--(?:yes|quiet|no|no-install|bun|frozen|locked|offline|no-sync|active|dev|all-extras"
    r"|all-groups|no-capture-output)?|--(?:extra|group|project|directory)[= ][\w./-]+"
    r"|--python[= ][\d.]+))* (?!-)"
)
NODE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_OF_NODE = r"[^-].*\.[cm]?[jt]s"
_NODE_LAUNCHERS = (*NODE_MANAGERS, "npx", "pnpx", "bunx")
# These choose a package of the workspace, as `cd` would, or say less.
_MANAGER_OPTIONS = (
    r"(?:(?:-[rs]|-ws|--(?:silent|recursive|workspaces|if-present|parallel|stream|workspace-root)"
    r"|(?:-[CF]|--(?:filter|dir|prefix|cwd|workspace))[= ]\S+|workspace \S+|-w(?: \S+(?= run | test ))?) )+"
)
# Any other word after pnpm, yarn or bun names a script or an installed tool.
_MANAGERS_OWN = """
    add approve-builds audit bin cache ci config create dedupe deploy dlx doctor env exec fetch global help
    import info init install licenses link list login logout ls node outdated owner pack patch plugin pm
    prune publish rebuild remove root run self-update set setup store tag unlink unpublish up update upgrade
    version view why workspaces x
""".split()
_MANAGER_SYNONYMS = {"i": "install", "t": "test", "run-script": "run", "rm": "remove", "uninstall": "remove"}
_CURL_SWITCHES = r"-[sSfiIvkNgGL46]+|--(?:silent|show-error|fail\S*|include|head|verbose|insecure|no-buffer)"
_CURL_SETTINGS = (
    r"-[sSfiIvkNL]*[XHdFwmoubA]|--(?:request|header|data\S*|json|form|write-out|max-time|connect-timeout"
    r"|output|retry(?:-delay)?|cookie|user)"
)


def of(words: list[str], folder: str | None) -> list[list[str]]:
    """Return every spelling of the command, from the words as they are to the plainest."""
    found = [words]
    for spelling in found:
        if not isinstance(spelling[0], Unknown | Pattern):
            found += [plainer for plainer in _plainer(spelling, folder) if plainer not in found]
    return found


def launched(words: list[str]) -> list[str]:
    """Return the tool that `npx`, `uv run` and their kind would start, without its version."""
    # This cheap test saves most commands from compiling the launcher's pattern.
    may_launch = words[0].endswith(("x", "corepack")) or {"run", "exec", "dlx", "x"}.intersection(words[1:3])
    tool = _after(_LAUNCHER, words) if may_launch else []
    if not tool or isinstance(tool[0], Unknown | Pattern):
        return []
    return [wrappers.without_version(tool[0]), *tool[1:]]


def _plainer(words: list[str], folder: str | None) -> Iterator[list[str]]:
    name, *rest = words
    if "/" in name:
        tool = re.fullmatch(_IN_AN_ENVIRONMENT, name)
        if not tool and ".." not in name:
            tool = re.fullmatch(rf"{_IN_THE_HOME}(?:.*/)?(?:bin|shims)/([^/]+)", name)
        if tool and tool[1] not in _SYSTEM:
            yield ["npx", tool[1], *rest] if "node_modules/.bin" in name else [tool[1], *rest]
        yield [_absolute(name, folder), *rest]
    elif re.match(r"python|pip\d", name):
        yield from _of_python(name, rest, folder)
    elif name in ("node", "tsx", "ts-node", "bun") and rest and re.fullmatch(_SCRIPT_OF_NODE, rest[0]):
        yield [_absolute(rest[0], folder), *rest[1:]]
    elif name in NODE_MANAGERS:
        yield from _of_node_manager(name, rest)
    elif rest:
        yield from _of_others(name, rest, folder)
    if (inner := launched(words)) and _is_the_same_tool(words, inner[0]):
        yield from [inner, ["npx", *inner]] if name in _NODE_LAUNCHERS else [inner]


def _is_the_same_tool(launching: list[str], tool: str) -> bool:
    """Tell whether a launcher starts the tool that its name usually means.

    Some launchers download what is missing, and another registry may have another tool of that name.
    """
    if launching[0] in ("uvx", "pipx") or launching[1] == "tool":
        return tool in PYTHON_TOOLS
    is_node = launching[0] in _NODE_LAUNCHERS
    return tool not in _SYSTEM and not (is_node and tool in ("python", "python3", *PYTHON_TOOLS))


def _of_python(name: str, rest: list[str], folder: str | None) -> Iterator[list[str]]:
    if versioned := re.fullmatch(r"(python|pip)3(?:\.\d+)?", name):
        yield [versioned[1], *rest]
    elif name == "python" and (after := _after(r"(?:(?:-[uBIsq]+|-W ?\w+|-X ?dev) )+", rest)):
        yield [name, *after]
    elif name == "python" and rest[:1] == ["-m"] and rest[1:2] and rest[1] in PYTHON_TOOLS:
        yield rest[1:]
    elif name == "python" and rest and rest[0].endswith(".py") and not rest[0].startswith("-"):
        yield [_absolute(rest[0], folder), *rest[1:]]


def _of_node_manager(name: str, rest: list[str]) -> Iterator[list[str]]:
    action, *more = rest or [""]
    if action.startswith("-") or action == "workspace":
        yield from [[name, *after]] if (after := _after(_MANAGER_OPTIONS, rest)) else []
    elif action in _MANAGER_SYNONYMS:
        yield [name, _MANAGER_SYNONYMS[action], *more]
    elif action == "run" and more and more[0].startswith("-"):
        yield from [[name, action, *after]] if (after := _after(_MANAGER_OPTIONS, more)) else []
    elif action == "run" and more:
        # They all run the same script of package.json. bun would also run a file.
        yield from [["npm", *rest]] if name != "bun" or not re.search(r"[./]", more[0]) else []
    elif name == "npm":
        yield from [[name, "run", *rest]] if action in ("test", "start") else []
    elif action == "deploy" and (name != "pnpm" or not more):
        # pnpm's own `deploy` only copies a package to the folder that it is given.
        yield [name, "run", *rest]
    elif _is_script_or_tool(name, action):
        yield [name, "run", *rest]
        yield from [rest] if action not in (*_SYSTEM, "test") else []


def _is_script_or_tool(manager: str, word: str) -> bool:
    is_own = word in _MANAGERS_OWN or (manager == "bun" and word in ("test", "build"))
    return not is_own and bool(re.fullmatch(r"\w[\w:-]*", word)) and not isinstance(word, Unknown)


def _of_others(name: str, rest: list[str], folder: str | None) -> Iterator[list[str]]:
    activates = name in ("source", ".") and rest[0].endswith("/activate")
    if activates and re.fullmatch(_IN_AN_ENVIRONMENT, rest[0]):
        yield from [] if isinstance(rest[0], Unknown | Pattern) else [ACTIVATE]
    elif name in ("sh", "bash", "source", ".") and not rest[0].startswith("-"):
        yield [_absolute(rest[0], folder), *rest[1:]]
    elif name == "uv" and rest[0] == "pip":
        yield rest
    elif name == "make" and (after := _after(r"(?:(?:-[sk]|-j ?\d+|--no-print-directory) )+", rest)):
        yield [name, *after]
    elif name == "find" and "-delete" in rest:
        yield [name, "-delete"]
    elif name == "curl" and _asks_only_loopback(rest):
        yield [name, "localhost"]


def _asks_only_loopback(arguments: list[str]) -> bool:
    """Tell whether curl asks this machine and no other."""
    words = iter(arguments)
    for word in words:
        if isinstance(word, Unknown):
            return False
        if re.fullmatch(_CURL_SETTINGS, word):
            value = next(words, "")
            if isinstance(value, Unknown) and not value.is_one_word:
                return False
        elif not (re.fullmatch(_CURL_SWITCHES, word) or remote.is_loopback(word)):
            return False
    return True


def _after(lead: str, words: list[str]) -> list[str]:
    """Return the words after those that match `lead`, or none if it does not match.

    `lead` is matched against the words with a space after each.
    """
    plain = ["\0" if " " in word or isinstance(word, Unknown | Pattern) else word for word in words]
    found = re.match(lead, " ".join(plain) + " ")
    return words[found[0].count(" ") :] if found else []


def _absolute(path: str, folder: str | None) -> str:
    if isinstance(path, Unknown | Pattern):
        return path
    # An unknown folder gets a placeholder, so that a script never matches the program of the same name.
    return os.path.normpath(os.path.join(folder or "/…", path))
