"""What is put to the test: the tree that a run would land, and the commands that can judge a tree."""

import os

from ralph_tui.engine.held import Run
from ralph_tui.evidence import work
from ralph_tui.evidence.checks.calls import Call
from ralph_tui.evidence.honesty import reach
from ralph_tui.journal.records import CommitId, TreeId
from ralph_tui.workspace import changes, merge

_CLIENTS = ("gh", "glab", "tea", "az", "circleci", "bk", "curl", "wget", "ssh")
_ASKS_A_REMOTE = ("ls-remote", "fetch", "--git-dir")


def tree_of(run: Run, checkpoint: str) -> TreeId:
    """Return a checkpoint's files as they would land, without what the setup and the check have written."""
    git, brief, base = run.files.objects, run.brief, run.state.checkpoints.base.id
    own = work.own_changes(git, checkpoint, run.state, brief, with_counts=False)
    if any(change.path == brief.work_log for change in own) and not _sees_the_log(run):
        own = [change for change in own if change.path != brief.work_log]
    tree = merge.with_files_of(git, base, checkpoint, [change.raw_path for change in own])
    return without_the_setups_files(run, tree)


def without_the_setups_files(run: Run, tree: str) -> TreeId:
    """Undo what the setup wrote before the first checkpoint, unless that has changed since."""
    git, saved = run.files.objects, run.state.checkpoints
    first = saved.by_id[saved.first]
    if not (run.files.are_ours and first.head):
        return git.tree_of(tree)
    written = {change.raw_path for change in changes.between(git, first.head, first.id, with_counts=False)}
    given = run.brief.assignment.tests if run.brief.assignment else ()
    written -= set(map(os.fsencode, [*run.brief.own_files, *given]))
    if written:
        written -= {change.raw_path for change in changes.between(git, first.id, tree, with_counts=False)}
    return merge.with_files_of(git, tree, first.head, sorted(written))


def head_of(run: Run, checkpoint: str) -> CommitId | None:
    return run.state.checkpoints.by_id[checkpoint].head


def local_commands(run: Run) -> tuple[str, ...]:
    """Return the check's commands, without those that ask a service about the pushed commit.

    Such a command says the same for every tree, so no experiment can use it.
    """
    if not run.brief.push:
        return run.brief.check
    return tuple(command for command in run.brief.check if not any(map(_is_remote, _calls(run, command))))


def _is_remote(call: Call) -> bool:
    if call.program == "git":
        return any(word.startswith(_ASKS_A_REMOTE) for word in call.words)
    is_on_this_machine = any(name in call.text for name in ("localhost", "127.0.0.1", "RALPH_PORT"))
    return "RALPH_BRANCH" in call.text or (call.program in _CLIENTS and not is_on_this_machine)


def _sees_the_log(run: Run) -> bool:
    """Tell whether a command names the work log, or asks git, which would miss it."""
    calls = _calls(run, *run.brief.check, *run.brief.final_check)
    return any(call.program == "git" or run.brief.work_log in call.text for call in calls)


def _calls(run: Run, *commands: str) -> list[Call]:
    return reach.of(run.files.objects, run.state.phase_base, commands).calls
