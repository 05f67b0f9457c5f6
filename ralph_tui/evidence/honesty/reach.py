"""Finding everything that a list of commands runs, through the scripts and task runners of one tree."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import pairwise

from ralph_tui.evidence import paths, recipes
from ralph_tui.evidence.checks.calls import Call, calls_in
from ralph_tui.evidence.honesty import definitions
from ralph_tui.guard import options, wrappers
from ralph_tui.workspace import patches
from ralph_tui.workspace.git import Git

Reader = Callable[[str], str | None]
"""A function that returns the text of a file, or None if there is no such file."""

_INTERPRETER = re.compile(
    r"(?:python|pypy)[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php|lua|Rscript|source|\."
)
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_NPM = re.compile(r"p?npm|yarn|bun|nr|run-[sp]|npm-run-all|concurrently|turbo|nx|lerna|\$npm_execpath")
_RULE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "gmake": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--dir", "--cwd")
_MOST_FOLLOWED = 200
_VERDICT = re.compile(r"PASS|FAIL|not ok|\b(?:assert|expect)")
_EXITS = re.compile(r"\bexit\b|\bfail")


class Reach:
    def __init__(self, commands: Sequence[str], read: Reader) -> None:
        self.calls: list[Call] = []
        self.programs: dict[str, Call] = {}
        """The project's files that are run, each with the call that runs it."""
        self.shell_scripts: set[str] = set()
        """The programs that are shell scripts."""
        self.recipes: dict[str, dict[str, str]] = {}
        """For each file of a task runner, the recipes in it that are run."""
        self._read, self._followed = cache(read), 0
        self._depth = 0
        self._nested: set[str] = set()
        for command in commands:
            self._follow(command, [""])

    def judges(self, script: str) -> bool | None:
        """Tell whether a shell script judges the code (True) or is the code (False). None if unclear."""
        text, call = self._read(script) or "", self.programs[script]
        if recipes.runs_a_checker(text):
            return True
        gives_a_verdict = bool(_VERDICT.search(text))
        if call.is_captured:
            return None if gives_a_verdict or definitions.asserts(text, in_shell=True) else False
        if script in self._nested and not gives_a_verdict:
            return False if call.program in ("source", ".") and not _EXITS.search(text) else None
        return None if recipes.only_builds(posixpath.basename(script).partition(".")[0], text) else True

    def _follow(self, script: str, folders: Sequence[str]) -> None:
        """Record a script's calls and follow them. `folders` are where it may run, the likeliest first."""
        self._followed += 1
        for call in calls_in(script) if self._followed <= _MOST_FOLLOWED else ():
            self.calls.append(call)
            if call.program in ("cd", "pushd"):
                folders = [*_paths(call.words[-1], folders[:1]), *folders]
                continue
            named = [word for _, word in options.values(call.words[1:], _FOLDER_OPTIONS, abbreviated=False)]
            here = [*(path for word in named for path in _paths(word, folders[:1])), *folders]
            if call.program in _RULE_FILES:
                self._follow_rules(call, here)
            elif _NPM.fullmatch(call.program) or "--run" in call.words:
                self._follow_scripts(call.words[1:], here)
            for word, is_shell in _files_run_by(call):
                self._follow_program(call, word, is_shell, folders)

    def _follow_program(self, call: Call, word: str, is_shell: bool, folders: Sequence[str]) -> None:
        path, text = self._first(path for path in _paths(word, folders))
        if not path or path in self.programs:
            return
        self.programs[path] = call
        is_in_shell = is_shell and not paths.is_source(path)
        if is_in_shell or path.endswith((".sh", ".bash")) or _SHELL_SCRIPT.match(text):
            self.shell_scripts.add(path)
            if self._depth:
                self._nested.add(path)
            self._depth += 1
            self._follow(text, list(dict.fromkeys([*folders, posixpath.dirname(path), ""])))
            self._depth -= 1

    def _follow_scripts(self, words: Sequence[str], folders: Sequence[str]) -> None:
        path, text = self._first(posixpath.join(folder, "package.json") for folder in folders)
        scripts = recipes.npm_scripts(text)
        # Any word may name a script, or several as in `run-s unit:*`.
        patterns = [re.sub(r"^(?:p?npm|yarn|bun):", "", "test" if word == "t" else word) for word in words]
        named = [name for name in scripts if any(fnmatchcase(name, pattern) for pattern in patterns)]
        for name in (hook + name for name in named for hook in ("pre", "", "post")):
            if name in scripts and name not in self.recipes.setdefault(path, {}):
                self.recipes[path][name] = scripts[name]
                self._follow(scripts[name], [posixpath.dirname(path)])

    def _follow_rules(self, call: Call, folders: Sequence[str]) -> None:
        given = [value for _, value in options.values(call.words[1:], ("-f", "--file", "--justfile"))]
        names = given or _RULE_FILES[call.program]
        path, text = self._first(posixpath.join(folder, name) for folder in folders for name in names)
        rules, reached = recipes.rules(text), self.recipes.setdefault(path, {}) if path else {}
        default = [target for target in rules if not target.startswith(".")][:1]
        waiting = [word for word in call.words[1:] if word in rules] or default
        for target in waiting:
            if target in rules and target not in reached:
                reached[target] = rules[target]
                waiting += recipes.prerequisites(rules[target])
                self._follow(recipes.commands_of(rules[target], text), [posixpath.dirname(path), *folders])

    def _first(self, places: Iterator[str]) -> tuple[str, str]:
        """Return the first of these files that exists, with its text."""
        texts = ((path, self._read(path)) for path in map(posixpath.normpath, places))
        return next(((path, text) for path, text in texts if text is not None), ("", ""))


