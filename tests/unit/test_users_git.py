"""Merging, committing and pushing as the user's own git would."""

import shutil
import subprocess

import pytest
from support.world import git, make_repo, require, write

from ralph_tui.evidence.honesty import leaks
from ralph_tui.guard.secrets import Secrets
from ralph_tui.system.errors import CockpitError
from ralph_tui.workspace import branches, hooks, merge
from ralph_tui.workspace.branches import Branch
from ralph_tui.workspace.git import Git, GitError

LINES = "1\n2\n3\n4\n5\n"
HAS_HOOKS_IN_THE_CONFIG = tuple(map(int, git(".", "version").split()[2].split(".")[:2])) >= (2, 54)


@pytest.fixture
def repo(scratch):
    made = make_repo(scratch / "repo", {"file": LINES, "join.sh": 'sort -u "$1" "$2" -o "$1"\n'})
    git(made, "config", "user.name", "Test")
    git(made, "config", "user.email", "test@example.invalid")
    return made


def commit(repo, files):
    write(repo, files)
    git(repo, "add", "-A")
    git(repo, "commit", "--no-verify", "-qm", "Change")
    return git(repo, "rev-parse", "HEAD")


@pytest.mark.parametrize(
    ("attribute", "ours", "merged"),
    [
        ("", f"0\n{LINES}", f"0\n{LINES}7"),
        ("-merge", f"0\n{LINES}", None),
        ("merge=union", f"{LINES}6\n", f"{LINES}6\n7"),
        ("merge=join", f"{LINES}8\n", f"{LINES}7\n8"),
    ],
)
def test_attributes_and_drivers_apply(repo, attribute, ours, merged):
    if "join" in attribute:
        git(repo, "config", "merge.join.driver", "sh join.sh %A %B")
    old = commit(repo, {".gitattributes": f"file {attribute}\n"})
    new, onto = commit(repo, {"file": f"{LINES}7\n"}), commit(repo, {"file": ours})
    tree, conflicts = merge.apply(Git.at_top(repo), onto, old, new)
    assert (None if conflicts else git(repo, "show", f"{tree}:file")) == merged


@pytest.mark.parametrize("name", ['a "b\\', "new\nline", "file/inside", "ü/ x"])
def test_a_file_of_any_name_is_taken_from_another_tree(repo, name):
    old = git(repo, "rev-parse", "HEAD")
    (repo / "file").unlink()
    new = commit(repo, {name: "x", "other": "x"})
    tree = merge.with_files_of(Git.at_top(repo), old, new, [name.encode(), b"file"])
    assert set(git(repo, "ls-tree", "-rz", "--name-only", tree).split("\0")) == {name, "join.sh", ""}
    assert git(repo, "for-each-ref", "refs/ralph") == ""


@pytest.mark.parametrize("left_out", ["", "a", "ab", "abcd", "abcde"])
@pytest.mark.parametrize("deletes", [False, True])
def test_only_the_chosen_files_are_taken_however_many_they_are(repo, left_out, deletes):
    old = commit(repo, dict.fromkeys("ac", "old"))
    if deletes:
        (repo / "file").unlink()
    new = commit(repo, dict.fromkeys("abcde", "new"))
    chosen = [name for name in "abcde" if name not in left_out]
    tree = merge.with_files_of(Git.at_top(repo), old, new, [name.encode() for name in chosen])
    assert git(repo, "diff", "--name-only", old, tree).split() == chosen


def define(repo, place, event, script):
    if place == "config":
        if not HAS_HOOKS_IN_THE_CONFIG:
            pytest.skip("This git reads no hooks from its config.")
        git(repo, "config", "hook.mine.event", event)
        git(repo, "config", "hook.mine.command", f"{script} #")
        return
    write(repo, {f"{place}/{event}": f"#!/bin/sh\n{script}\n"})
    (repo / place / event).chmod(0o755)
    if place != ".git/hooks":
        write(repo.parent, {"included": f"[core]\nhooksPath = {place}\n"})
        git(repo, "config", f"includeIf.gitdir:{repo}/.git.path", repo.parent / "included")


PLACES = pytest.mark.parametrize("place", [".git/hooks", ".husky", "config"])


