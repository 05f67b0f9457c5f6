"""Any sequence of edits, checkpoints, restores and undos gives back exactly the files that were there."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.world import THOROUGHNESS, git, make_repo, write

from ralph_tui.brief.source import BriefSource
from ralph_tui.engine import iterations, rollback
from ralph_tui.engine.held import holding
from ralph_tui.fleet.control import restore
from ralph_tui.journal import events as ev
from ralph_tui.journal import store
from ralph_tui.journal.folder import RunFolder
from ralph_tui.journal.records import Limits
from ralph_tui.workspace import worktrees

pytestmark = pytest.mark.slow

NAMES = st.sampled_from(
    ["a", "a/b", "a/b/c", "d/e", "-f", "潮 汐", 'new\n"line', ":(glob)*", os.fsdecode(b"\xff")]
)
CONTENTS = st.sampled_from([b"", b"1\n", b"2\n", b"1\r\n", b"x\r\ny\n", b"\0\xff"])
KINDS = ["delete", "file", "file", "executable", "link", "rename", "repository", "commit", "unignore"]
EDIT = st.tuples(st.sampled_from(KINDS), NAMES, CONTENTS, NAMES)
STEPS = st.lists(
    EDIT | EDIT | st.sampled_from(["checkpoint", "undo"]) | st.integers(0, 5), min_size=4, max_size=12
)
# What is not a checkpoint's to keep, nor a restore's to touch.
UNTOUCHED = {".env": "secret", "cache/x": "ignored", "module/file": "edited", "nested/file": "theirs"}


def clear(top, name):
    for step in (*reversed(Path(name).parents[:-1]), name):
        if (top / step).is_symlink() or (top / step).is_file():
            (top / step).unlink()
    shutil.rmtree(top / name, ignore_errors=True)
    (top / name).parent.mkdir(parents=True, exist_ok=True)
    return top / name


def edit(top, kind, name, content, other):
    if kind == "unignore":
        (top / ".gitignore").write_text("")
    elif kind == "commit":
        git(top, "commit", "-qam", "Step", "--allow-empty")
    elif kind == "repository":
        (make_repo(clear(top, "made"), {}) / "file").write_bytes(content)
    elif kind == "rename" and os.path.lexists(top / name):
        aside = (top / name).rename(top.parent / "aside")
        aside.rename(clear(top, other))
    elif kind == "link":
        clear(top, name).symlink_to("d")
    elif kind in ("file", "executable"):
        clear(top, name).write_bytes(content)
        (top / name).chmod(0o755 if kind == "executable" else 0o644)
    else:
        clear(top, name)


def files(top):
    paths = [path for path in top.rglob("*") if ".git" not in path.parts]
    plain = {path: (path.read_bytes(), path.stat().st_mode & 0o100) for path in paths if path.is_file()}
    return plain | {path: path.readlink() for path in paths if path.is_symlink()}


def make_run(top, in_place, attributes):
    repo = make_repo(top / "repo", {"a": "1\n", ".gitignore": ".env\ncache/\n", ".gitattributes": attributes})
    make_repo(repo / "module", {"file": "committed"})
    git(repo, "add", "module")
    git(repo, "commit", "-qm", "Add a submodule")
    (repo / "a").write_bytes(b"1\r\n")
    workdir, branch = (repo, "main") if in_place else (top / "work", "autobot/run")
    if not in_place:
        worktrees.create(repo, workdir, branch, [])
    make_repo(workdir / "nested", {})
    write(workdir, UNTOUCHED)
    folder = RunFolder(top / "run")
    folder.path.mkdir()
    BriefSource("job.md", "Go.").save(folder.brief)
    store.create(folder, ev.Created(1, "run", "run", str(repo), str(workdir), branch, in_place, Limits()))
    return folder, repo


@settings(max_examples=8 * THOROUGHNESS)
@given(st.booleans(), st.sampled_from(["", "* text=auto\n", "* text=auto eol=crlf\n"]), STEPS)
def test_any_sequence_gives_back_exactly_what_was_there(in_place, attributes, steps):
    with tempfile.TemporaryDirectory() as top:
        folder, repo = make_run(Path(top), in_place, attributes)
        checkout = files(repo), git(repo, "rev-parse", "HEAD"), (repo / ".git/index").read_bytes()
        with holding(folder) as run:
            run.files.snapshots.protect_ignored()
            saved, before_restore = [], None
            for step in ("start", *steps, 0, "undo"):
                now = files(run.files.folder)
                if step in ("start", "checkpoint"):
                    measured = run.files.measure()
                    if step == "start":
                        iterations.record_start(run, measured, lambda _: iterations.Checked(None))
                    else:
                        run.files.checkpoint("timed", measured)
                    saved.append((run.state.checkpoints.taken[-1].id, now))
                elif isinstance(step, tuple):
                    edit(run.files.folder, *step)
                elif step != "undo" or before_restore:
                    where, wanted = ("undo", before_restore) if step == "undo" else saved[step % len(saved)]
                    rollback.put_back(run, restore.locate(run.state, where))
                    assert files(run.files.folder) == wanted
                    before_restore = now
        assert (
            in_place
            or (files(repo), git(repo, "rev-parse", "HEAD"), (repo / ".git/index").read_bytes()) == checkout
        )
