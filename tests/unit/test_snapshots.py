"""A restore gives back exactly the files that were there."""

import pytest
from support.world import git, make_repo, write

from ralph_tui.journal.records import Checkpoint
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import checkpoints, commits, restore
from ralph_tui.workspace.git import Git, GitError
from ralph_tui.workspace.snapshots import Snapshots


class Bench:
    def __init__(self, folder, files):
        self.repo = make_repo(folder / "repo", files)
        self.snapshots = Snapshots(Git.at_top(self.repo), folder / "store")

    def save(self, kind="iteration", tree=None):
        head, branch = self.snapshots.git.position()
        draft = Checkpoint(id="", iteration=0, kind=kind, head=head, branch=branch)
        return checkpoints.save(self.snapshots, tree or self.snapshots.tree(), draft, "r")

    def restore(self, target):
        tree = restore.tree_before(self.snapshots, target)
        wanted = restore.changes_for(self.snapshots, tree, target, [])
        saved = self.save("before-restore", tree)
        restore.put_files_back(self.snapshots, target, wanted)
        return saved

    def files(self):
        paths = [path for path in self.repo.rglob("*") if ".git" not in path.parts]
        links = {path: path.readlink() for path in paths if path.is_symlink()}
        return {
            path: (path.read_bytes(), path.stat().st_mode & 0o100) for path in paths if path.is_file()
        } | links


@pytest.mark.parametrize("option", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_the_index_hides_is_saved(scratch, option):
    bench = Bench(scratch, {"a": "old"})
    git(bench.repo, "update-index", option, "a")
    write(bench.repo, {"a": "new"})
    assert git(bench.repo, "show", f"{bench.save().id}:a") == "new"


def test_the_users_nested_repositories_neither_break_a_checkpoint_nor_are_touched(scratch):
    bench = Bench(scratch, {"a": "old"})
    write(make_repo(bench.repo / "empty", {}), {"draft": "x"})
    make_repo(bench.repo / "full", {"file": "y"})
    bench.snapshots.protect_ignored()
    start = bench.save()
    write(bench.repo, {"a": "new"})
    assert git(bench.repo, "show", f"{bench.restore(start).id}:a") == "new"
    assert sorted(path.name for path in bench.files()) == ["a", "draft", "file"]


def test_a_submodule_that_is_added_later_is_saved(scratch):
    bench, library = Bench(scratch, {"a": "old"}), make_repo(scratch / "library", {"code": "x"})
    bench.save()
    git(bench.repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    assert git(bench.repo, "rev-parse", f"{bench.save().id}:lib") == git(library, "rev-parse", "HEAD")


def test_a_tracked_file_that_is_also_ignored_is_saved_again_after_a_restore(scratch):
    bench = Bench(scratch, {"a": "old"})
    write(bench.repo, {".gitignore": "a\n"})
    start = bench.save()
    (bench.repo / "a").unlink()
    bench.restore(start)
    assert git(bench.repo, "show", f"{bench.save().id}:a") == "old"


def test_a_file_that_is_ignored_and_taken_out_of_git_is_no_longer_saved(scratch):
    bench = Bench(scratch, {"a": "old"})
    bench.save()
    write(bench.repo, {".gitignore": "a\n"})
    git(bench.repo, "rm", "--cached", "a")
    assert git(bench.repo, "ls-tree", "--name-only", bench.save().id) == ".gitignore"


def test_a_torn_private_index_and_its_lock_are_got_over(scratch):
    bench = Bench(scratch, {"a": "old"})
    bench.save()
    write(scratch / "store", {"index": "", "index.lock": ""})
    write(bench.repo, {"a": "new"})
    assert git(bench.repo, "show", f"{bench.save().id}:a") == "new"


def test_an_ignored_file_that_a_restore_overwrites_is_saved_first(scratch):
    bench = Bench(scratch, {"config": "shared"})
    start = bench.save()
    (bench.repo / "config").unlink()
    bench.save()
    write(bench.repo, {".gitignore": "config\n", "config": "mine"})
    bench.restore(bench.restore(start))
    assert (bench.repo / "config").read_text() == "mine"


def test_an_ignored_file_in_the_way_stops_the_restore(scratch):
    bench = Bench(scratch, {"out": "a file", ".gitignore": "*.key\n"})
    start = bench.save()
    (bench.repo / "out").unlink()
    write(bench.repo, {"out/private.key": "mine"})
    with pytest.raises(CockpitError, match="is in the way"):
        bench.restore(start)
    assert (bench.repo / "out/private.key").read_text() == "mine"


def test_a_file_past_the_limit_is_left_out_and_no_restore_loses_it(scratch):
    bench = Bench(scratch, {"data": "small"})
    bench.snapshots = Snapshots(bench.snapshots.git, scratch / "store", largest=10)
    start = bench.save()
    write(bench.repo, {"data": "changed"})
    bench.save()
    write(bench.repo, {"data": "far too large", "new": "far too large"})
    assert git(bench.repo, "show", f"{bench.save().id}:data") == "changed"
    bench.restore(bench.restore(start))
    assert [(bench.repo / name).read_text() for name in ("data", "new")] == ["far too large"] * 2


@pytest.mark.parametrize(
    "command", ["status", "checkout --detach", "checkout -b é/x", "checkout --orphan new"]
)
def test_no_is_an_answer_and_a_failure_of_git_is_none(scratch, command):
    git(repo := make_repo(scratch / "repo", {"a": "old"}), *command.split())
    asked = Git.at_top(repo)
    assert (asked.head(), asked.branch()) == asked.position()
    assert asked.commit_of("nothing") is None and not asked.is_ancestor("1" * 40)
    (repo / ".git/config").write_text("[torn")
    with pytest.raises(GitError, match="bad config"):
        asked.commit_of("nothing")


def test_a_file_that_differs_only_in_its_line_ends_is_not_committed(scratch):
    repo = make_repo(scratch / "repo", {"a": "one\n", ".gitattributes": "* text=auto\n"})
    (repo / "a").write_bytes(b"one\r\n")
    head = git(repo, "rev-parse", "HEAD")
    assert git(repo, "status", "--porcelain").strip() == "M a"
    commits.commit_leftovers(Git.at_top(repo), {"a"}, set, lambda _: "Change a")
    assert git(repo, "rev-parse", "HEAD") == head
