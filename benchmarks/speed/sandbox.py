"""What the sandbox adds to a command."""

import statistics
from itertools import pairwise

from rig import machine, row

_COMMANDS = 40
_BLOCKED = "#!/bin/sh\nexit 1\n"


def _per_command(here, **keys):
    """The milliseconds from one command of a check to the next, in a brief with a final check to hide."""
    stamp = "date +%s%N >> stamps"
    (brief := here.folder / "brief.md").write_text(
        f"---\ncheck: [{', '.join([stamp] * _COMMANDS)}]\nfinal_check: 'true'\n---\nGo.\n"
    )
    options = [f"--set={key}={value}" for key, value in keys.items()]
    agent = ("--agent=custom", "--set=agent_command=true", "--set=max_iterations=1", "--foreground")
    run = here.cli("start", str(brief), *agent, *options)
    stamps = (here.state / "worktrees" / run / "stamps").read_text().split()[:_COMMANDS]
    return statistics.median((int(after) - int(before)) / 1e6 for before, after in pairwise(stamps))


def confinement():
    for stored in (1, 500):
        with machine() as here:
            here.ended_runs(stored)
            for key in (".ssh/id_ed25519", ".aws/credentials"):
                (here.folder / key).parent.mkdir()
                (here.folder / key).touch()
            bare, added = _per_command(here, sandbox="false"), {}
            added["bubblewrap"] = _per_command(here) - bare
            (blocked := here.folder / "blocked").mkdir()
            (blocked / "bwrap").write_text(_BLOCKED)
            (blocked / "bwrap").chmod(0o755)
            here.env["PATH"] = f"{blocked}:{here.env['PATH']}"
            added["Landlock"] = _per_command(here) - bare
        figure = ", ".join(f"{kind} {time:.0f} ms" for kind, time in added.items())
        baseline, met = f"the command alone {bare:.0f} ms", max(added.values()) <= 30
        row(f"What the sandbox adds, beside {stored} runs", figure, baseline, "30 ms", met)
