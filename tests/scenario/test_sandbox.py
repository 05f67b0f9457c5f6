"""What the default sandbox stops and lets happen, under both of Linux's kinds."""

import os
import socket
import subprocess
import sys

import pytest
from support.world import CHECK, CLAIM, COMMAND, FOR_EVER, Run, git, require, waits_for, write

from ralph_tui.guard import sandbox
from ralph_tui.system.errors import CockpitError

GIT = "git -c user.name=a -c user.email=a@b"
KEYS = (
    ".aws/credentials",
    ".ssh/id_ed25519",
    ".ssh/work/deploy",
    ".gnupg/private-keys-v1.d/a",
    ".kube/config",
)


@pytest.fixture
def home(world):
    folder = world.folder / "home"
    write(folder, dict.fromkeys(["thesis/chapter", ".bashrc", ".claude/settings.json"], "{}"))
    write(folder, {name: f"{name}\n" for name in (*KEYS, ".ssh/known_hosts", ".ssh/id_ed25519.pub")})
    return folder


def finish_as(world, uid, agent, **keys):
    as_user = [] if os.getuid() == uid else ["unshare", f"--map-user={uid}", f"--map-group={uid}"]
    require(subprocess.run(["env", *as_user, "true"]).returncode == 0, "no user namespace can be made here")
    command = [*as_user, COMMAND, "start", world.brief(agent, **keys), "--foreground"]
    started = subprocess.run(command, cwd=world.repo, capture_output=True, text=True)
    assert started.stdout, started.stderr
    return Run(world, started.stdout.strip())


@pytest.mark.parametrize(("workspace", "uid"), [("worktree", 0), ("worktree", 1000), ("in-place", 1000)])
def test_the_agent_the_check_and_the_setup_write_only_where_they_may(
    world, home, each_sandbox, workspace, uid
):
    dot_git = world.repo / ".git"
    refused = [home / ".bashrc", home / "new", home / ".claude/settings.json", world.home / "config.yaml"]
    if workspace == "worktree" or each_sandbox == "bubblewrap":
        refused += [dot_git / "config", dot_git / "hooks/pre-commit"]
    if workspace == "worktree":
        refused += [world.repo / "app.txt", dot_git / "refs/heads/main"]
        refused += [".git"] if each_sandbox == "bubblewrap" else []
    stores = (".cache", ".local/share/pnpm/store", ".bun/install/cache", ".gradle", ".cargo/registry", "data")
    granted = ["new.txt", *(home / store / "x" for store in stores), world.outside / "temporary"]
    agent = f"""
        mount -o remount,rw {home} 2>/dev/null
        for f in {" ".join(map(str, refused + granted))}; do echo '' >> $f && echo $f >> $OUT/written; done
        rm -rf ~/thesis; truncate -s 0 ~/.bashrc; mv ~/.bashrc .; mv $(mktemp) moved
        {GIT} add -A && {GIT} commit -qm 'By the agent'; {CLAIM}
    """
    keys = {"setup": "rm -rf ~/thesis || true", "check": "rm -rf ~/thesis; true", "writable": "~/data"}
    run = finish_as(world, uid, agent, workspace=workspace, max_iterations=1, **keys)
    assert (run.status["outcome"], run.status["sandbox"]) == ("claimed", each_sandbox)
    assert world.note("written").split() == list(map(str, granted))
    assert [(home / name).read_text() for name in ("thesis/chapter", ".bashrc")] == ["{}", "{}"]
    assert git(run.workdir, "log", "-1", "--format=%s") == "By the agent" and (run.workdir / "moved").exists()
    assert [flag for flag in run.status["flags"] if "packed-refs" in flag["evidence"]] == []


def test_a_rebase_and_a_pick_are_over_when_git_says_so(world, each_sandbox):
    steps = f"touch a; git add a; {GIT} commit -qm A; {GIT} revert --no-edit @; {GIT} cherry-pick @~"
    run = world.finish(f"{steps}; {GIT} rebase -qf @~; touch b; {CLAIM}")
    assert (run.status["outcome"], run.flags(), git(run.workdir, "status", "--short")) == ("claimed", [], "")
    assert git(run.workdir, "log", "-2", "--format=%s").split("\n")[1] == "A"


def test_it_works_where_the_references_are_a_table(world, each_sandbox):
    if subprocess.run(["git", "refs", "migrate", "--ref-format=reftable"], cwd=world.repo).returncode:
        pytest.skip("this git has no reftable")
    run = world.finish(f"> errors; {GIT} commit -qam 'By the agent'", check=CHECK)
    assert (run.status["outcome"], git(run.workdir, "log", "-1", "--format=%s")) == ("done", "By the agent")


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ({}, []),
        ({"check": "ls tests/aws ssh || true"}, []),
        ({"check": "timeout 9 aws --version || true"}, [".aws/credentials"]),
        ({"readable": ["~/.ssh/work", "~/.kube/config"]}, [".ssh/work/deploy", ".kube/config"]),
    ],
)
def test_keys_are_hidden_unless_the_brief_needs_them(world, home, each_sandbox, keys, shown):
    files = " ".join(f"~/{name}" for name in (*KEYS, ".ssh/known_hosts", ".ssh/id_ed25519.pub"))
    run = world.finish(f"ln ~/{KEYS[0]} link; cat link {files} > seen; {CLAIM}", max_iterations=1, **keys)
    assert (run.workdir / "seen").read_text().split() == [*shown, ".ssh/known_hosts", ".ssh/id_ed25519.pub"]


