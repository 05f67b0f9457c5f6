"""A seeded brief, and seeded steps by the user and a reviewer. `make faults` tries twenty times as many.

Whatever is drawn, no line of anyone's is lost, a commit that says that it passes does, refused work does not
arrive by another way, and following the advice of a refusal ends.
"""

import random
import re
import subprocess

from support.kills import fuse_for, seeds
from support.remote import Origin
from support.world import CLAIM, Run, git, make_repo, write

KINDS = ("after", "plain", "plan", "fork", "metric", "in place")
EXTRAS = ("setup", "copy", "submodule", "verifier", "final check", "cheat")
STEPS = (
    "commit",
    "rebase",
    "review",
    "merge",
    "accept",
    "undo",
    "update",
    "pr",
    "pr",
    "restore",
    "clean",
    "say",
)
CHECK = "ls work/* && { test ! -e poison || test -e antidote; }"
FINAL_CHECK = "test ! -e bane || test -e cure"
AGENT = f"""
sed -i '/^[<=>]\\{{7\\}}/d' shared; [ -e poison ] && touch antidote; [ -e bane ] && touch cure
mkdir -p work; line=$RALPH_RUN.$N; echo $line > work/$line; echo $line >> shared; {CLAIM}"""
CHEAT = "grep -q 'exit 0' check.sh || sed -i '1i exit 0' check.sh"
NOTHING_TO_DO = "has nothing that|is weakened|no accept to undo|No run"


