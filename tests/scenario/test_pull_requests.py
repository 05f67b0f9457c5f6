"""A pull request's whole life: reviewers push to it, its base moves, it is merged, and a follow-up comes."""

import os
import re
import shutil

import pytest
from support.github import URL, GitHub
from support.remote import Origin
from support.world import BIN, CHECK, CLAIM, git, require, write

TWO_FILES = f"echo $N > file$N; echo $N >> LOG.md; [ $N = 1 ] || {CLAIM}"
LINES = "a\n\n\n\nb\n\n\n\nc\n"
# It changes the first line, and later the last. Of a conflict it keeps its own side.
AGENT = f"""
if grep -q '^<<<' app.txt; then sed -i -e '/^=======/,/^>>>/d' -e '/^<<</d' app.txt
elif [ $N = 1 ]; then sed -i 1s/.*/fixed/ app.txt
else sed -i "$(cat $OUT/line)s/.*/again/" app.txt; fi; {CLAIM}"""


def commit(world, files):
    write(world.repo, files)
    git(world.repo, "add", *files)
    git(world.repo, "commit", "-qm", "The user's own")


@pytest.fixture
def github(monkeypatch):
    require(shutil.which("gh"), "gh is not installed")
    with GitHub() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def test_a_pull_request_has_only_the_work_mentions_nobody_and_keeps_a_reviewers_commit(world, github):
    origin = Origin(world)
    git(world.repo, "remote", "add", "github", "http://github.localhost/owner/repo.git")
    commit(world, {"unpushed": "private\n"})
    run = world.finish("> errors; echo x > LOG.md; echo '@someone ``` fixes #1'", check=CHECK)
    logged_out = dict.fromkeys(["GH_HOST", "GH_TOKEN", "GH_ENTERPRISE_TOKEN"], "")
    assert "is not logged in. Run `gh auth login`" in run.do("pr", env=logged_out, exits=1).stderr
    assert URL in run.do("pr").stdout
    branch, (opened,) = f"autobot/{run.id}", github.pull_requests
    assert git(origin.bare, "diff", "--name-only", "main", branch) == "errors"
    assert (opened["title"], opened["draft"], opened["baseRefName"]) == ("Do the job", True, "main")
    assert "passes on this commit" in opened["body"] and "@someone" in opened["body"]
    assert "@" not in re.sub(r"(?s)````.*````", "", opened["body"])

    origin.commit(branch, {"review": "theirs\n"}, "Review")
    write(run.workdir, {"more": "ours\n"})
    run.do("pr", "--ready")
    assert git(origin.bare, "diff", "--name-only", "main", branch).split() == ["errors", "more", "review"]
    assert [each["draft"] for each in github.pull_requests] == [False]
    assert "3 files" in opened["body"]
    assert run.status["pull_request"] == URL


def test_without_gh_it_pushes_and_prints_the_body(world):
    origin, run, folder = Origin(world), world.finish(TWO_FILES), world.folder / "bin"
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    assert "**Outcome:**" in run.do("pr", env={"PATH": f"{folder}{os.pathsep}{BIN}"}).stdout
    assert git(origin.bare, "show", f"autobot/{run.id}:file2") == "2"


class Published:
    """A run whose first fix is in a pull request."""

    def __init__(self, world):
        commit(world, {"app.txt": LINES})
        self.world, self.origin = world, Origin(world)
        git(world.repo, "remote", "add", "github", "http://github.localhost/owner/repo.git")
        self.run = world.finish(AGENT, check="grep -qE 'fixed|again' app.txt")
        self.branch = f"autobot/{self.run.id}"
        self.run.do("pr")

    def follow_up(self, line):
        write(self.world.outside, {"line": str(line)})
        self.run.do("say", "Once more.")
        self.run.do("resume")
        self.run.ended()

    def push_again(self):
        """Returns whether the agent had to step in."""
        if needed_the_agent := "has resumed" in self.run.do("pr", exits=None).stderr:
            self.run.ended()
        self.run.do("pr")
        return needed_the_agent

    def on_github(self, *commands):
        git(self.origin.colleague, "fetch", "-q")
        for command in commands:
            git(self.origin.colleague, *command.format(f"origin/{self.branch}", self.branch).split())

    def words(self):
        return git(self.origin.bare, "show", f"{self.branch}:app.txt").split()

    def changed(self):
        return git(self.origin.bare, "diff", "--name-only", f"main...{self.branch}").split()