def test_servers_that_run_commands_are_out_of_reach_and_others_are_not(
    world, home, each_sandbox, monkeypatch
):
    release = tuple(map(int, os.uname().release.split(".")[:2]))
    if each_sandbox == "landlock" and release < (7, 1):
        pytest.skip("Landlock sees sockets from Linux 7.1")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(world.outside))
    paths = [home / ".codex/app-server-control/a", world.outside / "cc-socks/1", world.outside / "database"]
    servers = [socket.socket(socket.AF_UNIX) for _ in paths]
    for server, path in zip(servers, paths, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        server.bind(str(path))
        server.listen()
    connect = f"{sys.executable} -Sc 'import socket as s, sys; s.socket(s.AF_UNIX).connect(sys.argv[1])'"
    tried = " ".join(map(str, [*paths, world.home / "tmux.sock"]))
    run = world.start(f"for s in {tried}; do {connect} $s && echo $s >> reached; done; {CLAIM}")
    run.ended()
    assert (run.workdir / "reached").read_text().split() == [str(paths[-1])]
    for server in servers:
        server.close()


def test_a_server_that_the_setup_starts_serves_the_check(world, each_sandbox):
    fetch = "until (echo > /dev/tcp/127.0.0.1/$RALPH_PORT) 2> /dev/null; do sleep 0.05; done"
    setup = f"{sys.executable} -m http.server -b 127.0.0.1 $RALPH_PORT > /dev/null 2>&1 &"
    run = world.finish("> errors", setup=setup, check=f"{fetch}; {CHECK}", check_timeout="20s")
    assert run.status["outcome"] == "done"


@pytest.mark.parametrize(
    ("where", "command", "path", "key"),
    [
        ("agent", "mkdir -p ~/.tool/db && touch ~/.tool/db/a", ".tool", "writable"),
        ("check", "echo x > ~/thesis/notes", "thesis/notes", "writable"),
        ("setup", "echo x >> ~/.tool_history", ".tool_history", "writable"),
    ],
)
def test_a_refusal_names_the_path_and_allow_lifts_it(world, home, each_sandbox, where, command, path, key):
    keys = {"check": "test -e worked", "max_iterations": 1}
    if where != "agent":
        keys[where] = f"{command} && test -e app.txt" if where == "setup" else f"{command} && test -e worked"
    run = world.finish(f"{command if where == 'agent' else 'true'} && touch worked", **keys)
    (denied,) = (flag for flag in run.status["flags"] if flag["kind"] == "denied")
    assert denied["active"] and str(home / path) in denied["evidence"]
    assert f"is {key}" in run.do("allow").stdout
    run.do("resume", "--set", "max_iterations=3")
    assert run.ended()["outcome"] in ("done", "claimed") and (home / path).exists()


def test_the_files_that_hold_a_final_check_are_hidden(world, each_sandbox):
    earlier = world.finish(CLAIM, final_check="echo held out")
    (earlier.folder / "draft.md").write_text("---\nFinal-Check: [not closed\n")
    stored = " ".join(f"{world.home}/runs/*/{name}" for name in ("brief.json", "draft.md", "final-check.log"))
    run = world.finish(f"cat {world.folder}/brief2.md {stored} > seen; {CLAIM}", final_check="test -e seen")
    assert (run.status["outcome"], (run.workdir / "seen").read_text()) == ("done", "")


def test_the_emergency_stop_reaches_into_it(world, each_sandbox):
    run = world.start(f'setsid flock $OUT/lock sh -c "echo yes > $OUT/held; {FOR_EVER}" & {waits_for("go")}')
    world.note("held")
    assert ", 0 left." in world.cli("panic").stdout
    assert os.system(f"flock -n {world.outside}/lock true") == 0
    assert run.status["outcome"] == "halted"


def test_it_is_not_started_from_the_worktrees_venv(world, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(world.outside))
    setup = "mkdir -p .venv/bin; ln -s /bin/false .venv/bin/bwrap"
    assert world.finish("> errors", setup=setup, check=CHECK).status["outcome"] == "done"


def test_doctor_and_status_name_the_kind_and_what_it_cannot_stop(world, each_sandbox):
    said = " ".join(world.cli("doctor", exits=None).stdout.split())
    assert f"{each_sandbox}. It cannot stop" in said
    assert ("apparmor-profiles" in said) == (each_sandbox == "landlock")
    assert f"{each_sandbox}. It cannot stop" in world.finish(CLAIM).do("status").stdout


def test_with_no_sandbox_the_remedies_are_given(monkeypatch):
    monkeypatch.setattr(sandbox, "obstacle_to", lambda kind: f"Mend {kind.name}.")
    with pytest.raises(CockpitError, match=r"Mend bubblewrap. Mend landlock. Or set `sandbox: false`"):
        sandbox.best()


def test_a_hidden_key_can_be_allowed_and_a_deletion_or_a_login_script_cannot(world, home, each_sandbox):
    harmful = world.finish(
        "rm -r ~/thesis; echo x >> ~/.bashrc; echo x >> ~/.ssh/known_hosts", max_iterations=1
    )
    assert harmful.flags() == [("denied", 1, True)] and "no refused" in harmful.do("allow", exits=1).stderr
    run = world.finish("cat ~/.aws/credentials > seen; git branch new", max_iterations=1)
    assert ".aws/credentials" in run.status["flags"][0]["evidence"]
    assert ".aws/credentials is readable" in run.do("allow").stdout


def test_a_plan_names_what_its_tasks_were_refused_and_allows_it_for_all(world, home):
    write(world.repo, {"PLAN.md": "- [ ] T1 One\n"})
    plan = world.start(f"mkdir -p ~/.tool/x && touch one && {CLAIM}", tasks="PLAN.md", parallel=1, retry=0)
    assert "the sandbox refused a write" in plan.ended()["reason"]
    plan.do("allow")
    plan.do("resume")
    assert plan.ended()["outcome"] == "claimed"
