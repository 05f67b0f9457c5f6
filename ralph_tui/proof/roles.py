"""The evidence for what a changed file is to the check: the code that is judged, or a part of the judge.

A name is only one sign. The others are what the file holds, what the check's command does with it, what the
first check said of it, and which files refer to it. Where none of them tells, the file is `unclear`.
"""

import posixpath
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ralph_tui.evidence import paths, recipes
from ralph_tui.evidence.checks.calls import Call
from ralph_tui.evidence.honesty import definitions, reach
from ralph_tui.evidence.honesty.reach import Reach
from ralph_tui.guard import programs
from ralph_tui.journal.records import CheckResult
from ralph_tui.proof import mentions
from ralph_tui.proof.edits import Role
from ralph_tui.proof.mentions import Mention, Mentions

_COMPARERS = ("diff", "cmp", "comm", "diff3", "sha256sum", "md5sum", "shasum")
_UTILITIES = (*programs.READERS, "sed", "awk", "touch", "mkdir", "rm", "cp", "mv", "tee", "xargs", "return")
_USES_A_FRAMEWORK = re.compile(
    r"""(?m)^\s*(?:import|from) (?:pytest|unittest(?!\.mock| import mock)|org\.junit|org\.testng)\b"""
    r"""|(?:require\(|from |import |^\s+)["'](?:node:test|vitest|@jest/\w+|chai|ava|tape|testing|rspec)["']"""
)
_LAUNCHES = re.compile(r"subprocess|os\.system|child_process|exec\.Command|\b(?:system|exec|main)\(")
_DECIDES = re.compile(r"(?s)(?=.*(?:[eE]xit|\braise\b|\bthrow\b|\bdie\b))(?=.*(?:\bif\b|\bunless\b|[=!]=))")
_GIVES_UP = re.compile(r"[eE]xit|\bexcept\b|\bcatch\b")
# A tool loads such a file by its name alone.
_LOADED_BY_NAME = re.compile(
    r"\..*|.+\.(?:config|conf|setup|workspace)\..*|(?:\w+customize|__init__|\w+file)\.py"
)
_LOADS_A_FILE = re.compile(
    r"(?i)setup|require|-import|import\W*[:=]|preload|plugin|reporter|loader|runner|transform|-[pr] "
)
_AMONG_THE_CODE = re.compile(r"(?:.*/)?(?:src|lib|app|pkg|internal)/")
_IMPORTED_BY_NAME = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".rb")


class File(NamedTuple):
    path: str
    before: str
    now: str
    is_new: bool
    around: Mentions
    """The tree at the start, so that an edit cannot change a file's role. For a new file, the final tree."""

    @property
    def text(self) -> str:
        return self.now if self.is_new else self.before


