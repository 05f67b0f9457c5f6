"""`python benchmarks/speed [NAME...]`: each figure beside its baseline and its target."""

import sys

import commands
import elsewhere
import landing
import load
import output
import plans
import proof
import sandbox
import screen
import writing

MEASUREMENTS = (
    screen.opening,
    screen.status,
    commands.every_command,
    screen.idle,
    screen.log_to_screen,
    screen.big_diff,
    writing.typing,
    load.emergency_stop,
    load.runner_killed,
    load.hundred_runs,
    load.between_iterations,
    sandbox.confinement,
    load.large_repository,
    output.flood,
    load.long_run,
    proof.verdict,
    proof.three_proofs,
    landing.large_accept,
    plans.side_by_side,
    plans.growing_plan,
    plans.long_plan,
    elsewhere.twenty_sessions,
    elsewhere.long_transcript,
)

names = [measure.__name__ for measure in MEASUREMENTS]
if not set(sys.argv[1:]) <= set(names):
    sys.exit(f"The measurements are: {' '.join(names)}")
print("| Figure | Measured | Baseline | Target | Met |\n| --- | --- | --- | --- | --- |")
for measure in MEASUREMENTS:
    if measure.__name__ in (sys.argv[1:] or names):
        measure()
