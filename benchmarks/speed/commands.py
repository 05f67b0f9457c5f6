"""Every command that ends by itself, once on a small project and once on a large one."""

import subprocess
import sys
from typing import NamedTuple

from rig import COMMAND, machine, milliseconds, row

_CLAIM = "echo '<promise>DONE</promise>'"
_WAITS = "cat > /dev/null; sleep 600"


class Size(NamedTuple):
    files: int
    runs: int
    iterations: int
    changed: int
    commits: int
    tasks: int


SMALL, LARGE = Size(20, 3, 3, 2, 10, 5), Size(20_000, 300, 200, 2000, 300, 1000)


def every_command():
    small, large = _times(SMALL), _times(LARGE)
    for name, taken in sorted(large.items(), key=lambda pair: -pair[1]):
        row(f"`{name}`, large", f"{taken:.0f} ms", f"small {small[name]:.0f} ms", "1 s", taken <= 1000)


def _times(size):
    times = {}

    def timed(words, *more):
        """The first word of `more` follows the command's own name, as a run's id does."""
        name, *options = words.split()
        command, done = [COMMAND, name, *more, *options], []
        taken = milliseconds(
            lambda: done.append(subprocess.run(command, cwd=here.repo, env=here.env, capture_output=True))
        )
        assert done[0].returncode in (0, 3), done[0]
        times[words] = taken
        return done[0].stdout.decode().strip()

    with machine() as here:
        here.ended_runs(size.runs)
        _grow(here, size)
        times["python alone"] = milliseconds(lambda: subprocess.run([sys.executable, "-c", "pass"]))
        run = _finished_run(here, size)
        for words in "status", "status --json", "report", "report --html", "sessions", "samples", "schema":
            timed(words)
        timed("doctor")
        timed("lint", "brief.md")
        timed("replay", f"HEAD~{size.commits}..")
        for words in "logs", "logs --check", "diff", "diff --stat", "compare", "wait":
            timed(words, run)
        times["status RUN"] = milliseconds(lambda: here.cli("status", run))
        _land(here, run, timed)
        _steer(here, timed)
        timed("clean --all")
    return times


def _grow(here, size):
    for number in range(size.files):
        file = here.repo / f"part{number // 100}" / f"{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"def value_{number}():\n    return {number}\n" * 10)
    tasks = (f"- [ ] T{n} Build part {n} (depends on T{n // 2})\n" for n in range(1, size.tasks))
    (here.repo / "PLAN.md").write_text("- [ ] T0 Begin\n" + "".join(tasks))
    (here.repo / "brief.md").write_text(
        "---\ntasks: PLAN.md\nparallel: 3\nforbidden_paths: part0/\n---\nGo.\n"
    )
    here.shell("git config gc.auto 0 && git add -A && git commit -qm Grow && git gc -q")
    here.shell(f"for i in $(seq {size.commits}); do echo $i >> file1.txt; git commit -qam Step$i; done")
    here.shell("git init -q --bare ../origin && git remote add origin ../origin && git push -qu origin HEAD")


def _finished_run(here, size):
    edits = f"for f in $(git ls-files 'part*' | head -{size.changed}); do echo '# Read.' >> $f; done"
    last = f"[ $RALPH_ITERATION = {size.iterations} ] && {{ {edits}; touch ready; {_CLAIM}; }}"
    script = f"cat > /dev/null; echo $RALPH_ITERATION > app.txt; {last}; true"
    return here.start(script, "--foreground", max_iterations=0, retry="none", check="test -e ready")


def _land(here, run, timed):
    timed("pr", run)
    timed("accept", run)
    timed("accept --undo", run)
    here.shell("echo news >> file2.txt && git commit -qam News")
    timed("update", run)
    timed("restore --to start", run)
    timed("restore --to undo", run)
    timed("reject", run)


def _steer(here, timed):
    agent = "--set=agent=custom", f'--set=agent_command=["sh", "-c", "{_WAITS}", "sh"]'
    run = timed("start --prompt=Go.", *agent)
    while "running" not in here.cli("status", run):
        pass
    for words in (
        "say Hello",
        "set retry=9",
        "pause --now",
        "pause",
        "escalate --to=other",
        "kill",
    ):
        timed(words, run)
    for words in "resume", "stop", "fork", "rerun":
        timed(words, run)
    timed("unwatch", timed("watch"))
    timed("panic")