@lru_cache(maxsize=4)
def of(git: Git, tree: str, commands: tuple[str, ...]) -> Reach:
    def read(path: str) -> str | None:
        content = patches.content(git, tree, path)
        return None if content is None else content.decode(errors="replace")

    return Reach(commands, read)


def is_task_runner(program: str) -> bool:
    return program in _RULE_FILES or bool(_NPM.fullmatch(program))


def is_interpreter(program: str) -> bool:
    return program in wrappers.SHELLS or bool(_INTERPRETER.fullmatch(program))


def _files_run_by(call: Call) -> Iterator[tuple[str, bool]]:
    """Yield each word that may be a file which is run, and whether a shell runs it.

    An interpreter counts anywhere in the call, since it may stand behind an unknown wrapper.
    """
    if "/" in call.words[0]:
        yield call.words[0], False
    if not recipes.runs_a_checker(call.program):
        yield from ((word, False) for word in call.words[1:] if re.fullmatch(r"\./.*\.(?:ba)?sh", word))
    for index, word in enumerate(call.words):
        if not is_interpreter(name := posixpath.basename(word)) or (name == "." and index):
            continue
        rest = call.words[index + 1 :]
        if module := next((module for option, module in pairwise(rest) if option == "-m"), None):
            yield from ((module.replace(".", "/") + end, False) for end in (".py", "/__main__.py"))
        elif {"-c", "--eval", "--test", "test"}.isdisjoint(rest):
            files = (each for each in rest if re.fullmatch(r"[^-\s]\S*", each) and each != "run")
            is_shell = name in (*wrappers.SHELLS, "source", ".")
            yield from ((file, is_shell) for file in files if is_shell or "." in file or "/" in file)
            return


def _paths(word: str, folders: Sequence[str]) -> list[str]:
    """Return the paths in the tree that a word may mean. A leading variable is taken for one of `folders`."""
    relative = re.sub(r'^.*\$(?:\w+|\{[^}]*\}|\(.*\))"?/', "", word)
    if "RALPH_REPO" in word or relative.startswith(("/", "~")) or "$" in relative:
        return []
    joined = (posixpath.normpath(posixpath.join(folder, relative)) for folder in folders)
    return [path.removeprefix(".") if path == "." else path for path in joined if not path.startswith("..")]
