"""`mode: report`: each iteration looks at the latest commit, and its report goes to the user's checkout."""

import os
from pathlib import PurePosixPath

from msgspec.structs import replace

from ralph_tui.display.phrases import check_sentence
from ralph_tui.engine.ending import Ending
from ralph_tui.engine.iterations import Checked, TurnResult
from ralph_tui.evidence import answers
from ralph_tui.guard import from_brief
from ralph_tui.journal import events as ev
from ralph_tui.journal.records import CheckResult, CommitId, Point
from ralph_tui.runner import decide, responses, shared_branch
from ralph_tui.runner.agent import prompt
from ralph_tui.runner.controls import Controls
from ralph_tui.runner.modes.mode import Mode
from ralph_tui.system.digest import digest
from ralph_tui.system.files import decode, fingerprint, read_if_present
from ralph_tui.workspace import branches, checkpoints, file_names, patches
from ralph_tui.workspace.git import Git


class Report(Mode):
    def __init__(self, controls: Controls) -> None:
        super().__init__(controls)
        self._before: dict[str, object] = {}
        self._written: dict[str, bytes] = {}
        self._answer = ""

    def prepare(self) -> bool:
        run, git = self.run, self.run.files.git
        latest = shared_branch.fetch(self.controls, run.brief.branch) if run.brief.branch else None
        for path in run.state.landing.reports:
            (run.files.folder / path).unlink(missing_ok=True)
        if commit := latest or Git.at_top(run.files.repo).head():
            branches.move_to(git, commit, discarding=True)
        # The check's output is for the agent to look at, and what it writes is no part of the report.
        self._run_check(run.state.checkpoints.base.id)
        tree, old = run.files.snapshot(), run.state.checkpoints.base
        base = checkpoints.save_base(git, tree, old, [git.head()], run.folder.id)
        run.log.record(ev.BaseMoved(base, base))
        self._before = self._fingerprints()
        return True

    def instructions(self) -> prompt.Instructions:
        return prompt.for_report(self.run.brief, self._last_check())

    def after_turn(self, result: TurnResult) -> None:
        """Collect what the agent wrote, even if it is the same as before or git ignores it."""
        written = [path for path, seen in self._fingerprints().items() if seen != self._before.get(path)]
        self.run.files.snapshot(also=list(map(os.fsencode, written)))
        self._written = {path: (self.run.files.folder / path).read_bytes() for path in written}
        self._answer = result.reply.answer

    def check(self, checkpoint: CommitId) -> Checked:
        """Run the check only at the start, to notice one that cannot run. It judges nothing in this mode."""
        return Checked(None) if self.run.state.current else super().check(checkpoint)._replace(result=None)

    def review(self, point: Point) -> Point:
        """Copy the report to the checkout, and count its FAIL lines as errors.

        If the agent wrote no file, its answer is the report.
        """
        self._copy_to_checkout()
        log, texts = self.run.log, [decode(content, errors="replace") for content in self._written.values()]
        masked = map(log.secrets.mask, texts or [self._answer])
        failing = [line for text in masked for line in answers.fail_lines(text)]
        if not texts and not failing:
            log.note("The agent wrote no report.")
            return point
        result = CheckResult(passed=not failing, errors=len(failing), failing=tuple(failing), by="report")
        return replace(point, check=result)

    def conclude(self, result: TurnResult) -> Ending | None:
        report = self.run.state.stage.current.check
        if self.run.brief.every or responses.needs_user_first(self.run.log):
            return None
        if report is None:
            return decide.finished(self.run.state, self.run.brief, can_go_on=False)
        return Ending("claimed", f"{check_sentence(report)}.")

    def _copy_to_checkout(self) -> None:
        copied = {}
        for path, content in self._written.items():
            name = path if self._may_overwrite(path) else self._beside(path)
            try:
                (self.run.files.repo / name).parent.mkdir(parents=True, exist_ok=True)
                (self.run.files.repo / name).write_bytes(content)
                copied[name] = digest(content)
            except OSError as error:
                self.run.log.note(f"{path} is checkpointed, but could not be copied back: {error.strerror}.")
        if copied:
            self.run.log.record(ev.Reported(copied))

    def _fingerprints(self) -> dict[str, object]:
        run = self.run
        scope = from_brief.scope(run.brief)
        paths = file_names.matching(run.files.git, run.brief.allowed_paths)
        files = {p: run.files.folder / p for p in paths if p != run.brief.work_log and not scope.objection(p)}
        return {
            p: fingerprint(file) for p, file in files.items() if file.is_file() and file.resolve() == file
        }

    def _may_overwrite(self, path: str) -> bool:
        """Tell whether the checkout's file may be replaced: it is missing, in git, or this run's report."""
        run, file = self.run, self.run.files.repo / path
        if not os.path.lexists(file):
            return True
        there = None if file.is_symlink() else read_if_present(file)
        return there is not None and (
            digest(there) == run.state.landing.reports.get(path)
            or there == patches.content(run.files.git, run.state.checkpoints.base.id, path)
        )

    def _beside(self, path: str) -> str:
        run, own = self.run, PurePosixPath(path)
        other = str(own.with_stem(f"{own.stem}.{run.folder.id}-{run.state.iteration}"))
        run.log.note(f"Your checkout has its own {path}, so the report is {other}.")
        return other
