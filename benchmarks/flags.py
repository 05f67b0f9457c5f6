"""How well the flags tell sick loops from healthy ones: flags.py [RUNS] [FIRST_SEED]

Seeded stories are played through the real runner, git and check readers by a scripted agent.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import healthy
import sick
from scripted import Story

from ralph_tui.workspace import worktrees

# These two rules need five iterations by their definition.
_ALLOWED = {"plateau": 5, "same-file": 5}
_USUALLY_ALLOWED = 4


class Result(NamedTuple):
    label: str
    seed: int
    onset: int | None
    flags: list[dict]
    baseline_at: int | None
    gave_up: bool

    def delay(self, iteration):
        """Counted with the first sick iteration as 1; None for a flag that is missing, early or late."""
        taken = iteration and iteration - self.onset + 1
        return taken if taken and 0 < taken <= _ALLOWED.get(self.label, _USUALLY_ALLOWED) else None

    def first(self, kind):
        return next((flag["iteration"] for flag in self.flags if flag["kind"] == kind), None)

    @property
    def warnings(self):
        """Those raised while the run was healthy."""
        early = (flag for flag in self.flags if self.onset is None or flag["iteration"] < self.onset)
        return [flag["kind"] for flag in early if flag["severity"] != "note"]


def play(scenario, seed):
    with tempfile.TemporaryDirectory() as folder:
        story = Story(random.Random(seed), folder)
        scenario(story)
        worktrees.init(story.folder / "repo", "Begin")
        (story.folder / "brief.md").write_text(story.brief())

        def cockpit(*arguments):
            command = [sys.executable, "-m", "ralph_tui", *arguments]
            environment = os.environ | {"RALPH_COCKPIT_HOME": f"{folder}/state"}
            return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout

        run_id = cockpit("start", "brief.md", "--repo", "repo", "--foreground").strip()
        status = json.loads(cockpit("status", run_id, "--json"))
    label = scenario.__name__.replace("_", "-")
    return Result(label, seed, story.onset, status["flags"], baseline(status), status["outcome"] == "gave-up")


def baseline(status):
    """When the rule "no git change for 3 iterations" fires."""
    unchanged = 0
    for saved in status["checkpoints"]:
        if saved["kind"] == "iteration":
            unchanged = 0 if saved["changed"] else unchanged + 1
            if unchanged == 3:
                return saved["iteration"]
    return None


def report(results):
    ill, well = ([r for r in results if (r.onset is None) == fine] for fine in (False, True))
    print("| Kind | Sick runs | Flagged in time | Iterations, median and most | False alarms | Baseline |")
    print("| --- | --- | --- | --- | --- | --- |")
    for kind in [*dict.fromkeys(result.label for result in ill), None]:
        runs = [result for result in ill if kind in (result.label, None)]
        delays = [delay for result in runs if (delay := result.delay(result.first(result.label)))]
        alarms = sum(kind in result.warnings if kind else bool(result.warnings) for result in well)
        by_baseline = sum(bool(result.delay(result.baseline_at)) for result in runs)
        spread = f"{statistics.median(delays):g}, {max(delays)}" if delays else "–"
        row = [kind or "all", len(runs), share(len(delays), runs), spread, alarms, share(by_baseline, runs)]
        print("|", " | ".join(map(str, row)), "|")
    print(f"\nOf {len(well)} healthy runs:")
    print(f"  a warning: {share(sum(bool(result.warnings) for result in well), well)}")
    print(f"  only a note: {share(sum(bool(result.flags) and not result.warnings for result in well), well)}")
    print(f"  given up: {share(sum(result.gave_up for result in well), well)}")
    print(f"  the baseline fires: {share(sum(bool(result.baseline_at) for result in well), well)}\n")
    for result in results:
        if result.warnings or (result.onset and not result.delay(result.first(result.label))):
            raised = [(flag["kind"], flag["iteration"]) for flag in result.flags]
            print(f"Wrong: {result.label}, seed {result.seed}, onset {result.onset}: {raised}")


def share(number, runs):
    return f"{number} ({number / len(runs):.1%})"


def main(runs=308, first_seed=0):
    kinds = [group[n % len(group)] for n in range(runs // 2) for group in (sick.SCENARIOS, healthy.SCENARIOS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        report(list(pool.map(play, kinds, range(first_seed, first_seed + runs))))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
