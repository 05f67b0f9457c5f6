"""Resuming a run as its user does: an ended one first gets what reviewers have pushed to its pull request."""

from ralph_tui.display import abilities
from ralph_tui.fleet.control.resume import Resume, Resumed, require_within_limits
from ralph_tui.journal import store
from ralph_tui.workspace.git import Git, GitError


class SendBack(Resume):
    def perform(self) -> Resumed:
        run = self.require()
        can_take_in = not run.is_live and run.kind.has_worktree and not abilities.obstacle(run, "land")
        if not (can_take_in and store.read_state(self.folder).landing.published):
            return super().perform()
        require_within_limits(self.folder, self.settings)
        try:
            news = self._take_in_reviews()
        except GitError as error:
            news = f"Its pull request could not be fetched, so it may lack a reviewer's commits. {error}"
        return super().perform()._replace(news=news)

    def _take_in_reviews(self) -> str:
        """Return what was brought in, in words, or "" if nothing was."""
        from ralph_tui.fleet.landing import catching_up, ended, reviewers  # Most runs have no pull request.

        with ended.holding_work(self) as run:
            if not (branch := reviewers.catch_up(run, Git.at_top(run.files.repo))):
                return ""
            news, conflicts = (
                f"What reviewers have pushed to {branch} is merged in.",
                catching_up.conflicts(run),
            )
            run.log.tell(catching_up.job(branch, conflicts) if conflicts else news)
        return news
