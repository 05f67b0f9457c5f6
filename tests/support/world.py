"""A scratch repository and state folder, driven through the installed command."""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import yaml

from ralph_tui.fleet.recovery import recovered_state
from ralph_tui.fleet.views import status_json
from ralph_tui.fleet.views.queries import record_of
from ralph_tui.journal.folder import RunFolder
from support.command import fork, run_forked

BIN = Path(sys.executable).parent
COMMAND = str(BIN / "ralph-cockpit")
ROOT = Path(__file__).parents[2]
RECORDINGS = ROOT / "tests" / "recordings"
CLAIM = "echo '<promise>DONE</promise>'"
# Prints a tsc error for each line of the file `errors`, and fails if there is one.
CHECK = "sed 's/$/(1,1): error TS2322: wrong/' errors; ! test -s errors"
FOR_EVER = "sleep 600"
# A sandbox numbers its processes for itself. After such a number, this lets `World.pids` find the real one.
HERE = "@$(readlink /proc/self/ns/pid)"
_NO_PROCESS = 2**22 + 1
# The demo's many runs share the cores with the other tests.
DEMO_TIMEOUT = 150
# `make faults` multiplies the number of seeded cases by this.
THOROUGHNESS = int(os.environ.get("THOROUGHNESS", "1"))
# A fork is past the point at which Python reads these.
_READ_AT_START = {"LANG", "LC_ALL", "LC_CTYPE", "PYTHONPATH"}


def pauses():
    """Ever longer ones, since looking takes the cores from what is awaited."""
    return (min(0.02 * look, 0.15) for look in itertools.count(1))


def until(condition, timeout=40, explain=str):
    """The condition's first true value."""
    deadline, pause = time.monotonic() + timeout, pauses()
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Waited {timeout}s in vain.\n{explain()}"
        time.sleep(next(pause))
    return value