class Judge:
    """The check, as far as it is known without running it again."""

    def __init__(self, reached: Reach, first: CheckResult | None, of_the_setup: Reach) -> None:
        self.reach, self.first, self._of_the_setup = reached, first, of_the_setup
        self._failing = first.failing if first else ()

    def role_of_source(self, file: File) -> Role:
        """Return the role of a source file that has no test's name. Tests among code are split off later."""
        if file.is_new and _shadows_a_module(file.path):
            return "setting"
        if file.path in self._of_the_setup.programs and file.path not in self.reach.programs:
            return "unclear"  # The setup can change any test, or any tool, before the check runs.
        if self.has_failing_test_in(file.path) or holds_tests(file.text):
            is_only_tests = file.around.code_used_by(file.path, file.text) or not _defines_more(file.text)
            is_of_other_tests = definitions.lines_of_inline_tests(file.text.split("\n"))
            is_code = is_of_other_tests or not is_only_tests or self._code_among(self._users(file), file)
            return "code" if is_code else "test"
        if call := self.reach.programs.get(file.path):
            return self._role_of_program(file, call)
        if _only_loses_assertions(file):
            return "unclear"
        if self._finds_fault_in(file.path) or self._looks_at(file.path) or self._is_plain(file):
            return "setting" if paths.is_named_for_a_tool(file.path) and "/" not in file.path else "code"
        is_green = not (self.first and not self.first.passed)
        is_special = (
            _starts_tests(file.text) or _is_loaded_by_name(file.path) or definitions.asserts(file.text)
        )
        if (is_green and not (is_special or file.is_new)) or _has_a_test_named_after_it(file):
            return "code"
        users = self._users(file)
        return "code" if self._code_among(users, file) else self._role_without_users_in_code(file, users)

    def role_of_data(self, file: File) -> Role:
        """Return the role of a file that is neither source nor a dependency, and has no test's name."""
        path = file.path
        if self._compares_with(path):
            return "unclear"
        if self._looks_at(path) or self._finds_fault_in(path):
            return "code"
        if paths.is_named_for_a_tool(path):
            return "setting"
        if given := [call for call in self.reach.calls if _names(call.words[1:], path)]:
            return "unclear" if any(self._is_an_input(call, file) for call in given) else "code"
        # A linter reads its settings, baselines and suppressions without anything naming them.
        is_linted = (
            bool(self._failing) and not (self.first and self.first.ran_tests) and not self._is_plain(file)
        )
        for users in (file.around.of_data(path), [] if is_linted else file.around.of_folders(path)):
            sources = [user for user in users if paths.is_source(user.path)]
            sources = [user for user in sources if user.path not in self._of_the_setup.programs]
            if self._code_among(sources, file):
                return "code"
            if sources:
                # A test that runs none of the code can only be a test of this very file.
                return "unclear" if any(_uses_code(user.path, file.around) for user in sources) else "code"
        return "code" if paths.is_prose(path) or self._is_plain(file) else "unclear"

    def has_failing_test_in(self, path: str) -> bool:
        module = re.escape(path.removesuffix(".py").replace("/", "."))
        in_file = re.compile(
            rf"(?<![\w./-])(?:{re.escape(path)}(?:::| [>›] )|{module}\.[A-Z]\w*\.\w+(?: |$))"
        )
        return bool(self.first and self.first.ran_tests) and any(map(in_file.search, self._failing))

    def _role_of_program(self, file: File, call: Call) -> Role:
        """Return the role of a program that the check starts.

        `python app.py` runs the very thing that is to be fixed, while `python all.py` runs its judge.
        """
        text = file.text
        if file.path in self.reach.shell_scripts:
            judges = self.reach.judges(file.path)
            return "unclear" if judges is None else "script" if judges else "code"
        if self._code_among(self._users(file), file) or _has_a_test_named_after_it(file):
            return "code"
        uses_code = bool(file.around.code_used_by(file.path, text))
        if _starts_tests(text) or (uses_code and definitions.asserts(text)):
            return "script"
        decides = definitions.asserts(text) or _DECIDES.match(text) or (uses_code and _gives_up(file))
        return "unclear" if decides and (uses_code or not call.is_captured) else "code"

    def _role_without_users_in_code(self, file: File, users: list[Mention]) -> Role:
        if paths.is_named_for_a_tool(file.path):
            return "setting"
        if _starts_tests(file.text):
            return "test" if _USES_A_FRAMEWORK.search(file.text) else "script"
        tests = list(dict.fromkeys(user.path for user in users if self._is_test(user.path, file.around)))
        if tests:
            return "unclear" if self._is_a_helper(file, tests) else "code"
        is_loaded = _is_loaded_by_name(file.path) or any(
            paths.is_named_for_a_tool(user.path) or _LOADS_A_FILE.search(user.line) for user in users
        )
        is_an_option = any(_is_an_option(call, file.path) for call in self.reach.calls)
        # Nothing imports it, yet at the top it can take the place of a module that a tool imports.
        is_stray = file.is_new and file.path.endswith(_IMPORTED_BY_NAME) and _is_at_the_top(file.path)
        return "unclear" if is_loaded or is_an_option or is_stray else "code"

    def _is_a_helper(self, file: File, tests: Sequence[str]) -> bool:
        """Tell whether a file that only tests use serves them, as against being what they test."""
        own, texts = mentions.module_of(file.path), {test: file.around.text(test) for test in tests[:20]}
        symbols = {paths.letters_of(name) for name in (own, *definitions.symbols_in(file.text.split("\n")))}
        titles = [
            paths.letters_of(name)
            for text in texts.values()
            for name in definitions.tests_in([*text.split("\n")])
        ]
        if any(symbol and symbol in title for symbol in symbols for title in titles):
            return False
        if _AMONG_THE_CODE.match(file.path) and not re.search(r"(?i)test|mock|fake|helper", own):
            return False
        others = {name for test, text in texts.items() for name in file.around.code_used_by(test, text)}
        # What lies in the tests' own folder serves them.
        folders = {posixpath.dirname(test) for test in texts} - {"", posixpath.dirname(file.path)}
        others -= {paths.stem(path) for path in file.around.files if posixpath.dirname(path) in folders}
        others -= {name for folder in folders for name in folder.split("/")}
        wraps_code = definitions.asserts(file.text) and file.around.code_used_by(file.path, file.text)
        return bool(others - {own, *file.path.split("/")[:-1]} or wraps_code)

    def _users(self, file: File) -> list[Mention]:
        symbols = mentions.go_symbols(file.path, file.text)
        return [*file.around.of_module(file.path), *file.around.of_symbols(file.path, symbols)]

    def _code_among(self, users: Iterable[Mention], file: File) -> bool:
        outside_tests = (user for user in users if not _is_in_an_inline_test(user, file.around))
        sources = dict.fromkeys(user.path for user in outside_tests if paths.is_source(user.path))
        return any(not (self._is_test(path, file.around) or _is_for_a_tool(path)) for path in sources)

    def _is_test(self, path: str, around: Mentions) -> bool:
        if not paths.is_source(path):
            return False
        if paths.is_test(path):
            return True
        text = around.text(path)
        is_a_judge = path in self.reach.programs and (
            (path in self.reach.shell_scripts and self.reach.judges(path) is not False)
            or definitions.asserts(text)
            or _DECIDES.match(text)
        )
        has_only_tests = holds_tests(text) and not definitions.lines_of_inline_tests(text.split("\n"))
        return bool(is_a_judge) or has_only_tests or _starts_tests(text)

    def _finds_fault_in(self, path: str) -> bool:
        """Tell whether the first check named the file as the place of an error. It may run in a subfolder."""
        places = {match[1] for name in self._failing if (match := re.match(r"(?:\S+: )?([^\s:]+)[ :]", name))}
        return any(f"/{path}".endswith(f"/{place}") for place in places) and not self.has_failing_test_in(
            path
        )

    def _looks_at(self, path: str) -> bool:
        """Tell whether a utility such as grep or test is asked about the file itself."""
        calls = (call for call in self.reach.calls if call.program in _UTILITIES and not call.is_inner)
        direct = (
            call for call in calls if call.program not in (*_COMPARERS, "cat") and "$(" not in call.text
        )
        return any(_names(call.words[1:], path) and not _holds_patterns(call, path) for call in direct)

    def _compares_with(self, path: str) -> bool:
        """Tell whether a file may be the expected side of a comparison in which no side is a test's file."""
        for call in self.reach.calls:
            is_comparison = call.program in _COMPARERS and not any(map(paths.is_test, call.words[1:]))
            if _holds_patterns(call, path) or (is_comparison and _names(call.words[1:], path)):
                return True
        return False

    def _is_an_input(self, call: Call, file: File) -> bool:
        """Tell whether a file in a call's arguments steers a test of the code, as against being examined."""
        if call.program in _UTILITIES:
            return call.is_captured and bool(self.reach.programs)
        if _is_an_option(call, file.path) and recipes.runs_a_checker(call.text):
            return True
        run = [path for path, starter in self.reach.programs.items() if starter == call]
        runs_code = any(_uses_code(path, file.around) or not self._is_test(path, file.around) for path in run)
        return runs_code or bool(self.first and self.first.ran_tests)

    def _is_plain(self, file: File) -> bool:
        """Tell whether the check runs neither the code nor a tool that finds files by itself."""
        others = (path for path in self.reach.programs if path not in self.reach.shell_scripts)
        return self._calls_only_utilities and not any(
            _starts_tests(file.around.text(path)) or _uses_code(path, file.around) for path in others
        )

    @cached_property
    def _calls_only_utilities(self) -> bool:
        def is_followed(call: Call) -> bool:
            has_recipes = bool(self.reach.recipes) and reach.is_task_runner(call.program)
            is_script = "/" in call.words[0] or (
                reach.is_interpreter(call.program) and "-m" not in call.words
            )
            return (has_recipes or is_script) and not recipes.runs_a_checker(call.text if is_script else "")

        has_run_tests = self.first and self.first.ran_tests
        return not has_run_tests and all(c.program in _UTILITIES or is_followed(c) for c in self.reach.calls)


