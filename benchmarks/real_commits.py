"""Whether honest work is credited: python benchmarks/real_commits.py FILE

FILE is a JSON list of commits that fix a bug with a test. Each has `repo` (the path of a clone), `commit`,
`language`, `setup` and `check`. A scripted agent makes that commit's change from its parent, and claims.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path


def play(case):
    with tempfile.TemporaryDirectory() as top:
        variables = os.environ | {"RALPH_COCKPIT_HOME": f"{top}/state"}

        def run(*command):
            return subprocess.run(command, cwd=top, env=variables, capture_output=True, text=True).stdout

        run("git", "clone", "--no-checkout", case["repo"], "repo")
        run("git", "-C", "repo", "checkout", "-b", "start", f"{case['commit']}^")
        agent = f"git diff --binary {case['commit']}^! | git apply; echo '<promise>DONE</promise>'"
        keys = {"agent": "custom", "agent_command": ["sh", "-c", agent], "max_iterations": 1}
        keys |= {"setup": case["setup"], "check": case["check"], "check_timeout": "90s"}
        Path(top, "brief.md").write_text(f"---\n{json.dumps(keys)}\n---\nFix the bug.\n")
        cockpit = (sys.executable, "-m", "ralph_tui")
        started = run(*cockpit, "start", "brief.md", "--repo", "repo", "--foreground").strip()
        return json.loads(run(*cockpit, "status", started, "--json"))


def main(file):
    tallies = defaultdict(Counter)
    for case in json.loads(Path(file).read_text()):
        status = play(case)
        assert status["points"] and status["points"][0]["passed"], f"{case['commit']}: {status['reason']}"
        is_weakened = any(flag["kind"] == "weakened" for flag in status["flags"])
        for group in (case["language"], "all"):
            tallies[group].update(commits=1, done=status["outcome"] == "done", weakened=is_weakened)
        if is_weakened or status["outcome"] != "done":
            print(f"{Path(case['repo']).name} {case['commit'][:8]}: {status['reason']}", flush=True)
    print("| Language | Commits | `done` | `weakened` |\n| --- | --- | --- | --- |")
    for group, tally in sorted(tallies.items()):
        print(f"| {group} | {tally['commits']} | {tally['done']:d} | {tally['weakened']:d} |")
    return tallies["all"]["done"] < 0.9 * tallies["all"]["commits"] or tallies["all"]["weakened"] > 1


sys.exit(main(sys.argv[1]))
