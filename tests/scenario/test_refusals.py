"""A start that cannot work says why in a line or two, and leaves nothing behind."""

import os
import shutil

import pytest
from support.world import FOR_EVER, git, write

from ralph_tui.system import tmux
from ralph_tui.system.errors import CockpitError


def refused(world, *arguments, exits=2, **options):
    done = world.cli("start", *arguments, exits=exits, **options)
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) <= 2
    assert list(world.home.glob("runs/*")) == list(world.home.glob("worktrees/*")) == []
    assert git(world.repo, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert len(git(world.repo, "worktree", "list").splitlines()) == 1
    return done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "BRIEF file or --prompt"),
        (["absent.md"], "Cannot read absent.md"),
        (["--prompt", "x", "--max-iteration=3"], "--max-iterations"),
        (["--prompt", "x", "--duration", "30"], "with its unit"),
        (["--prompt", " "], "has no task"),
        (["--prompt", "x", "--repo", "nowhere"], "is not a folder"),
        (["--prompt", "x", "--set", "copy=.env"], "copy: .env is not in"),
        (["--prompt", "x", "--set", "every=1h"], "needs a precondition"),
    ],
)
def test_bad_usage(world, arguments, cause):
    assert cause in refused(world, *arguments)


def test_not_a_git_repository(world):
    assert "git init" in refused(world, "--prompt", "x", cwd=world.outside)
    assert list(world.outside.iterdir()) == []


def test_a_broken_brief_is_named_with_its_line(world):
    write(world.folder, {"broken.md": "---\nretry: 2\ncheck: [pytest\nduration: 1h\n---\nGo.\n"})
    assert "broken.md, line 3" in refused(world, world.folder / "broken.md")


def test_a_broken_config_is_named_with_its_line(world):
    write(world.home, {"config.yaml": "theme: dark\ndefaults:\n  retry: lots\n"})
    assert "config.yaml, line 3: retry" in refused(world, "--prompt", "x")


def test_a_state_folder_that_git_would_track(world):
    assert "lies inside" in refused(world, "--prompt", "x", env={"RALPH_COCKPIT_HOME": "state"})


def test_no_tmux(world):
    (world.outside / "git").symlink_to(shutil.which("git"))
    assert "--foreground" in refused(world, "--prompt", "x", env={"PATH": str(world.outside)}, exits=1)


def test_a_tmux_that_fails_after_the_worktree_was_made(world):
    write(world.outside, {"tmux": "#!/bin/sh\necho 'no ptys left' >&2; exit 1\n"})
    (world.outside / "tmux").chmod(0o755)
    assert "no ptys left" in refused(
        world, "--prompt", "x", env={"PATH": f"{world.outside}:/usr/bin:/bin"}, exits=1
    )


@pytest.mark.parametrize("arguments", [[], ["attach"], ["demo"]])
def test_the_cockpit_needs_a_terminal(world, arguments):
    assert "ssh -t" in world.cli(*arguments, exits=2).stderr
    assert not world.home.exists()


def test_a_tmux_server_from_before_an_upgrade_is_named(world):
    run = world.start(FOR_EVER)
    newer = f"""\
        #!/bin/sh
        case "$*" in
            -V) echo tmux 9.9;;
            *attach-session*) echo 'open terminal failed: not a terminal' >&2; exit 1;;
            *) exec {shutil.which("tmux")} "$@";;
        esac"""
    write(world.outside, {"tmux": newer})
    (world.outside / "tmux").chmod(0o755)
    path = f"{world.outside}:{os.environ['PATH']}"
    said = " ".join(world.cli("doctor", env={"PATH": path}, exits=None).stdout.split())
    assert "your tmux has 9.9. Stop the runs" in said
    with pytest.MonkeyPatch.context() as patch, pytest.raises(CockpitError, match=r"your tmux has 9\.9"):
        patch.setenv("PATH", path)
        tmux.attach(run.id)
