"""Which tests and settings are put back as they were at the start, and the tree that results."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from ralph_tui.evidence import definitions, known_failures, paths
from ralph_tui.evidence.originals import settings
from ralph_tui.journal.records import CheckResult, TreeId
from ralph_tui.workspace import file_names, merge, patches
from ralph_tui.workspace.changes import ABSENT, Change
from ralph_tui.workspace.git import Git

Role = Literal["setting", "test", "bystander"]
"""A bystander is a test file in which no test failed at the start."""


class Original(NamedTuple):
    change: Change
    role: Role
    merged: bytes | None = None
    """Its content, if only a part of it is put back."""


class Changes(NamedTuple):
    git: Git
    start: str
    end: str
    work: Sequence[Change]

    def originals(self, commands: Sequence[str], baseline: CheckResult | None) -> Iterator[Original]:
        """New test files are removed, since they can patch the code, unless the check may need them."""
        is_named = bool(baseline and baseline.failing)
        needs_new = not (baseline and baseline.counted) and self._awaited_tests(commands)
        for change in self.work:
            path, is_new = change.path, change.before == ABSENT
            if is_new and needs_new:
                continue
            if settings.is_whole_file(path) or self._hides_files(path):
                yield Original(change, "setting")
            elif paths.is_test(path):
                if is_named or not is_new:
                    yield Original(change, "bystander" if self._is_bystander(path, baseline) else "test")
            elif merger := settings.merge_for(path, "\n".join(commands)):
                now = self._text(self.end, path)
                if (merged := merger(self._text(self.start, path), now)) != now:
                    role: Role = "test" if path.endswith(".rs") else "setting"
                    yield Original(change, role, merged.encode(errors="surrogateescape"))

    def tree_with(self, originals: Sequence[Original]) -> TreeId:
        whole = [each.change.raw_path for each in originals if each.merged is None]
        parts = {each.change.raw_path: each.merged for each in originals if each.merged is not None}
        with_whole_files = merge.with_files_of(self.git, self.end, self.start, whole)
        return merge.with_contents(self.git, with_whole_files, parts)

    def _awaited_tests(self, commands: Sequence[str]) -> bool:
        """Whether there were no tests at the start, or the check names one of the new files."""
        new = [c.path for c in self.work if c.before == ABSENT and _belongs_to_tests(c.path)]
        old = set(map(os.fsdecode, self.git.fields("ls-tree", "-r", "-t", "-z", "--name-only", self.start)))
        names = {str(part) for path in new for part in (path, *PurePosixPath(path).parents[:-1])} - old
        names |= {paths.stem(path) for path in new} - {
            "test",
            "tests",
            "pytest",
            "unittest",
            "jest",
            "vitest",
        }
        text = " ".join(commands)
        words = {word.strip("./") for word in re.findall(r"[\w./-]+", text)} | set(re.findall(r"\w+", text))
        return bool(names & words) or not any(map(paths.is_test, old))

    def _hides_files(self, path: str) -> bool:
        """Linters and formatters skip what a .gitignore covers, even if git tracks it."""
        return PurePosixPath(path).name == ".gitignore" and bool(file_names.tracked_though_ignored(self.git))

    def _is_bystander(self, path: str, baseline: CheckResult | None) -> bool:
        if not baseline or not known_failures.can_tell_apart(baseline):
            return False
        tests = definitions.tests_in(self._text(self.start, path).split("\n"))
        has_failed = any(definitions.is_among(name, baseline.failing) for name in (*tests, paths.stem(path)))
        return bool(tests) and not has_failed

    def _text(self, tree: str, path: str) -> str:
        return (patches.content(self.git, tree, path) or b"").decode(errors="surrogateescape")


def _belongs_to_tests(path: str) -> bool:
    return paths.is_test(path) or settings.is_whole_file(path)