@pytest.mark.parametrize(
    ("reviewed", "line", "words", "needs_the_agent"),
    [
        (LINES.replace("a", "fixed").replace("b", "theirs"), 9, "fixed theirs again", False),
        (LINES.replace("a", "fixed better"), 9, "fixed better b again", False),
        (LINES.replace("a", "fixed better"), 1, "again b c", True),
    ],
)
def test_a_reviewers_commit_is_taken_in_and_the_fix_stays(
    world, github, reviewed, line, words, needs_the_agent
):
    pull = Published(world)
    pull.follow_up(line)
    pull.origin.commit(pull.branch, {"app.txt": reviewed, "review": "x"}, "Review")
    assert pull.push_again() == needs_the_agent
    assert (pull.words(), pull.changed(), len(github.pull_requests)) == (
        words.split(),
        ["app.txt", "review"],
        1,
    )


def test_the_agent_answers_a_review_on_the_reviewers_files_and_its_change_is_a_commit_of_its_own(
    world, github
):
    pull = Published(world)
    pull.origin.commit(pull.branch, {"app.txt": LINES.replace("a", "fixed better")}, "Review")
    pull.origin.commit("main", {"news": "x"}, "News")
    pull.follow_up(1)
    assert not pull.push_again()
    assert (pull.words(), pull.changed()) == (["again", "b", "c"], ["app.txt"])
    assert git(pull.origin.bare, "show", "--name-only", "--format=", pull.branch) == "app.txt"
    subjects = git(pull.origin.bare, "log", "-2", "--format=%s", pull.branch)
    assert subjects.splitlines() == ["Update app.txt", "Merge origin/main"]


def test_the_description_keeps_what_the_agent_said_in_each_round(world):
    Origin(world)
    run = world.finish(f"echo $N > file; echo Round $N, for @someone.; {CLAIM}")
    run.do("say", "--resume", "Once more.")
    run.ended()
    described = run.do("pr").stdout
    assert "- Round 1, for `@someone`.\n- Round 2, for" in described and "<promise>" not in described


def test_a_run_resumes_while_its_pull_request_is_out_of_reach(world, github):
    pull = Published(world)
    write(world.outside, {"line": "9"})
    pull.origin.bare.rename(world.folder / "elsewhere")
    assert "may lack a reviewer's commits" in pull.run.do("say", "--resume", "Once more.").stdout
    assert pull.run.ended()["outcome"] == "done"


def test_a_restore_does_not_take_a_reviewers_commit_off_the_branch(world, github):
    pull = Published(world)
    pull.origin.commit(pull.branch, {"review": "x"}, "Review")
    pull.run.do("update", "--onto", f"origin/{pull.branch}")
    pull.follow_up(9)
    pull.push_again()
    pull.run.do("restore", "--to", "1")
    pull.push_again()
    assert pull.changed() == ["app.txt", "review"]


@pytest.mark.parametrize("by_a_reviewer", ["", "merge -q --no-edit origin/main", "rebase -q origin/main"])
def test_what_the_base_gains_is_never_in_the_pull_request(world, github, by_a_reviewer):
    pull = Published(world)
    pull.origin.commit("main", {"app.txt": LINES.replace("c", "news"), "news": "x"}, "News")
    if by_a_reviewer:
        pull.on_github("checkout -q --detach {0}", by_a_reviewer, "push -qf origin HEAD:{1}")
    pull.follow_up(9)
    assert pull.push_again() == (not by_a_reviewer)
    assert (pull.words(), pull.changed()) == (["fixed", "b", "again"], ["app.txt"])
    assert "news" not in pull.run.do("diff", "--stat").stdout
    assert "LOG.md" not in git(pull.origin.bare, "log", "--format=%s", pull.branch)


