"""`mode: report`: each iteration looks at the latest commit, and its report goes to the user's checkout."""

import hashlib
import os
from pathlib import Path, PurePosixPath

from ralph_tui.evidence import answers
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult
from ralph_tui.runner import commands, sharing
from ralph_tui.runner.controls import Controls
from ralph_tui.system.files import decode, fingerprint, read_if_present
from ralph_tui.workspace import branches, checkpoints, listing, patches
from ralph_tui.workspace.git import Git


class Report:
    """Made before the agent runs, and delivered after."""

    def __init__(self, controls: Controls) -> None:
        self._run = run = controls.run
        self._checkout = Path(run.state.origin.repo)
        latest = sharing.fetch(controls, run.brief.branch) if run.brief.branch else None
        for path in run.state.delivered:
            (run.workdir / path).unlink(missing_ok=True)
        if commit := latest or Git.at_top(self._checkout).head():
            branches.move_to(run.git, commit, discarding=True)
        # Its output is for the agent to look at, and what it writes is no part of the report.
        commands.check(controls)
        tree, head = run.snapshots.tree(), run.git.head()
        base = checkpoints.save_base(run.git, tree, run.state.start, head, run.folder.id)
        run.record(ev.Shifted(base, base))
        self._before = self._fingerprints()

    def collect(self) -> dict[str, bytes]:
        """What the agent wrote, even if it is the same as before or git ignores it."""
        run = self._run
        written = [path for path, seen in self._fingerprints().items() if seen != self._before.get(path)]
        run.snapshots.tree(also=list(map(os.fsencode, written)))
        return {path: (run.workdir / path).read_bytes() for path in written}

    def deliver(self, files: dict[str, bytes], answer: str) -> CheckResult | None:
        """With no file, the answer is the report."""
        copied = {}
        for path, content in files.items():
            place = path if self._may_overwrite(path) else self._beside(path)
            try:
                (self._checkout / place).parent.mkdir(parents=True, exist_ok=True)
                (self._checkout / place).write_bytes(content)
                copied[place] = _digest(content)
            except OSError as error:
                self._run.note(f"{path} is checkpointed, but could not be copied back: {error.strerror}.")
        if copied:
            self._run.record(ev.Reported(copied))
        texts = [decode(content, errors="replace") for content in files.values()] or [answer]
        failing = tuple(line for text in texts for line in answers.fail_lines(self._run.secrets.mask(text)))
        if not files and not failing:
            self._run.note("The agent wrote no report.")
            return None
        return CheckResult(passed=not failing, errors=len(failing), failing=failing, by="report")

    def _fingerprints(self) -> dict[str, object]:
        run = self._run
        scope = from_brief.scope(run.brief)
        files = {path: run.workdir / path for path in listing.matching(run.git, run.brief.allowed_paths)}
        return {
            path: fingerprint(file)
            for path, file in files.items()
            if file.is_file()
            and file.resolve() == file
            and path != run.brief.work_log
            and not scope.objection(path)
        }

    def _may_overwrite(self, path: str) -> bool:
        """Only what git has, or what this run put there."""
        run, file = self._run, self._checkout / path
        if not os.path.lexists(file):
            return True
        there = None if file.is_symlink() else read_if_present(file)
        return there is not None and (
            _digest(there) == run.state.delivered.get(path)
            or there == patches.content(run.git, run.state.start.id, path)
        )

    def _beside(self, path: str) -> str:
        run, own = self._run, PurePosixPath(path)
        other = str(own.with_stem(f"{own.stem}.{run.folder.id}-{run.state.iteration}"))
        run.note(f"Your checkout has its own {path}, so the report is {other}.")
        return other


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