@PLACES
def test_a_commit_hook_runs_for_what_lands_and_not_for_the_loop(repo, place):
    define(repo, place, "pre-commit", "echo No. >&2; exit 1")
    checkout = Git.at_top(repo)
    checkout.raw("worktree", "add", "--detach", str(other := repo.parent / "other"))
    checkout.raw("commit", "--allow-empty", "-m", "By the loop")
    assert hooks.in_use(checkout) == ["the pre-commit hook"]
    with pytest.raises(CockpitError, match="nothing was changed: No"):
        hooks.commit(hooks.as_in(checkout, other), "Landed")


def with_remote(repo):
    git(repo.parent, "init", "-q", "--bare", "remote.git")
    git(repo, "remote", "add", "origin", "../remote.git")
    Git.at_top(repo).raw("worktree", "add", "--detach", str(repo.parent / "deep/other"))
    return lambda: branches.push(
        Git.at_top(repo), Branch("origin", "x"), "HEAD", None, repo.parent / "deep/other"
    )


@PLACES
def test_a_pre_push_hook_is_quoted(repo, place):
    push = with_remote(repo)
    define(repo, place, "pre-push", "test -e allowed || { echo Not yet; exit 1; }")
    with pytest.raises(branches.HookError, match="Not yet"):
        push()
    write(repo.parent, {"deep/other/allowed": ""})
    push()
    assert git(repo.parent / "remote.git", "branch") == "  x"


def test_a_remotes_refusal_is_quoted(repo):
    push = with_remote(repo)
    write(repo.parent, {"remote.git/hooks/pre-receive": "#!/bin/sh\necho Name a ticket; exit 1\n"})
    (repo.parent / "remote.git/hooks/pre-receive").chmod(0o755)
    with pytest.raises(branches.RejectedError, match="Name a ticket"):
        push()


def test_a_refused_login_is_no_file_permission(repo):
    git(repo, "remote", "add", "origin", "git@example.invalid:a/b")
    git(repo, "config", "core.sshCommand", "echo 'Permission denied (publickey).' >&2; exit 255 #")
    with pytest.raises(GitError, match=r"publickey.*refused the login"):
        branches.fetch(Git.at_top(repo), Branch("origin", "main"))


def test_a_merge_that_git_refuses_is_no_conflict(repo):
    theirs = commit(repo, {"theirs": ""})
    git(repo, "reset", "--hard", "HEAD~")
    git(repo, "config", "merge.verifySignatures", "true")
    with pytest.raises(GitError, match="signature"):
        branches.merge(Git.at_top(repo), theirs, Branch("origin", "x"))


def test_a_commit_is_signed_if_the_user_signs(repo):
    require(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", repo.parent / "key"], check=True)
    for setting in (
        ("gpg.format", "ssh"),
        ("user.signingKey", repo.parent / "key"),
        ("commit.gpgSign", "true"),
    ):
        git(repo, "config", *setting)
    checkout = Git.at_top(repo)
    made = checkout.commit_tree(
        checkout.tree_of("HEAD"), [], "Landed", as_user=True, sign=hooks.signs(checkout)
    )
    assert "gpgsig" in git(repo, "cat-file", "commit", made)


@pytest.mark.parametrize(("at_the_start", "found"), [("", ["SHOP_TOKEN"]), ("not-a-real-value", [])])
def test_a_secret_counts_only_if_the_starting_tree_lacks_it(repo, at_the_start, found):
    secrets, start = Secrets({"SHOP_TOKEN": "not-a-real-value"}), commit(repo, {"old": at_the_start})
    leaked, mended = commit(repo, {"new": "\0not-a-real-value"}), commit(repo, {"new": ""})
    assert [
        place.why for place in leaks.in_files(Git.at_top(repo), secrets, start, leaked, [b"new"])
    ] == found
    assert leaks.in_commits(Git.at_top(repo), secrets, start, mended) == found


@pytest.mark.parametrize("step", ["status", "pack-refs --all", "checkout --detach", "checkout --orphan new"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_the_position_is_what_git_says_however_it_is_stored(tmp_path, step, is_linked):
    folder = make_repo(tmp_path / "repo", {"file": "x"})
    if is_linked:
        git(folder, "worktree", "add", "-b", "loops/é", folder := tmp_path / "linked")
    ours = Git.at_top(folder)
    first = ours.head()
    git(folder, "commit", "--allow-empty", "-m", "Second")
    git(folder, *step.split())
    head = None if "orphan" in step else git(folder, "rev-parse", "HEAD")
    assert first != head and ours.position() == (head, git(folder, "branch", "--show-current") or None)
    assert ours.common_folder == (tmp_path / "repo/.git").resolve()