def require(present, reason):
    """CI must have it; elsewhere the test is skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def process_state(pid):
    try:
        return psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return "gone"


def is_alive(pid):
    return process_state(pid) not in ("gone", psutil.STATUS_ZOMBIE)


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, check=True)
    return os.fsdecode(done.stdout).rstrip("\n")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(content))


def make_repo(folder, files):
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    write(folder, files)
    if files:
        git(folder, "add", "-A")
        git(folder, "commit", "-qm", "Begin")
    return folder


class World:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "state"
        self.outside = folder / "outside"
        """Where a test and its agent leave each other notes; the agent knows it as $OUT."""
        self.outside.mkdir()
        self.repo = make_repo(folder / "repo", {"app.txt": "one\n", "errors": "a.ts\nb.ts\n"})
        self._briefs = 0

    def cli(self, *arguments, exits=0, env=None, cwd=None):
        command, folder = [COMMAND, *map(str, arguments)], cwd or self.repo
        if _READ_AT_START.isdisjoint(env or {}):
            done = run_forked(command, folder, env)
        else:
            options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
            done = subprocess.run(command, cwd=folder, env=os.environ | env, **options)
        assert "Traceback" not in done.stderr
        assert exits is None or done.returncode == exits, done.stdout + done.stderr
        return done

    def brief(self, agent, task="Do the job.", **keys):
        """A brief whose agent is a bash script. There $N is the iteration, and its prompt is saved."""
        self._briefs += 1
        script = self.folder / f"agent{self._briefs}.sh"
        script.write_text(f'N=$RALPH_ITERATION OUT="{self.outside}"\ncat > "$OUT/$RALPH_RUN.$N"\n{agent}\n')
        front = {"agent": "custom", "agent_command": ["bash", str(script)], "name": "job", **keys}
        path = self.folder / f"brief{self._briefs}.md"
        path.write_text(f"---\n{yaml.safe_dump(front, allow_unicode=True)}---\n{task}\n")
        return path

    def script(self, name, code):
        """The command of a second scripted agent, which saves its prompt as $OUT/name.$N."""
        path = self.folder / f"{name}.sh"
        path.write_text(f'N=$RALPH_ITERATION OUT="{self.outside}"\ncat > "$OUT/{name}.$N"\n{code}\n')
        return ["bash", str(path)]

    def start(self, agent, *options, env=None, **keys):
        """Start a loop in a tmux pane, and leave it running."""
        return Run(self, self.cli("start", self.brief(agent, **keys), *options, env=env).stdout.strip())

    def start_without_pane(self, agent, *options, env=None, **keys):
        return self.run_in_background(self.brief(agent, **keys), *options, env=env)

    def run_in_background(self, *arguments, env=None):
        """As `start --foreground &`, which saves a pane's new Pythons. A pause ends such a run."""
        command = [COMMAND, "start", *map(str, arguments), "--foreground"]
        outputs = Path(tempfile.mkdtemp(dir=self.folder))
        process, printed = fork(command, self.repo, env, outputs), (outputs / "out").read_text
        until(lambda: printed() or not process.is_alive())
        assert printed(), (outputs / "err").read_text()
        return Run(self, printed().strip())

    def finish(self, agent, **keys):
        """Run a loop to its end, in the foreground."""
        return self.run_through(self.brief(agent, **keys))

    def run_through(self, brief, *options):
        done = self.cli("start", brief, *options, "--foreground", exits=None)
        assert done.stdout, done.stderr
        run = Run(self, done.stdout.strip())
        run.exit_code, run.activity = done.returncode, done.stderr
        return run

    def signal(self, name):
        (self.outside / name).touch()

    def note(self, name):
        """What the agent wrote to $OUT/name, once it has."""
        path = self.outside / name
        return until(lambda: path.exists() and path.read_text().strip())

    def pids(self, name):
        """The ids of the processes that were noted, each with HERE. For a dead one, an id that none has."""
        noted_pids, real = self.note(name).split(), {}
        booted = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
        noted_at = (self.outside / name).stat().st_mtime - booted
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                inner = re.search(r"NSpid:.*\t(\d+)", (process / "status").read_text())[1]
                # A later sandbox, or another test's, may have been given the number of one that has ended.
                ticks = int((process / "stat").read_text().rpartition(")")[2].split()[19])
                if ticks / os.sysconf("SC_CLK_TCK") > noted_at + 0.02:
                    continue
                if inner == process.name or str(self.folder) in (process / "mountinfo").read_text():
                    real[f"{inner}@{(process / 'ns/pid').readlink()}"] = int(process.name)
        return [real.get(noted, _NO_PROCESS) for noted in noted_pids]

    def pid(self, name):
        return self.pids(name)[0]


def waits_for(name):
    """Shell code that holds the agent until the test signals."""
    return f'until [ -e "$OUT/{name}" ]; do sleep 0.1; done'


class Run:
    def __init__(self, world, run_id):
        self.world, self.id = world, run_id
        self.folder = world.home / "runs" / run_id

    @property
    def status(self):
        """What `status --json` prints, without starting a process for it."""
        folder = RunFolder(self.folder)
        return json.loads(json.dumps(status_json.of_record(record_of(folder, recovered_state(folder)))))

    @property
    def workdir(self):
        return Path(self.status["workdir"])

    def do(self, command, *arguments, **options):
        return self.world.cli(command, self.id, *arguments, **options)

    def reaches(self, **wanted):
        def matching():
            status = self.status
            return all(status[key] == value for key, value in wanted.items()) and status

        return until(matching, explain=lambda: self.do("logs").stdout[-3000:])

    def ended(self):
        return self.reaches(state="ended")

    def prompt(self, iteration):
        return self.world.note(f"{self.id}.{iteration}")

    def column(self, field):
        return [point[field] for point in self.status["points"]]

    def journal_has(self, text):
        until(
            lambda: text in (self.folder / "journal.jsonl").read_text(),
            explain=lambda: self.do("logs").stdout,
        )

    def flags(self):
        return [(flag["kind"], flag["iteration"], flag["active"]) for flag in self.status["flags"]]

    def tmux(self, *arguments):
        pane = self.status["tmux"]
        command = ["tmux", "-u", "-S", pane["socket"], arguments[0], "-t", pane["target"], *arguments[1:]]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