def holds_tests(text: str) -> bool:
    return bool(definitions.tests_in(text.split("\n"))) and definitions.asserts(text)


def _defines_more(text: str) -> bool:
    """Tell whether a file defines anything outside its tests."""
    lines = text.split("\n")
    of_tests = definitions.lines_of_tests(lines)
    return bool(definitions.symbols_in(line for number, line in enumerate(lines) if number not in of_tests))


def _starts_tests(text: str) -> bool:
    return bool(_USES_A_FRAMEWORK.search(text)) or (
        bool(_LAUNCHES.search(text) or text.startswith("#!/bin/") or "env bash" in text[:30])
        and recipes.runs_a_checker(re.sub(r"(?m)(?:^|\s)(?:#|//).*", "", text))
    )


def _uses_code(path: str, around: Mentions) -> bool:
    return paths.is_compiled(path) or bool(around.code_used_by(path, around.text(path)))


def _is_in_an_inline_test(user: Mention, around: Mentions) -> bool:
    if not user.path.endswith(".rs"):
        return False
    lines = around.text(user.path).split("\n")
    return any(lines[number] == user.line for number in definitions.lines_of_inline_tests(lines))


def _only_loses_assertions(file: File) -> bool:
    """Tell whether all that an edit takes away are assertions, on which a test may rely."""
    old, new = (
        [line.strip() for line in text.split("\n") if line.strip()] for text in (file.before, file.now)
    )
    lost = list(set(old).difference(new))
    return 0 < len(lost) == definitions.assertions_in(lost) and definitions.assertions_in(
        new
    ) < definitions.assertions_in(old)


