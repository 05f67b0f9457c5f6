import gc
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from support import command, mac
from support.model import Model
from support.terminal import Terminal
from support.world import BIN, ROOT, THOROUGHNESS, World, require, write

from ralph_tui.guard import sandbox
from ralph_tui.guard.sandbox.bubblewrap import Bubblewrap
from ralph_tui.guard.sandbox.landlock import Landlock
from ralph_tui.system import folders, processes, tmux

pytest.register_assert_rewrite("support.stored_state")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150 * THOROUGHNESS
)
settings.load_profile("seeded")

# Collecting tests makes many objects and no garbage.
gc.set_threshold(20_000)

_MEMORY_FOLDER = os.environ.get("MEMORY_FOLDER")  # From scripts/in-memory.
_KEPT = ("CI", "PATH", "LD_LIBRARY_PATH", "PYTEST_CURRENT_TEST")


def pytest_collection_finish():
    """Or every full collection of garbage would walk all modules and tests."""
    gc.freeze()


def _end_tmux():
    """The keepers first, each of which would otherwise set about reporting its runner's death."""
    client = ["tmux", "-S", tmux.socket_path()]
    asked = subprocess.run([*client, "display-message", "-p", "#{pid}"], capture_output=True)
    server = set(map(int, asked.stdout.split()))
    processes.end(lambda: processes.with_descendants(server) - server)
    subprocess.run([*client, "kill-server"], capture_output=True)
    tmux.socket_path().unlink()


def _folders_in(name, top):
    """Those of every state folder that a test has made. A glob would go through all that git keeps."""
    for parent, inside, _ in os.walk(top):
        here = Path(parent)
        if here.name == name:
            yield from (here / each for each in inside)
        inside[:] = [] if here.name in ("runs", "worktrees") else [each for each in inside if each != ".git"]


@pytest.fixture(autouse=True)
def scratch(monkeypatch):
    """An empty HOME and a bare environment. The path is short, because sockets live under it."""
    folder = Path(tempfile.mkdtemp(prefix="rc-", dir=_MEMORY_FOLDER)).resolve()
    (folder / "home").mkdir()
    for name in set(os.environ).difference(_KEPT):
        monkeypatch.delenv(name)
    # Pytest imports readline, which sets these behind the back of os.environ. Every pane would be 80 by 24.
    os.unsetenv("COLUMNS")
    os.unsetenv("LINES")
    monkeypatch.setenv("HOME", str(folder / "home"))
    monkeypatch.setenv("RALPH_COCKPIT_HOME", str(folder / "state"))
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # So that no run asks the real system to stay awake.
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={folder}/no-bus")
    # A project's own pytest would load our plugins, which take most of its time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    yield folder
    command.end_forks()
    if tmux.socket_path().exists():
        _end_tmux()
    if any(_folders_in("runs", folder)):
        processes.end(lambda: processes.of_runs(_folders_in("runs", folder)))
    for workdir in (*_folders_in("worktrees", folder), folder / "repo"):
        shutil.rmtree(folders.scratch_folder(workdir), ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def world(scratch):
    command.get_ready()
    return World(scratch)


@pytest.fixture
def on_a_mac(world, monkeypatch):
    before, number = resource.getrlimit(mac.LIMIT), int.from_bytes(os.urandom(7))
    resource.setrlimit(mac.LIMIT, (number, resource.RLIM_INFINITY))
    monkeypatch.setenv(mac.VARIABLE, str(number))
    monkeypatch.setenv("PYTHONPATH", str(mac.SITE))
    write(world.folder, {"mac/sandbox-exec": mac.SANDBOX_EXEC})
    (world.folder / "mac/sandbox-exec").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{world.folder}/mac")
    mac.pretend(monkeypatch.setattr)
    yield
    resource.setrlimit(mac.LIMIT, before)


@pytest.fixture(params=["linux", "macos"])
def each_platform(request):
    if request.param == "macos":
        request.getfixturevalue("on_a_mac")


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request, scratch, monkeypatch):
    """Landlock takes over because bubblewrap fails as it does on Ubuntu 24.04."""
    kind = {"bubblewrap": Bubblewrap, "landlock": Landlock}[request.param]
    require(sandbox.obstacle_to(kind) is None, f"{kind.name} does not work here")
    if kind is Landlock:
        write(scratch, {"blocked/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1\n"})
        (scratch / "blocked/bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{scratch}/blocked:{os.environ['PATH']}")
    return kind.name


@pytest.fixture
def terminal(world):
    opened = Terminal(world.folder / "terminal.sock", world.repo)
    yield opened
    opened.drop()


@pytest.fixture
def model(monkeypatch, scratch):
    """The real Claude Code on PATH, pointed at a scripted model."""
    tools = ROOT / ".tools" / "node_modules" / ".bin"
    require(
        (tools / "claude").exists(), "Claude Code is not in .tools; `make test` installs it if npm is there"
    )
    server = Model()
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-fake-key-for-tests")
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    # Its own choice, /tmp/claude-UID, may belong to another user or another test.
    monkeypatch.setenv("CLAUDE_CODE_TMPDIR", str(scratch))
    yield server
    server.shutdown()
    server.server_close()
