"""One night in which the features meet: from an idea to a pull request, with nobody touching git."""

import subprocess

from support import ideas
from support.remote import Origin
from support.world import CLAIM, Run, git, until, waits_for, write

TASKS = {
    "T1": "Parse with a new package",
    "T2": "Draw with a new package",
    "T3": "Round the amounts",
    "T4": "Solve the hard part",
    "T5": "Add the fee",
    "T6": "Serve the total (depends on T1, T5)",
}
TEST = """\
import os, socket, unittest
class T(unittest.TestCase):
    def test_it(self):
        with socket.create_server(("127.0.0.1", int(os.environ["RALPH_PORT"]))):
            import {0}
            self.assertEqual({0}.value(), 42)
"""
WORK = "echo 'def value(): return 6 * 7' > m$RALPH_TASK.py"
AGENT = f"""
case $RALPH_TASK.$N in
.*) cp "$OUT"/plan/* .;;
T[12].1) {waits_for("main-has-moved")}; echo "package-$RALPH_TASK==1" >> requirements.txt; {WORK};;
T[12].*) sed -i '/^[<=>]\\{{7\\}}/d' requirements.txt;;
T3.1) echo '<blocked>Half up, or half to even?</blocked>'; exit;;
T4.*) [ "$RALPH_MODEL" = strong ] || exit 0; {WORK};;
T5.1) echo 'def value(): return 0' > mT5.py; sed -i s/42/0/ test_mT5.py;;
*) {WORK};;
esac; {CLAIM}"""


def test_an_idea_ends_as_one_pull_request_with_a_proven_commit_for_each_task(world):
    write(
        world.repo,
        {"test_old.py": ideas.OLD_TEST, "requirements.txt": "six\n", ".gitignore": "__pycache__\n"},
    )
    git(world.repo, "add", "-A")
    git(world.repo, "commit", "-qm", "The project")
    origin = Origin(world)
    lines = (
        f"- [ ] {id} {words}\n  Tests: test_m{id}.py\n  Check: `{ideas.CHECK} test_m{id}`\n"
        for id, words in TASKS.items()
    )
    write(
        world.outside / "plan",
        {"PLAN.md": "".join(lines)} | {f"test_m{id}.py": TEST.format(f"m{id}") for id in TASKS},
    )
    planner = world.finish(AGENT, mode="plan", check=ideas.CHECK, retry=1, escalate=[{"model": "strong"}])

    plan = Run(world, planner.do("go").stdout.strip())
    until(lambda: plan.status["children"])
    origin.commit("main", {"news.txt": "from a colleague\n"}, "Tell the news")
    world.signal("main-has-moved")
    until(lambda: plan.status["state"] == "ended", timeout=150)
    morning = plan.do("status").stdout
    assert plan.status["outcome"] == "partial" and "asks: Half up, or half to even?" in morning
    assert "adds the dependency package-t1" in morning.lower()

    plan.do("say", "--resume", "Half up.")
    plan.reaches(outcome="done")
    described = plan.do("pr").stdout
    assert (
        described.index("adds the dependency") < described.index("Outcome")
        and "landed, commit" not in described
    )
    clone, branch = world.folder / "fresh", f"origin/autobot/{plan.id}"
    git(world.folder, "clone", "-q", origin.bare, clone)
    commits = git(clone, "rev-list", "--reverse", f"origin/main..{branch}").split()
    assert sorted(git(clone, "log", "-1", "--format=%s", commit)[:2] for commit in commits) == list(TASKS)
    for commit in commits:
        git(clone, "checkout", "-q", commit)
        assert "it passed its own check and added no failure" in git(clone, "log", "-1", "--format=%b")
        subprocess.run(f"RALPH_PORT=0 {ideas.CHECK}", shell=True, cwd=clone, check=True, capture_output=True)
    assert "The check passes on this commit" in git(clone, "log", "-1", "--format=%b")
    assert (clone / "news.txt").exists() and not {"PLAN.md", "LOG.md"} & {
        file.name for file in clone.iterdir()
    }
    assert sorted((clone / "requirements.txt").read_text().split()) == [
        "package-T1==1",
        "package-T2==1",
        "six",
    ]
    assert (clone / "test_mT5.py").read_text() == TEST.format("mT5")
