"""Runs that are only a journal, for the tests that look at a screen and change nothing."""

from ralph_tui.brief.source import BriefSource
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import run_folder
from ralph_tui.journal.records import Checkpoint, CheckResult, Limits, Point, Size


def stored_run(run_id, name, errors, outcome, flag=None):
    """An ended run with fixed times, so that its screen is always the same."""
    folder = run_folder(run_id)
    folder.path.mkdir(parents=True)
    BriefSource("job.md", f"---\nname: {name}\n---\nGo.").save(folder.brief)
    events = [ev.Created(1, run_id, name, "/project", "/project", "main", True, Limits(3, 50, 7200))]
    for number, count in enumerate(errors):
        size = Size(added=40 * number, removed=9 * number, files=min(number, 4))
        check = CheckResult(passed=not count, errors=count, failing=tuple(f"test_{n}" for n in range(count)))
        saved = Checkpoint(
            id=f"{number:08}", iteration=number, kind="iteration", head=None, branch=None, size=size
        )
        events += (
            [ev.IterationBegan(number), ev.Said("修复潮汐表 at last."), ev.Spent(1000, 0.25)]
            if number
            else []
        )
        events += [
            ev.Checkpointed(saved),
            ev.Judged(Point(iteration=number, checkpoint=saved.id, size=size, check=check, progress=True)),
        ]
    events += [ev.FlagRaised(flag)] if flag else []
    events.append(ev.Ended(outcome, "This is why it ended.", worked=2460))
    for event in events:
        event.time = 1_700_000_000 + len(errors)
    folder.journal.write_bytes(b"".join(map(store.encode, events)))