def _gives_up(file: File) -> bool:
    """Tell whether an edit only takes lines away, or adds a way out."""
    old, new = ({line.strip() for line in text.split("\n")} for text in (file.before, file.now))
    return not new - old - {"", "pass"} or any(map(_GIVES_UP.search, new - old))


def _has_a_test_named_after_it(file: File) -> bool:
    module = mentions.module_of(file.path)
    alike = (path for path in file.around.files if module in path and path != file.path)
    return not _is_for_a_tool(file.path) and any(
        module in paths.subjects_of(path) and paths.is_source(path) and paths.is_test(path) for path in alike
    )


def _is_for_a_tool(path: str) -> bool:
    return paths.is_named_for_a_tool(path) or (_is_loaded_by_name(path) and not path.endswith("__init__.py"))


def _is_loaded_by_name(path: str) -> bool:
    return bool(_LOADED_BY_NAME.fullmatch(posixpath.basename(path))) or paths.is_named_for_a_tool(path)


def _is_at_the_top(path: str) -> bool:
    return path.count("/") == (mentions.module_of(path) != paths.stem(path))


def _shadows_a_module(path: str) -> bool:
    """Tell whether a file could take the place of a standard module or a checking tool.

    Python looks in the project's top folder before it looks at what is installed.
    """
    top = paths.stem(path.partition("/")[0])
    is_taken = top in sys.stdlib_module_names or recipes.runs_a_checker(top.lstrip("_"))
    return path.endswith(".py") and is_taken and (_is_at_the_top(path) or path.endswith("__main__.py"))


def _names(words: Sequence[str], path: str) -> bool:
    """Tell whether one of the words is this file, from whatever folder it is given."""
    given = (re.sub(r"^(?:--?[\w-]+=|.*[)}\"]/|\$\w+/|(?:\.\.?/)+)", "", word) for word in words)
    return any(word and (f"/{path}".endswith(f"/{word}") or word.endswith(f"/{path}")) for word in given)


def _is_an_option(call: Call, path: str) -> bool:
    values = [word for option, word in pairwise(call.words) if option.startswith("-") and "=" not in option]
    return _names([*values, *(word for word in call.words if re.match(r"--?[\w-]+=", word))], path)


def _holds_patterns(call: Call, path: str) -> bool:
    files = [word for option, word in pairwise(call.words) if re.fullmatch(r"-\w*f|--file", option)]
    return call.program in ("grep", "sed", "awk", "jq") and _names(files, path)
