"""Splitting a run's change in two: the code, and the tests, meaning all that judges the code."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from ralph_tui.evidence import paths, recipes
from ralph_tui.evidence.checks import known_failures
from ralph_tui.evidence.honesty import definitions, reach
from ralph_tui.journal.records import CheckResult, TreeId
from ralph_tui.proof import mentions, shared_files
from ralph_tui.proof.edits import CODE, TESTS, Edit, NewTests, Role, Roles
from ralph_tui.proof.mentions import Mentions
from ralph_tui.proof.roles import File, Judge, holds_tests
from ralph_tui.proof.shared_files import Halves
from ralph_tui.workspace import changes, merge, patches
from ralph_tui.workspace.changes import ABSENT, Change
from ralph_tui.workspace.git import Git

_SELECTING_OPTIONS = (
    "-k",
    "-t",
    "-g",
    "-run",
    "--grep",
    "--filter",
    "--test-name-pattern",
    "--testNamePattern",
)
# A larger change is a mechanical one, or a generated tree. Past this many files, only names count.
_MOST_FILES_READ = 2000


class Split:
    """The change from `start` to `end`, as the given commands see it. `first` is their first result."""

    def __init__(
        self,
        git: Git,
        start: TreeId,
        end: TreeId,
        commands: Sequence[str],
        first: CheckResult | None,
        setup: Sequence[str] = (),
        is_note: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._git, self.start, self.end = git, start, end
        self._judge = Judge(reach.of(git, start, tuple(commands)), first, reach.of(git, start, tuple(setup)))
        self._changes = {c.path: c for c in changes.between(git, start, end) if not is_note(c.path)}
        self._files = self._read_files()
        self._halves: dict[str, Halves] = {}
        self._trees: dict[Roles, TreeId] = {}
        self.edits = [edit for file in self._files for edit in self._edits_of(file)]

    def tree(self, as_at_the_start: Roles) -> TreeId:
        """Return the final tree, with the edits of these roles taken back."""
        if as_at_the_start not in self._trees:
            self._trees[as_at_the_start] = self._build(as_at_the_start)
        return self._trees[as_at_the_start]

    def _build(self, as_at_the_start: Roles) -> TreeId:
        back = [edit for edit in self.edits if edit.role in as_at_the_start]
        if len(back) in (0, len(self.edits)):
            return self.start if back else self.end
        kept = {edit.path for edit in self.edits if edit.role not in as_at_the_start}
        whole = [self._changes[edit.path].raw_path for edit in back if edit.path not in kept]
        halves = {
            self._changes[path].raw_path: os.fsencode(self._halves[path][role in CODE])
            for path, role, _ in back
            if path in kept
        }
        return merge.with_contents(
            self._git, merge.with_files_of(self._git, self.end, self.start, whole), halves
        )

    @cached_property
    def new_tests(self) -> NewTests:
        judging = {edit.path for edit in self.edits if edit.role in (*TESTS, "awaited", "script")}
        names, asserts = set[str](), False
        for file in (file for file in self._files if file.path in judging):
            now = self._halves[file.path].with_new_tests if file.path in self._halves else file.now
            old, new = (definitions.bodies_of_tests(text.split("\n")) for text in (file.before, now))
            changed = {
                name: body for name, body in new.items() if _trimmed(body) != _trimmed(old.get(name, []))
            }
            added = set(now.split("\n")).difference(file.before.split("\n"))
            written = "\n".join([*added, *(line for body in changed.values() for line in body)])
            names |= changed.keys()
            asserts |= definitions.asserts(written, in_shell=file.path in self._judge.reach.shell_scripts)
        return NewTests(frozenset(names), asserts)

    def _read_files(self) -> list[File]:
        smallest_first = sorted(self._changes.values(), key=lambda change: change.added + change.removed)
        wanted = [
            c.raw_path for c in smallest_first[:_MOST_FILES_READ] if not (c.is_binary or c.is_repository)
        ]
        old, new = (patches.contents(self._git, tree, wanted) for tree in (self.start, self.end))
        texts = {
            c.path: [os.fsdecode(side.get(c.raw_path, b"")) for side in (old, new)] for c in smallest_first
        }
        names: dict[bool, set[str]] = {False: set(), True: set()}
        for path, change in self._changes.items():
            is_new = change.before == ABSENT
            names[is_new] |= set() if paths.is_test(path) else mentions.names_for(path, texts[path][is_new])
        around = Mentions(self._git, self.start, names[False]), Mentions(self._git, self.end, names[True])
        self._at_the_start = around[0]
        return [
            File(
                path, texts[path][0], texts[path][1], change.before == ABSENT, around[change.before == ABSENT]
            )
            for path, change in self._changes.items()
        ]

    def _edits_of(self, file: File) -> Iterator[Edit]:
        role, halves = self._role_of(file, self._changes[file.path])
        if file.is_new and role not in CODE and self._is_awaited(file):
            role, halves = "awaited", None
        elif role == "test":
            role = self._kind_of_test(file)
        code: Role = "dependency" if paths.is_manifest(file.path) else "code"
        if halves is None or halves.with_new_code == file.before:
            yield Edit(file.path, role, file.is_new)
        elif halves.with_new_code == file.now:
            yield Edit(file.path, code, file.is_new)
        else:
            self._halves[file.path] = halves
            yield from (Edit(file.path, each, file.is_new) for each in (code, role))

    def _role_of(self, file: File, change: Change) -> tuple[Role, Halves | None]:
        """Return the file's role. With halves, it is the role of the half that is not code."""
        path, judge = file.path, self._judge
        if change.after.endswith(":120000") and _leads_out_of_the_tree(path, file.now):
            return "unclear", None
        if paths.is_test(path) and not (paths.is_manifest(path) and path in judge.reach.recipes):
            return "test", None
        if change.is_repository:
            return "code", None
        if paths.is_manifest(path):
            halves = shared_files.of_manifest(path, file.before, file.now)
            return self._role_of_recipes(file), None if ABSENT in (change.before, change.after) else halves
        if paths.is_dependency(path):
            return "dependency", None
        if shared_files.is_build_file(path) or path in judge.reach.recipes:
            return self._role_of_recipes(file), self._of_build_file(file)
        is_source = paths.is_source(path) or file.text.startswith("#!") or path in judge.reach.programs
        role = judge.role_of_source(file) if is_source else judge.role_of_data(file)
        if role not in CODE:
            return role, self._of_build_file(file) if path in judge.reach.shell_scripts else None
        has_tests = judge.has_failing_test_in(path) or holds_tests(file.before) or holds_tests(file.now)
        find = definitions.lines_of_tests if has_tests else definitions.lines_of_inline_tests
        if change.after == ABSENT or not any(find(text.split("\n")) for text in (file.before, file.now)):
            return role, None
        return "test", shared_files.by_lines(file.before, file.now, find)

    def _role_of_recipes(self, file: File) -> Role:
        """Return the role of what is not code in a manifest or a build file."""
        is_package = file.path.endswith("package.json")
        old, new = map(recipes.npm_scripts if is_package else recipes.rules, (file.before, file.now))
        for name, text in self._judge.reach.recipes.get(file.path, {}).items():
            if new.get(name) != text and not recipes.only_builds(name, text):
                return "script"
        asked = {
            word
            for call in self._judge.reach.calls
            if reach.is_task_runner(call.program)
            for word in call.words
        }
        if asked.intersection(new).difference(old) or (
            file.is_new and not self._judge.reach.recipes and asked
        ):
            return "awaited"
        return "setting" if _changes_a_tools_section(file) else "unclear"

    def _of_build_file(self, file: File) -> Halves | None:
        removed = {posixpath.basename(c.path) for c in self._changes.values() if c.after == ABSENT}
        if not (file.before and file.now):
            return None
        return shared_files.of_build_file(file.before, file.now, lambda w: posixpath.basename(w) in removed)

    def _kind_of_test(self, file: File) -> Role:
        first, tests = self._judge.first, definitions.tests_in(file.before.split("\n"))
        failing = first.failing if first else ()
        has_failed = any(definitions.is_among(name, failing) for name in tests)
        if not has_failed and self._selects_one_of(
            set(definitions.tests_in(file.now.split("\n"))) - set(tests)
        ):
            return "awaited"
        if not first or first.passed:
            return "test"
        if file.is_new:
            # A check that names no failure may well be one that asks for more tests.
            return "test" if failing else "unclear"
        has_failed |= definitions.is_among(paths.stem(file.path), failing)
        return "bystander" if tests and known_failures.can_tell_apart(first) and not has_failed else "test"

    def _is_awaited(self, file: File) -> bool:
        """Tell whether the check names this new file or its new folder, or had no tests at all to run."""
        old_files, first = self._at_the_start.files, self._judge.first
        parts = file.path.split("/")
        places = {"/".join(parts[:length]) for length in range(1, len(parts) + 1)}
        new = {place for place in places if not any(f"{old}/".startswith(f"{place}/") for old in old_files)}
        words = {
            word.partition("::")[0].strip("./") for call in self._judge.reach.calls for word in call.words[1:]
        }
        module = file.path.removesuffix(".py").replace("/", ".")
        if not _is_a_tools_name(module) and (
            new & words or any(f"{w}.".startswith(f"{module}.") for w in words)
        ):
            return True
        is_red_for_nothing = first is not None and not (first.passed or first.failing or first.tests)
        is_for_tests = paths.is_test(file.path) or paths.is_named_for_a_tool(file.path)
        has_had_tests = any(map(paths.is_test, old_files)) or self._judge.reach.programs
        looks_for_tests = not any("doctest" in call.text for call in self._judge.reach.calls)
        return (
            is_red_for_nothing
            and is_for_tests
            and looks_for_tests
            and not has_had_tests
            and self._adds_a_test
        )

    @cached_property
    def _adds_a_test(self) -> bool:
        return any(file.is_new and definitions.tests_in(file.now.split("\n")) for file in self._files)

    def _selects_one_of(self, tests: set[str]) -> bool:
        """Tell whether a command picks one of these tests by its name, or by a part of it."""
        pairs = [pair for call in self._judge.reach.calls for pair in pairwise(call.words)]
        parts = [word for option, word in pairs if option in _SELECTING_OPTIONS]
        whole = {re.split(r"::|\.", word)[-1] for _, word in pairs if "::" in word or "." in word}
        return bool(whole & tests) or any(part.strip("^$") in test for part in parts for test in tests)


def _is_a_tools_name(module: str) -> bool:
    return recipes.runs_a_checker(module.partition(".")[0])


def _changes_a_tools_section(file: File) -> bool:
    def sections(text: str) -> set[str]:
        parts = (part.strip() for part in re.split(r"(?m)^(?=\[)", text))
        return {part for part in parts if recipes.runs_a_checker(re.sub(r"\W", " ", part.partition("\n")[0]))}

    return sections(file.before) != sections(file.now)


def _leads_out_of_the_tree(path: str, goal: str) -> bool:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), goal)).startswith(("/", "../"))


def _trimmed(lines: list[str]) -> str:
    return "\n".join(lines).strip()