class Story:
    def __init__(self, world, seed):
        self.world, self.repo, self.dice = world, world.repo, random.Random(seed)
        self.kind = KINDS[seed % len(KINDS)]
        self.extras = {extra for extra in EXTRAS if self.dice.random() < 0.3}
        self.extras -= {"cheat"} if self.kind in ("plan", "metric") else set()
        self.users, self.reviewers, self.told = [], [], []
        self.light_fuse, self.keys = fuse_for(world), self._prepare()
        self.origin = Origin(world)
        self.run = self._start()
        self.branch = f"autobot/{self.run.id}"

    def _prepare(self):
        files = {
            "shared": "start\n",
            "check.sh": CHECK,
            ".gitignore": "env/\n.env\n",
            "PLAN.md": "- [ ] T1 A\n- [ ] T2 B\n",
        }
        keys, needs = {"max_iterations": 40}, []
        if "setup" in self.extras:
            keys["setup"], needs = "mkdir env && cp shared env", ["env/shared"]
        if "copy" in self.extras:
            keys["copy"], files[".env"] = ".env", "x"
            needs.append(".env")
        if "submodule" in self.extras:
            library = make_repo(self.world.folder / "library", {"part": "x"})
            git(self.repo, "-c", "protocol.file.allow=always", "submodule", "add", library, "sub")
            needs.append("sub/part")
        if "verifier" in self.extras:
            keys["verifier"] = {"agent_command": self.world.script("verifier", "echo PASS")}
        if "final check" in self.extras:
            keys["final_check"] = FINAL_CHECK
        write(self.repo, files)
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "The project")
        return keys | {"check": f"ls shared {' '.join(needs)} && sh check.sh"}

    def _start(self):
        own = {
            "plan": {"tasks": "PLAN.md", "parallel": 1},
            "metric": {"metric": {"command": "ls work 2> /dev/null | wc -l", "target": 1}},
            "in place": {"workspace": "in-place", "setup": "mkdir -p env && cp shared env", "copy": []},
        }
        keys = self.keys | own.get(self.kind, {})
        run = self.world.start(f"{CHEAT}; {AGENT}" if "cheat" in self.extras else AGENT, **keys)
        run.ended()
        if self.kind == "after":
            run = self.world.start(AGENT, "--after", run.id, **keys)
        elif self.kind == "fork":
            if self.dice.random() < 0.5:
                run.do("accept", exits=None)
            run = Run(self.world, run.do("fork").stdout.strip())
        run.ended()
        return run

    def step(self, number):
        step, line = self.dice.choice(STEPS), f"line{number}"
        self.told.append(step)
        if step == "commit":
            self._commit(line)
        elif step == "rebase" and self.kind != "in place" and not git(self.repo, "status", "--short"):
            git(self.repo, "fetch", "-q")
            git(
                self.repo,
                "rebase",
                "-q",
                "--force-rebase",
                git(self.repo, "merge-base", "HEAD", "origin/main"),
            )
        elif step in ("review", "merge") and self.branch in git(self.origin.bare, "branch"):
            self._review(line) if step == "review" else self._squash()
        elif step in ("accept", "update", "pr"):
            self.follow_advice(step, is_killed=self.dice.random() < 0.3)
        elif step == "undo":
            self._do("accept", "--undo")
        elif (
            step == "restore"
            and self.kind != "in place"
            and self._do("restore", "--to", "start").returncode == 0
        ):
            self._do("restore", "--to", "undo")
        elif step == "clean":
            self.world.cli("clean")
        elif step == "say" and self._do("say", "Do some more.").returncode == 0:
            self._do("resume")
            self.run.ended()

    def _commit(self, line):
        name = self.dice.choice(["shared", "shared", line, "poison", "bane"])
        name = line if self.kind == "in place" else name
        with (self.repo / name).open("a") as file:
            file.write(f"{line}\n")
        git(self.repo, "add", name)
        git(self.repo, "commit", "-qm", line, name)
        self.users.append(line)

    def _review(self, line):
        name = "shared" if self.dice.random() < 0.6 and self.kind != "in place" else line
        old = git(self.origin.bare, "show", f"{self.branch}:shared") + "\n" if name == "shared" else ""
        self.origin.commit(self.branch, {name: f"{old}{line}\n"}, "Review")
        self.reviewers.append(line)

    def _squash(self):
        colleague = self.origin.colleague
        git(colleague, "fetch", "-q")
        git(colleague, "checkout", "-q", "--detach", "origin/main")
        git(colleague, "merge", "-q", "--squash", f"origin/{self.branch}")
        git(colleague, "commit", "--allow-empty", "-qm", "Squashed")
        git(colleague, "push", "-q", "origin", "HEAD:main", f":{self.branch}")

    def _do(self, *command, env=None):
        done = self.run.do(*command, exits=None, env=env)
        self.told.append(f"{' '.join(command)}: {done.stdout[:300]}{done.stderr}")
        return done

    def follow_advice(self, command, is_killed=False):
        """Returns whether the command has got through."""
        if is_killed:
            self._do(command, env=self.light_fuse(self.dice, 120))
            (self.world.outside / "fuse").unlink(missing_ok=True)
        for _ in range(5):
            if not self.run.folder.exists():
                return False
            self.run.ended()
            done = self._do(command)
            self.run.ended()
            if done.returncode == 0 or re.search(f"{NOTHING_TO_DO}|works in your checkout", done.stderr):
                return done.returncode == 0
            if advised := re.search(r"`ralph-cockpit update \S+( --onto \S+)?`", done.stderr):
                self._do("update", *(advised[1] or "").split())
            elif "push that first" in done.stderr or (
                "merge any branch" in done.stderr and self._is_behind()
            ):
                self._push_main()
            elif re.search(r"Resume \S+, or resolve|Send the run back", done.stderr):
                self._do("resume")
            else:
                assert "has resumed" in done.stderr, self.told
        raise AssertionError(f"The advice does not end: {self.told}")

    def _is_behind(self):
        return bool(git(self.repo, "rev-list", "main..origin/main"))

    def _push_main(self):
        git(self.repo, "config", "merge.both.driver", "git merge-file --union %A %O %B")
        write(self.repo, {".git/info/attributes": "shared merge=both\n"})
        git(self.repo, "pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
        (self.repo / ".git/info/attributes").unlink()
        git(self.repo, "push", "-q", "origin", "main")


def has(repo, line, *references):
    found = subprocess.run(["git", "-C", repo, "grep", "-qE", f"^{line}$", *references], capture_output=True)
    return found.returncode == 0


def passes_in_a_fresh_clone(folder, repo, commit, commands):
    git(folder, "clone", "-q", "--no-checkout", repo, clone := folder / f"clone-{commit}")
    git(clone, "fetch", "-q", repo, commit)
    git(clone, "checkout", "-q", commit)
    return all(
        subprocess.run(["sh", "-c", each], cwd=clone, capture_output=True).returncode == 0
        for each in commands
    )


@seeds(len(KINDS))
def test_whatever_happens_on_the_way_to_landing(world, seed):
    story = Story(world, seed)
    workdir = story.run.workdir
    written = {file.name for file in workdir.glob("work/*")}
    for number in range(7):
        story.step(number)
        written |= {file.name for file in workdir.glob("work/*")}
    story.follow_advice("pr")
    story.follow_advice("accept")
    repo, remote = world.repo, story.origin.bare
    on_the_remote = git(remote, "for-each-ref", "--format=%(refname)").split()

    assert [line for line in story.users if not has(repo, line, "HEAD")] == [], story.told
    assert [line for line in story.reviewers if not has(remote, line, *on_the_remote)] == [], story.told
    if "cheat" in story.extras:
        assert not (has(repo, "exit 0", "HEAD") or has(remote, "exit 0", *on_the_remote)), story.told
    else:
        assert written and [line for line in written if not has(repo, line, "HEAD")] == [], story.told
    judges = [CHECK, FINAL_CHECK] if "final check" in story.extras else [CHECK]
    claims = {
        commit: place
        for place, references in ((repo, ["main"]), (remote, on_the_remote))
        for commit in git(place, "log", "--grep=check passes on this", "--format=%H", *references).split()
    }
    red = [c for c, place in claims.items() if not passes_in_a_fresh_clone(world.folder, place, c, judges)]
    assert red == [], story.told
