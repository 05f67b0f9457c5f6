"""What the proof costs, against the same checkout, setup and checks done by hand."""

import json
import resource
import sys

from rig import machine, medians, milliseconds, row

_SETUP = "python3 -m venv --without-pip .venv"
_CHECK = ".venv/bin/python -m unittest"
_TEST = """import unittest, shapes
class Area(unittest.TestCase):
    def test_area(self):
        self.assertEqual(shapes.area({}), {})
"""
_CHECKS = {"pytest": f"{sys.executable} -m pytest -q", "unittest": _CHECK}
_AGENT = """cat > /dev/null; sleep 1; git status > /dev/null
sed -i 's/+/*/' shapes.py; sed -i 's/3, 4), 12/5, 6), 30/' test_shapes.py
echo '<promise>DONE</promise>'"""
# What a careful colleague would do: commit and check, and then in a new checkout try the final files, the
# original tests and the starting files.
_BY_HAND = f"""set -e
git add -A; git commit -qm Fix; {{check}}
git worktree add -q --detach ../clean HEAD; cd ../clean; {_SETUP}; {{check}}
git checkout -q HEAD~ -- test_shapes.py; {{check}}
git checkout -q HEAD~ -- shapes.py; ! {{check}}"""


def _project(here, files):
    for number in range(files):
        (folder := here.repo / f"part{number // 100}").mkdir(exist_ok=True)
        (folder / f"file{number}.py").write_text(f"VALUE = {number}\n" * 40)
    (here.repo / "shapes.py").write_text("def area(w, h):\n    return w + h\n")
    (here.repo / "test_shapes.py").write_text(_TEST.format("3, 4", 12))
    (here.repo / "pytest.ini").write_text("[pytest]\ntestpaths = test_shapes.py\n")
    (here.repo / ".gitignore").write_text(".venv\n__pycache__\n")
    here.shell("git config gc.auto 0 && git add -A && git commit -qm Project && git repack -adq")


def _from_claim_to_verdict(here, run):
    """Milliseconds. They include the checkpoint, the commit and the check in the worktree."""
    events = list(map(json.loads, here.cli("logs", run, "--json").splitlines()))
    assert events[-1]["outcome"] == "done", events[-1]
    claimed = next(event for event in events if "answer" in event)
    return (events[-1]["time"] - claimed["time"]) * 1000


def verdict():
    for files in (5000, 50_000):
        with machine() as here:
            _project(here, files)
            for name, check in _CHECKS.items():
                _time_the_verdict(here, files, name, check)


def _time_the_verdict(here, files, name, check):
    def ours():
        run = here.start(_AGENT, "--foreground", setup=_SETUP, check=check)
        taken = _from_claim_to_verdict(here, run)
        here.cli("reject", run)
        return taken

    def by_hand():
        own = here.folder / "own"
        here.shell(f"git worktree add -q --detach {own}; cd {own}; {_SETUP}")
        here.shell(f"({_AGENT}) < /dev/null", cwd=own)
        taken = milliseconds(
            lambda: here.shell(f"export PYTHONDONTWRITEBYTECODE=1; {_BY_HAND.format(check=check)}", cwd=own)
        )
        here.shell("git worktree remove --force ../own && git worktree remove --force ../clean")
        return taken

    proof, hand = medians([ours, by_hand], times=3 if files < 10_000 else 1)
    measured, baseline = f"{proof / 1000:.2f} s, {proof / hand:.2f}×", f"by hand {hand / 1000:.2f} s"
    row(f"From the claim to `done`, {files:,} files, {name}", measured, baseline, "1.2×", proof <= 1.2 * hand)


def three_proofs():
    verifier = json.dumps({"agent_command": ["sh", "-c", "cat > /dev/null; echo PASS"]})
    with machine() as here:
        _project(here, 50_000)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        keys = {"setup": _SETUP, "check": _CHECK, "verifier": verifier, "final_check": _CHECK}
        run = here.start(_AGENT, "--foreground", **keys)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert json.loads(here.cli("status", run, "--json"))["outcome"] == "done"
    seconds = after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime
    written = (after.ru_oublock - before.ru_oublock) * 512 / 1e9
    figure = "A whole run with original tests, a verifier and a final check, 50,000 files"
    row(
        figure,
        f"{seconds:.1f} s of CPU, {written:.2f} GB written",
        "",
        "53 s, 2.7 GB",
        seconds < 53 and written < 2.7,
    )