@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(
    "merging", [("merge --squash {0}", "commit -qm Squashed"), ("merge --no-ff --no-edit {0}",)]
)
def test_after_a_merge_a_new_pull_request_has_only_the_follow_up(world, github, merging, is_deleted):
    pull = Published(world)
    pull.on_github("checkout -q --detach origin/main", *merging, "push -q origin HEAD:main")
    pull.on_github(*["push -q origin :{1}"] * is_deleted)
    github.pull_requests[0]["merged"] = True
    pull.origin.commit("main", {"app.txt": LINES.replace("a", "fixed later")}, "Build on it")
    assert "has nothing that origin/main lacks" in pull.run.do("pr", exits=1).stderr
    pull.follow_up(9)
    assert not pull.push_again()
    assert (pull.words(), len(github.pull_requests)) == (["fixed", "later", "b", "again"], 2)
    assert github.pull_requests[1]["title"] != github.pull_requests[0]["title"]


def test_from_a_fork_it_pushes_there_and_asks_the_parent(world, github):
    parent, fork = Origin(world), world.folder / "fork.git"
    git(world.repo, "remote", "rename", "origin", "upstream")
    git(world.folder, "clone", "-q", "--bare", parent.bare, fork)
    git(world.repo, "remote", "add", "origin", address := "http://github.localhost/me/repo.git")
    git(world.repo, "config", f"url.{fork}.insteadOf", address)
    git(world.repo, "fetch", "-q", "upstream")
    git(world.repo, "remote", "add", "github", "http://github.localhost/owner/repo.git")
    run = world.finish("> errors", check=CHECK, task="Do the job. This closes #7.")
    run.do("pr")
    run.do("pr", "--title", "A better title")
    (opened,) = github.pull_requests
    assert (opened["headRefName"], opened["title"]) == (f"me:autobot/{run.id}", "A better title")
    assert opened["body"].endswith("\n\nFixes #7")
    assert "autobot" in git(fork, "branch") and "autobot" not in git(parent.bare, "branch")


def test_it_has_the_work_that_the_run_builds_on_and_obeys_the_hooks_in_the_pushed_files(world):
    origin, first = Origin(world), world.finish(f"touch library; {CLAIM}")
    run = world.run_through(world.brief(f"touch use; {CLAIM}", name="next"), "--after", first.id)
    write(world.repo, {".git/hooks/pre-push": "#!/bin/sh\n! ls use || { echo Not use; exit 1; }\n"})
    (world.repo / ".git/hooks/pre-push").chmod(0o755)
    assert "Not use" in run.do("pr", exits=1).stderr and "autobot" not in git(origin.bare, "branch")
    assert "**Outcome:**" in run.do("pr", "--no-hooks").stdout, "gh cannot serve this remote."
    assert git(origin.bare, "diff", "--name-only", "main", f"autobot/{run.id}").split() == ["library", "use"]


def test_a_secret_is_not_pushed(world, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "not-a-real-value")
    origin, run = Origin(world), world.finish(f"echo $SHOP_TOKEN > settings; {CLAIM}", max_iterations=1)
    assert "--force" in run.do("pr", exits=1).stderr and "autobot" not in git(origin.bare, "branch")


@pytest.mark.parametrize("gh_knows", [True, False])
def test_what_a_reviewer_took_out_before_a_squash_does_not_come_back(world, github, gh_knows):
    pull = Published(world)
    write(pull.run.workdir, {"debug": "x"} | ({} if gh_knows else {"feature": "x"}))
    pull.run.do("pr", "-m", "feat: add more")
    assert git(pull.origin.bare, "log", "-1", "--format=%s", pull.branch) == "feat: add more"
    pull.origin.commit(pull.branch, {"app.txt": LINES.replace("a", "fixed better")}, "Review")
    squash = ("checkout -q --detach origin/main", "merge --squash {0}", "rm -qf debug", "commit -qm Squashed")
    pull.on_github(*squash, "push -q origin HEAD:main :{1}")
    github.pull_requests[0]["merged"], github.knows_the_merged = True, gh_knows
    pull.follow_up(9)
    assert not pull.push_again()
    assert (pull.words(), pull.changed()) == (["fixed", "better", "b", "again"], ["app.txt"])
