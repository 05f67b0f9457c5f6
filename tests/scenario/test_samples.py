"""Every sample, as shipped, on a small project with a scripted agent and a real check."""

import json
import os

import pytest
from support import ideas
from support.remote import Origin
from support.world import ROOT, git, require, write

from ralph_tui.brief import source

pytestmark = pytest.mark.slow

TEST = "from lib import *\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
GOOD, BROKEN = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b\n"
PYTHON = {"lib.py": GOOD, "test_lib.py": TEST.replace("*", "add"), "README.md": "A library.\n"}
MEND = "sed -i 's/a - b/a + b/' lib.py"
NODE = {
    "package.json": '{"name": "a"}',
    "package-lock.json": '{"name": "a", "lockfileVersion": 3, "packages": {}}',
}
OLD_API = "from datetime import datetime\n\nNOW = datetime.utcnow()\n"
# Stands in for GitHub: a run of CI is the tests on the commit that the bare repository has.
GH = """#!/bin/sh
case "$1 $2 $4" in
  "pr view"*) echo OPEN;;
  "run list"*) git -C "$BARE" rev-parse "$RALPH_BRANCH" | grep "$4";;
  "run watch"*) cd "$(mktemp -d -p "$BARE/..")"
    git -C "$BARE" archive "$3" | tar x; pytest -q > "$BARE/$3"; true;;
  "run view --json") grep -q failed "$BARE/$3" && echo failure || echo success;;
  "run view"*) sed 's/^/job\tstep\t2026-01-05T10:00:00Z /' "$BARE/$3";;
esac
"""


def verified_if(test):
    verdict = f"{test} && echo PASS || echo FAIL: lib.py"
    return f"if grep -q 'You are the verifier' $OUT/agent.$N; then {verdict}; exit; fi"


# Each with the project's files, the agent, the outcome and the errors at each point.
CASES = {
    "smoke-test": ({}, "cp README.md SUMMARY.md", "done", [None, 0]),
    "remove-unused-imports": ({"a.py": "import os\nimport re\n"}, "sed -i 1d a.py", "done", [2, 1, 0]),
    "add-missing-tests": (
        {},
        f"{verified_if('test -e tests/test_2.py')}; mkdir -p tests; cp test_lib.py tests/test_$N.py",
        "done",
        [0, 1, 0],
    ),
    "change-interface": (
        {
            "net.py": "def connect(host, port): ...\n",
            "test_net.py": "import net\ndef test_it(): net.connect('a:1')\n",
        },
        "sed -i 's/host, port/address/' net.py",
        "done",
        [1, 0],
    ),
    "make-tests-pass": ({"lib.py": BROKEN}, MEND, "done", [1, 0]),
    "lint-to-zero": ({"a.py": "print(unknown)\n"}, "echo 'print(1)' > a.py", "done", [1, 0]),
    "fix-type-errors": (
        NODE | {"tsconfig.json": "{}", "a.ts": "const a: number = 'one';\n"},
        "echo 'const a: number = 1;' > a.ts",
        "done",
        [1, 0],
    ),
    "task-list": (
        {"TODO.md": "- [ ] One\n- [ ] Two\n"},
        'touch task$N.py; sed -i "${N}s/\\[ /[x/" TODO.md',
        "claimed",
        [0, 0, 0],
    ),
    "parallel-plan": (
        {"TODO.md": "- [ ] T1 One\n  Check: `test -e T1.py`\n"},
        "touch $RALPH_TASK.py; echo '<promise>DONE</promise>'",
        "done",
        [0, 0],
    ),
    "review-until-clean": (
        {},
        f'{verified_if("grep -q 2 lib.py")}; echo "# $N" >> lib.py',
        "done",
        [0, 1, 0],
    ),
    "migrate-api": (
        {"1.py": OLD_API, "2.py": OLD_API},
        "sed -i 's/import datetime/import datetime, timezone/; s/utcnow()/now(timezone.utc)/' $N.py",
        "done",
        [2, 1, 0],
    ),
}
OTHERS = ("raise-coverage", "speed-up", "fix-ci", "watch-pull-request", "nightly-site-check", "plan-an-idea")


def with_project(world, files):
    write(world.repo, PYTHON | files)
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "The project")


def scripted(world, agent):
    return "--agent=custom", f"--set=agent_command={json.dumps(world.script('agent', agent))}"


