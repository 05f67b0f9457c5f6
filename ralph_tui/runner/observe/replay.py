"""Judging a git history as a run, one commit per iteration. The repository is only read."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.engine import iterations
from ralph_tui.engine.child import Supervisor
from ralph_tui.engine.held import Run, holding
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder, run_folder
from ralph_tui.journal.records import CommitId, Limits
from ralph_tui.proof.checkout import CleanCheckout, Recipe
from ralph_tui.runner.observe import loop_files
from ralph_tui.runner.observe.observer import Checker
from ralph_tui.system import folders
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import count, listing, one_line, slug
from ralph_tui.workspace import history, patches, worktrees
from ralph_tui.workspace.git import Git
from ralph_tui.workspace.history import Commit

Progress = Callable[[int, int], object]
_KEYS = list(keys_with(Trait.REPLAY))


def replay(where: Path, revisions: str, settings: dict[str, Raw], on_commit: Progress) -> RunFolder:
    """Judge a range of commits, and return the folder of the result.

    It is kept as a read-only run, in place of an earlier replay of the same range.
    """
    repo = worktrees.top_of(where)
    git = Git.at_top(repo)
    start, commits = history.first_parents(git, revisions)
    task = f"The history of {repo}, {revisions}.\n"
    source = BriefSource("replay.md", task, {"name": repo.name} | settings)
    source.resolve()
    if unused := [key for key in settings if key not in _KEYS]:
        raise InputError(f"{listing(unused)} has no meaning for a replay. It takes {listing(_KEYS, 20)}.")
    source = replace(source, defaults=_files_by_name(git, start, commits))
    suffix = digest(f"{repo}\0{revisions}".encode(), 4)
    kept = run_folder(f"replay-{slug(repo.name)}-{suffix}")
    # The run is built elsewhere: among the runs, an unfinished one would be taken for a loop that died.
    with tempfile.TemporaryDirectory(dir=folders.make_work_folder(), prefix="replay-") as scratch:
        folder = RunFolder(Path(scratch) / kept.id)
        folder.path.mkdir()
        source.save(folder.brief)
        name, paths = source.resolve().name, (str(repo), str(repo), git.branch(), True)
        store.create(folder, ev.Created(ev.FORMAT_VERSION, kept.id, name, *paths, Limits(), replay=True))
        with holding(folder) as run, Supervisor(folder.path) as supervisor:
            with CleanCheckout(supervisor, lambda: Recipe.of(run)) as checkout:
                checker = Checker(run, checkout)
                _judge(
                    run, [Commit(CommitId(start), commits[0].time, ""), *commits], checker.check, on_commit
                )
            if run.brief.check and not checker.could_run:
                raise InputError("The check could not run on any commit. Fix it, or add --set setup=COMMAND.")
        shutil.rmtree(kept.path, ignore_errors=True)
        kept.path.parent.mkdir(exist_ok=True)
        shutil.move(folder.path, kept.path)
    return kept


def _files_by_name(git: Git, start: str, commits: list[Commit]) -> dict[str, Raw]:
    """Return the task list and the work log that the history changes most often."""
    often = history.most_changed(git, start, commits[-1].id)

    def versions(path: str) -> Iterator[bytes | None]:
        a_few = often[path][:: max(len(often[path]) // 5, 1)]
        return (patches.content(git, commit, path) for commit in a_few)

    return dict(loop_files.by_name(list(often), versions))


def _judge(run: Run, commits: list[Commit], check: iterations.Check, on_commit: Progress) -> None:
    """Record the first commit as the start and each later one as an iteration, then end the run."""
    for number, commit in enumerate(commits):
        on_commit(number, len(commits) - 1)
        run.log.as_of, tree = commit.time, run.files.git.tree_of(commit.id)
        if number == 0:
            iterations.record_start(run, run.files.measure(tree), check, head=commit.id)
            continue
        run.log.record(ev.IterationBegan(number))
        run.log.record(ev.Said(one_line(commit.subject)))
        files = run.files.measure(tree)
        iterations.record_iteration(run, files, iterations.TurnResult(), check, head=commit.id)
    warnings = count(sum(flag.severity != "note" for flag in run.state.flags.raised), "warning")
    run.log.record(ev.Ended("replayed", f"{count(len(commits) - 1, 'commit')} judged, with {warnings}."))
