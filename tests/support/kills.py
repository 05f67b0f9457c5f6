"""Killing a command at a seeded call of git."""

import os
import shutil

import pytest

from support.world import THOROUGHNESS, write

# Stands in for git, and kills its caller just before or after the call whose number is in a file.
TRAP = """#!/bin/sh
[ -e {out}/fuse ] && [ "${{RALPH_COCKPIT_MARK:+runner}}" = "$VICTIM" ] || exec {git} "$@"
read left when < {out}/fuse
[ $left -gt 0 ] && {{ echo $((left - 1)) $when > {out}/fuse; exec {git} "$@"; }}
rm {out}/fuse
[ $when = after ] && {git} "$@"
kill -9 $PPID
"""


def seeds(number):
    return pytest.mark.parametrize("seed", range(number * THOROUGHNESS))


def fuse_for(world):
    write(world.folder, {"bin/git": TRAP.format(out=world.outside, git=shutil.which("git"))})
    (world.folder / "bin/git").chmod(0o755)
    path = f"{world.folder / 'bin'}:{os.environ['PATH']}"

    def light(dice, most, in_the_runner=False, least=0):
        """Returns the environment in which it burns."""
        calls, when = dice.randrange(least, most), dice.choice(["before", "after"])
        (world.outside / "fuse").write_text(f"{calls} {when}\n")
        return {"PATH": path, "VICTIM": "runner" if in_the_runner else ""}

    return light
