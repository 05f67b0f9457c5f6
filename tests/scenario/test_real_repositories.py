"""Submodules, filters, stashes, wrecked worktrees, and files that no checkpoint can hold."""

import os
import shutil
import subprocess

import pytest
from support.remote import Origin
from support.world import CLAIM, COMMAND, Run, git, make_repo, require, write

WORK = f"echo two >> app.txt; {CLAIM}"
AUTHOR = "-c user.name=A -c user.email=a@b.c"
COMMIT = f"{AUTHOR} commit"


def add_submodule(world):
    library = make_repo(world.folder / "library", {"code": "old\n"})
    git(world.repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    git(world.repo, "commit", "-qm", "Add the library")
    shutil.rmtree(library)


@pytest.mark.parametrize(
    ("verdict", "path", "agent"),
    [
        ("accept", "lib/code", "echo new >> lib/code"),
        ("reject", "big", "truncate -s 101M big"),
        ("accept", "lib", "rm -r lib/.git"),
        ("reject", "lib", f"(cd lib; git switch -c fix; git {COMMIT} --allow-empty -m Fix; git checkout -)"),
    ],
)
def test_what_no_checkpoint_holds_is_named_and_kept(world, path, agent, verdict):
    add_submodule(world)
    run = world.finish(f"{agent}; {WORK}")
    assert [each["path"] for each in run.status["left_out"]] == [path]
    assert path in run.do(verdict).stdout
    assert path in world.cli("clean").stdout and (run.workdir / path).exists()
    assert "Removed" in world.cli("clean", "--all").stdout


def test_a_commit_in_a_submodule_is_progress_and_can_be_accepted(world):
    add_submodule(world)
    git(world.repo, "config", "submodule.lib.ignore", "all")
    run = world.finish(f"echo new > lib/code; git -C lib {COMMIT} -am New", check="grep new lib/code")
    run.do("restore", "--to", "start")
    assert run.do("diff").stdout == ""
    run.do("restore", "--to", "undo")
    run.do("accept")
    assert "Removed" in world.cli("clean").stdout
    assert ((world.repo / "lib/code").read_text(), git(world.repo, "status", "--short")) == ("new\n", "")


@pytest.mark.parametrize("command", ["update", "resume"])
def test_a_bump_and_an_ignored_file_that_are_merged_in_are_not_reverted(world, command):
    add_submodule(world)
    write(world.repo, {".git/info/exclude": "built\n.env\n"})
    merge = f"git add -f .env; git {COMMIT} -m Secret; git {AUTHOR} merge --no-edit main"
    run = world.finish(f"[ $N = 1 ] || {{ {merge}; }}; {WORK}", setup="touch .env")
    write(world.repo, {"lib/code": "new\n", "built": "colleague\n"})
    git(world.repo / "lib", "commit", "-qam", "New")
    git(world.repo, "add", "--force", "built")
    git(world.repo, "commit", "-qam", "Bump")
    run.do(command)
    run.ended()
    run.do("accept")
    assert git(world.repo, "show", "--name-only", "--format=") == "app.txt"


def test_ignored_work_that_the_check_needs_stops_the_accept_until_it_is_added(world):
    write(world.repo, {".git/info/exclude": "lib/\n"})
    run = world.finish(f"mkdir lib; touch lib/code; {WORK}", check="test -e lib/code")
    assert "lib/code, which git ignores" in run.do("accept", exits=1).stderr
    git(run.workdir, "add", "--force", "lib")
    run.do("accept")
    assert git(world.repo, "ls-files", "lib") == "lib/code"


def test_commits_in_a_nested_repository_are_progress(world):
    make_repo(world.repo / "api", {"code": "0\n"})
    run = world.finish(
        f"echo $N > api/code; git -C api {COMMIT} -am Step", workspace="in-place", max_iterations=2
    )
    assert run.column("progress")[1:] == [True, True]


@pytest.mark.parametrize(
    "wreck",
    ["rm .git", "rm .git; git init", "> $(git rev-parse --git-path index)", "rm app.txt; mkfifo app.txt"],
)
def test_a_wrecked_worktree_can_be_restored(world, wreck):
    run = world.finish(f"echo $N > app.txt; [ $N = 1 ] || {{ {wreck}; }}", max_iterations=2)
    run.do("restore", "--to", "1")
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "1\n"


def test_a_moved_repository_keeps_its_runs_even_with_a_pruned_checkpoint(world):
    run = world.finish(WORK, check="grep two app.txt")
    last = run.status["checkpoints"][-1]["id"]
    (world.repo / ".git/objects" / last[:2] / last[2:]).unlink()
    world.repo = world.repo.rename(world.folder / "moved away")
    run.do("accept")
    assert (world.repo / "app.txt").read_text() == "one\ntwo\n"
    assert "Removed" in world.cli("clean").stdout and git(world.repo, "for-each-ref", "refs/ralph") == ""


def test_the_agents_edit_of_a_file_that_the_check_made_is_its_work(world):
    world.finish("echo yes > made", check="test -e made || echo no > made; grep yes made").do("accept")
    assert (world.repo / "made").read_text() == "yes\n"


def test_a_link_to_the_checkout_and_a_scratch_file_are_no_work(world):
    write(world.repo, {".git/info/exclude": "node_modules/\n", "node_modules/x": "x"})
    run = world.finish(f"ln -s $RALPH_REPO/node_modules .; touch $TMPDIR/notes; {WORK}")
    assert "1 file in commit" in run.do("accept").stdout and "$TMPDIR" in run.prompt(1)


def test_the_users_stash_is_given_back_and_an_edit_in_their_checkout_is_flagged(world):
    write(world.repo, {"app.txt": "my idea\n"})
    git(world.repo, "stash")
    steps = (
        "git stash pop; echo x > $RALPH_REPO/leak",
        f"git stash pop; git checkout .; echo own > errors; git {AUTHOR} stash",
        "git stash pop stash@{1}",
    )
    agent = "; ".join(f"if [ $N = {n} ]; then {step}; fi" for n, step in enumerate(steps, 1))
    confined = world.finish("git stash pop; echo own > errors", max_iterations=1)
    assert (
        "my idea" not in confined.do("diff").stdout and git(world.repo, "stash", "list").count("stash@") == 1
    )
    run = world.finish(agent, max_iterations=3, sandbox=False)
    assert "my idea" in git(world.repo, "stash", "show", "-p")
    assert "my idea" not in (diff := run.do("diff").stdout) and "+own" in diff
    assert ("checkout-changed", 1, True) in run.flags()


def test_the_user_is_the_author_wherever_git_finds_them(world):
    variables = {f"GIT_{role}_{part}": "me" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    world.finish(WORK).do("accept", env=variables)
    assert git(world.repo, "log", "-1", "--format=%an %ae") == "me me"


def test_git_crypt_works_in_the_worktree(world):
    require(shutil.which("git-crypt"), "git-crypt is not installed")
    subprocess.run(["git-crypt", "init"], cwd=world.repo, check=True, capture_output=True)
    write(world.repo, {".gitattributes": "keys filter=git-crypt diff=git-crypt\n", "keys": "first\n"})
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "Keys")
    world.finish(f"echo second >> keys; {CLAIM}").do("accept")
    assert (world.repo / "keys").read_text() == "first\nsecond\n"
    assert "second" not in git(world.repo, "cat-file", "blob", "HEAD:keys")


def test_a_push_carries_its_lfs_content(world):
    require(shutil.which("git-lfs"), "git-lfs is not installed")
    origin = Origin(world, files={".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    git(world.repo, "remote", "set-url", "origin", origin.bare.as_uri())
    git(world.repo, "lfs", "install", "--local")
    world.finish(f"echo picture > moon.bin; {CLAIM}", branch="origin/fix", push=True)
    assert [file.read_text() for file in origin.bare.glob("lfs/objects/*/*/*")] == ["picture\n"]


def as_ordinary_user(world, *arguments):
    """Root ignores permissions, unless it gives that power up."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] * (os.geteuid() == 0)
    return subprocess.run([*drop, COMMAND, *arguments], cwd=world.repo, capture_output=True, text=True)


def test_an_unreadable_file_is_named_and_kept_and_a_read_only_folder_is_cleaned(world):
    brief = world.brief(f"echo x > locked; chmod 0 locked; mkdir d; touch d/f; chmod 555 d; {WORK}")
    run = Run(world, as_ordinary_user(world, "start", brief, "--foreground").stdout.strip())
    workdir = run.workdir
    assert "locked" in as_ordinary_user(world, "accept", run.id).stdout
    assert "locked" in as_ordinary_user(world, "clean").stdout and (workdir / "locked").exists()
    assert "Removed" in as_ordinary_user(world, "clean", "--all").stdout and not workdir.exists()


def test_a_read_only_folder_in_the_checkout_stops_the_whole_accept(world):
    run = world.finish(f"mkdir docs; echo new > docs/page; {WORK}")
    (world.repo / "docs").mkdir(mode=0o555)
    refused = as_ordinary_user(world, "accept", run.id)
    assert refused.returncode == 1 and "docs" in refused.stderr
    assert (git(world.repo, "status", "--short"), git(world.repo, "log", "--format=%s")) == ("", "Begin")
    (world.repo / "docs").chmod(0o755)
    assert "2 files" in as_ordinary_user(world, "accept", run.id).stdout


def test_a_brief_that_is_saved_in_the_repository_is_no_work(world):
    run = world.run_through(world.brief(WORK).rename(world.repo / "fix.md"))
    run.do("accept")
    assert git(world.repo, "show", "--name-only", "--format=") == "app.txt"
    assert git(world.repo, "status", "--short") == "?? fix.md"


def test_dropping_the_snapshot_of_uncommitted_work_is_no_rewritten_history(world):
    write(world.repo, {"draft": "mine\n"})
    run = world.finish(f"git reset -q HEAD~; {WORK}")
    assert (run.status["outcome"], run.flags()) == ("claimed", [])
    assert "1 file in commit" in run.do("accept").stdout


@pytest.fixture
def signing(world):
    require(shutil.which("ssh-keygen"), "ssh-keygen is not installed")
    (key := world.folder / "home/.ssh/key").parent.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for setting in (("gpg.format", "ssh"), ("user.signingKey", key), ("commit.gpgSign", "true")):
        git(world.repo, "config", *setting)


def test_the_agent_commits_without_the_users_key_and_what_is_pushed_is_signed(world, signing):
    origin = Origin(world)
    agent = f"touch new; git add new; git commit -qm 'By the agent'; touch more; {CLAIM}"
    world.finish(agent, branch="origin/fix", push=True)
    assert origin.subjects()[:2] == ["Add more", "By the agent"]
    assert all("gpgsig" in git(origin.bare, "cat-file", "commit", each) for each in ("fix", "fix~"))


def test_hooks_bring_the_users_signature(world, signing):
    run = world.finish(f"touch other; {WORK}")
    assert "signing" in run.do("accept", "--path", "other", "--no-hooks").stdout
    run.do("accept")
    assert ["gpgsig" in git(world.repo, "cat-file", "commit", each) for each in ("@~", "@")] == [False, True]