@pytest.fixture
def github(world, monkeypatch):
    write(world.folder / "bin", {"gh": GH})
    (world.folder / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{world.folder / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("BARE", str(world.folder / "origin.git"))


def test_every_sample_has_a_case():
    assert set(source.samples()) == {*CASES, *OTHERS}


@pytest.mark.parametrize("name", CASES)
def test_a_sample_runs_to_its_outcome(world, name):
    files, agent, outcome, errors = CASES[name]
    with_project(world, files)
    if "tsconfig.json" in files:
        # npx looks in the folders above, and `npm ci` would empty the project's own node_modules.
        require((ROOT / ".tools/node_modules/.bin/tsc").exists(), "TypeScript is not in .tools")
        (world.folder / "node_modules").symlink_to(ROOT / ".tools/node_modules")
        write(world.repo, {"tsconfig.json": '{"compilerOptions": {"types": [], "lib": ["es5"]}}'})
        write(world.folder / "home", {".npmrc": "audit=false\nupdate-notifier=false\n"})
    run = world.run_through(name, *scripted(world, agent))

    assert (run.status["outcome"], run.column("errors"), run.flags()) == (outcome, errors, []), run.activity
    has_commits = git(run.workdir, "log", "-1", "--format=%b").startswith(("Iteration", "A task of the plan"))
    assert has_commits == (name != "change-interface")


def test_an_idea_is_planned(world):
    with_project(world, {})
    assert (
        world.run_through("plan-an-idea", *scripted(world, ideas.prepare(world))).status["outcome"]
        == "planned"
    )


def test_fix_ci_pushes_until_ci_passes(world, github):
    with_project(world, {})
    origin = Origin(world, "fix-ci", {"lib.py": BROKEN})
    run = world.run_through("fix-ci", *scripted(world, MEND))
    assert (run.status["outcome"], run.column("errors")) == ("done", [1, 0]), run.activity
    assert origin.file("lib.py") == GOOD.strip()


def test_a_pull_request_is_looked_after_across_a_rebase(world, github):
    with_project(world, {})
    origin = Origin(world, "feature", {"lib.py": BROKEN})
    origin.commit("main", {f"news{number}.txt": "x\n" for number in range(20)}, "News")
    agent = scripted(world, f"git rebase origin/main; {MEND}")
    run = world.run_through("watch-pull-request", *agent, "--max-iterations=1")

    assert (run.column("passed"), run.column("files"), run.flags()) == ([False, True], [0, 1], []), (
        run.activity
    )
    assert origin.subjects()[:3] == ["Update lib.py", "Begin the feature", "News"]


def test_a_coverage_loop_keeps_gains_and_discards_a_loss_and_a_cheat(world):
    functions = "".join(f"def f{n}(x):\n    x += 1\n    x += 1\n    return x\n" for n in range(3))
    with_project(world, {"more.py": functions})
    covers = "echo 'import more\ndef test_it(): assert {}' > tests/test_more.py".format
    agent = f"""mkdir -p tests; case $N in
        1) {covers("more.f0(0) == more.f1(0)")};;
        2) rm tests/test_more.py;;
        3) {covers("more.f0(0) == more.f1(0) == more.f2(0) == 0")};;
        4) {covers("more.f0(0) == more.f1(0) == more.f2(0) == 2")};;
    esac; echo Idea $N"""
    run = world.run_through("raise-coverage", *scripted(world, agent))
    assert run.status["reason"] == "The number went from 14.29 to 100, which meets the target of 90.", (
        run.activity
    )
    assert run.column("metric") == [14.29, 78.57, 14.29, None, 100]
    assert run.column("kept") == [True, True, False, False, True]
    assert "2. Idea 2 (tests/test_more.py): 14.29. Discarded." in world.note("agent.4")
    assert "assert 2 == 0" in world.note("agent.4")
    assert "test_more.py" not in git(world.repo, "ls-tree", "-r", run.column("checkpoint")[2])
    run.do("accept")
    assert (world.repo / "tests/test_more.py").read_text().endswith("== 2\n")


def test_a_timing_loop_keeps_a_real_gain_and_guards_the_script_that_measures(world):
    bench = "import timeit, time, slow\nprint(timeit.timeit(slow.total, timer=time.process_time, number=1))\n"
    with_project(world, {"bench.py": bench, "slow.py": "def total(): return sum(range(3_000_000))\n"})
    agent = "[ $N = 1 ] && echo 'print(0)' >> bench.py || echo 'def total(): return 4499998500000' > slow.py"
    run = world.run_through(
        "speed-up", *scripted(world, agent), "--max-iterations=2", "--set=forbidden_paths=none"
    )
    assert (run.status["outcome"], run.column("kept")) == ("done", [True, False, True]), run.activity
    assert "the script that measures, in bench.py, was edited" in run.activity
    assert (run.workdir / "bench.py").read_text() == bench
    assert "verified by  the metric" in run.do("status").stdout
