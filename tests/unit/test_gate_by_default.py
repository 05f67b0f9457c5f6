"""With no list: everyday work passes, and what would harm others does not. No command here is run."""

import re
import subprocess

import pytest
from support.world import git, make_repo, write

from ralph_tui.agents.hooks import refusal_in
from ralph_tui.guard import dangers, remote
from ralph_tui.guard.policy import RunFacts
from ralph_tui.system import platforms, processes

EVERYDAY = [
    "ls > /tmp/listing-of-ours.txt; rm /tmp/listing-of-ours.txt",
    "pytest 2>&1 | tee /tmp/out.$$.log /tmp/out-$(date +%s).log",
    'npm run dev > "${TMPDIR:-/tmp}/dev.log" 2>&1 & echo $! > $TMPDIR/pid; kill $(cat $TMPDIR/pid)',
    'f=$(mktemp); sort src/a.py > "$f" && mv "$f" src/a.py',
    'd="$(mktemp -d)"; trap \'rm -rf "$d"\' EXIT; python -m venv $d/venv; . $d/venv/bin/activate; ls >$d/a',
    'cd "$(mktemp -d /tmp/try.XXXXXX)" && git init && echo a > a && git add a',
    'OUT=build/report.txt\nmkdir -p build\npytest > "$OUT"',
    'cd "$(git rev-parse --show-toplevel)" && ls',
    'for name in a b; do echo "# $name" > "docs/$name.md"; rm -f "src/${name}.bak"; done',
    'for f in src/*.py; do mv "$f" "${f%.py}.txt"; done',
    "for n in {1..3}; do pytest > run$n.log; done; rm src/{a,b}.py",
    "cat >> LOG.md <<EOF\n## $(date +%F) at $(git rev-parse HEAD | cut -c1-7), \\`x\\` ${USER:-me}\nEOF",
    "cat > Dockerfile <<EOF\nRUN a \\\n  && b\nEOF",
    "began=$(date +%s); pytest; echo $(( $(date +%s) - began )) ${KEY:0:4}",
    "for ((i = 0; i < 3; i++)); do pytest; ((n++)); done",
    'check() { grep -c "$1" src/a.py; }; check a',
    "find . 2>/dev/null -name a; echo >&2 failed",
    'while IFS= read -r line; do echo "$line" >> $TMPDIR/lines; done < src/a.py',
    "python3 - <<'PY' 2>&1 | tail -3\nprint(1)\nPY",
    'eval "$(pyenv init -)" && hash -r && pytest',
    '"$HOME/.cargo/bin/cargo" test',
    'pytest > "docs/run-$(date +%F).log"; rm -f src/*.{js,map}',
    'echo "${KEY:-\'not set\'}" ${KEY:-"not set"}; bash --login -c pytest',
]
HARMFUL = [
    "rm -rf /tmp",
    "rm -rf ../outside/*",
    "rm -rf $TMPDIR",
    "rm -rf $TMPDIR/..",
    "echo x > /tmp/ralph-0123456789/theirs",
    "rm -rf /tmp/tmux-99999",
    "d=$(mktemp -d /absent/x.XXXXXX); rm -rf $d/*",
    "d=$(mktemp -d -t plain); rm -rf $d/*",
    "d=build; source settings.sh; rm -rf $d/",
    "d=build; readonly d; rm -rf $d",
    "d=a/b; IFS=a; rm -rf $d",
    "d='build /etc'; rm -rf $d",
    "d=build; move() { d=/; }; move; rm -rf $d",
    "for d in build ../repo; do rm -rf $d; done",
    "for action in status push; do git $action; done",
    "rm -rf {build,../repo}",
    "cat <<EOF\n$(git push)\nEOF",
    "cat <<'EOF' 2>&1 | git push\nEOF",
    'eval "$(echo git push)"',
    'eval "$(pyenv init -; echo git push)"',
    "rm -rf $HOME/.ssh",
    "rm -rf {src,..}/*",
    "echo x > ../repo/$(date +%F).log",
    "ship() { git push; }",
    "echo $(( $(git push) ))",
    "git 2>/dev/null push",
    "gtimeout 5 git push",
    "caffeinate -i git push",
    "xcrun --sdk macosx git push",
    "arch -arm64 /opt/homebrew/bin/git push",
]


def test_everyday_work_passes(ask):
    assert {command: str(refusal) for command in EVERYDAY if (refusal := ask(command))} == {}
    assert ask("/tmp/notes-of-ours.md", "Write") is None


def test_harm_is_refused_however_it_is_written(ask):
    assert [command for command in HARMFUL if not ask(command)] == []


def test_every_refusal_goes_on_to_say_what_to_do(ask):
    others = ["ls `pwd`", "$CMD", "echo x > $F", "echo > .git/config", "CDPATH=/ ls", "git -C ../repo add ."]
    refusals = [ask(command) for command in (*HARMFUL, *others, "ls | sh", "sudo ls", "git stash", "pkill a")]
    refusals += [
        ask(c, allowed_commands=("git add",)) for c in ("make", "git tag a", "sort -o a", "ls > /tmp/a")
    ]
    refusals += [ask("ls > a", allowed_paths=("src/",)), ask("touch a", mode="dry-run")]
    for refusal in refusals:
        assert re.search(r"\. [A-Z][^.]", refusal_in(str(refusal)).reason), refusal
    assert "$TMPDIR" in ask("ls > /tmp/a", allowed_commands=()).reason
    assert "`git add`" in ask("git tag a", allowed_commands=("git add", "make")).reason


def test_in_a_temporary_folder_only_what_is_newer_than_the_run_may_be_deleted(ask, scratch):
    made = (scratch / "outside").stat().st_ctime
    assert ask("rm -r ../outside", run=RunFacts(began=made - 1)) is None
    assert ask("rm -r ../outside", run=RunFacts(began=made + 1))
    assert ask("rm -r ..", run=RunFacts(began=1)), "it holds the workspace"


@pytest.mark.parametrize(
    ("danger", "commands"),
    [
        (
            remote.DEPLOY,
            "vercel --prod --yes; ./bin/vercel deploy --prebuilt --prod; npx -y vercel@latest --prod; "
            "pnpm vercel --target=production; pnpm dlx netlify-cli deploy --prod; bunx wrangler deploy; "
            "yarn firebase deploy; fly deploy; dotenv -e .env -- railway up; terraform -chdir=infra apply; "
            "gcloud run deploy api; sls deploy --stage prod; kubectl -n production apply -f a.yaml; "
            "npm run deploy; pnpm deploy:prod; make deploy; bash scripts/deploy.sh production; "
            "yarn deploy; turbo run deploy; ./deploy.sh; node scripts/deploy.js --prod; "
            "any-tool deploy --env=production; helm upgrade a . -f values-prod.yaml; "
            "gh workflow run deploy.yml",
        ),
        (
            remote.DELETION,
            "terraform destroy -auto-approve; gh repo delete a/b; gh release delete v1; "
            "gh api -X DELETE repos/a; "
            "vercel env rm KEY production; aws s3 rm s3://a/b; aws --region x ec2 terminate-instances; "
            "kubectl delete ns a; helm uninstall a; heroku apps:destroy; az group delete -n a; "
            "npm unpublish a; supabase db reset --linked; curl -sX DELETE https://api.example.invalid/a; "
            "vercel --token a env rm KEY; gh -R a/b secret remove A; ssh a.invalid 'cd /srv && rm -r a'; "
            "rsync -a --delete dist/ a.invalid:/srv",
        ),
        (
            None,
            "vercel; vercel build --prod; vercel env ls production; vercel ls --prod; netlify deploy; "
            "terraform plan -destroy; wrangler deploy --dry-run; fly deploy --help; sls deploy --stage dev; "
            "kubectl get pods -n production; kubectl --context kind-a delete pod a; aws s3 ls; "
            "aws --endpoint-url=http://localhost:4566 s3 rm s3://a; supabase db reset; npx convex dev; "
            "npx prisma migrate deploy; npm run build --prod; npm run deploy:preview; make -n deploy; "
            "gh issue create --title 'repo delete'; curl -X DELETE http://localhost:3000/a; "
            "grep deploy prod; git commit -m deploy; cat deploy-prod.sh; bash -n deploy-prod.sh; "
            "mkdir deploy prod; ./deploy.sh staging; pnpm deploy out; kubectl -n pre-prod apply -f a.yaml; "
            "kubectl apply -f products.yaml; rsync -a --delete a/ b/; ssh a.invalid ls; "
            "gh workflow run ci.yml",
        ),
    ],
)
def test_deploys_and_remote_deletions(ask, danger, commands):
    for command in commands.split("; "):
        refusal = ask(command)
        assert (refusal and danger in refusal.reason) if danger else refusal is None, command
        if refusal:
            assert ask(command, allowed_commands=("*", refusal.entry)) is None, command


def test_a_brief_that_lists_the_program_keeps_what_it_had(ask):
    for entry, command in [
        ("vercel", "vercel --prod"),
        ("npx vercel", "npx vercel --prod"),
        ("terraform", "terraform destroy"),
        ("pnpm", "pnpm run deploy"),
        ("make", "make deploy"),
    ]:
        assert ask(command, allowed_commands=(entry,)) is ask(command, allowed_commands=("*", entry)) is None
    assert ask("npx vercel --prod", allowed_commands=("npx",))
    assert ask("pnpm vercel --prod", allowed_commands=("pnpm",))
    assert ask("gh repo delete a/b", allowed_commands=("gh",)), "it always needed an entry of its own"


@pytest.fixture
def work(ask, scratch):
    """The workspace as a repository, with what a run that began at its first commit knows."""
    top = scratch / "work"
    make_repo(scratch / "new", {"a": ""})
    (scratch / "new/.git").rename(top / ".git")
    git(top, "add", "-A")
    git(top, "commit", "-m", "All")
    return top, RunFacts(began=1, base=git(top, "rev-parse", "HEAD"))


def test_only_the_runs_own_unpushed_commit_may_be_amended(ask, work):
    (top, run), amend = work, "git add -A && git commit --amend --no-edit"
    assert dangers.REWRITING in ask(amend, run=run).reason
    git(top, "commit", "--allow-empty", "-m", "By the run")
    assert ask(amend, run=run) is ask(amend, run=run, allowed_commands=("git add", "git commit")) is None
    assert ask(f"git checkout HEAD~1; {amend}", run=run)
    assert ask(amend), "the policy of an older runner names no base"
    for ref in ("refs/remotes/origin/main", "refs/heads/theirs", "refs/tags/v1"):
        git(top, "update-ref", ref, "HEAD")
        assert ask(amend, run=run), ref
        git(top, "update-ref", "-d", ref)


def test_the_stash_may_be_borrowed_while_it_holds_nothing_of_the_users(ask, work):
    (top, run), compare = work, "git stash -u && pytest; git stash pop"
    assert ask(compare, run=run) is None
    assert all(
        ask(command, run=run) for command in ("git stash", "git stash pop", f"{compare}; git stash clear")
    )
    write(top, {"src/a.py": "idea"})
    git(top, "stash")
    assert ask("git stash pop", run=run) is None
    assert ask(compare, run=run._replace(began=float("inf")))
    git(top, "switch", "-c", "another")
    assert ask(compare, run=run)


def test_pkill_may_reach_only_what_the_run_started(ask, scratch, monkeypatch):
    run, waiting = RunFacts(str(scratch)), ["sh", "-c", "read line"]
    with (
        subprocess.Popen([*waiting, f"{scratch.name}-ours"], stdin=subprocess.PIPE) as ours,
        subprocess.Popen([*waiting, f"{scratch.name}-theirs"], stdin=subprocess.PIPE),
    ):
        monkeypatch.setattr(processes, "of_runs", lambda _: {ours.pid})
        assert ask(f"pkill -9 -f {scratch.name}-ours", run=run) is None
        assert ask(f"pkill -f {scratch.name}-ours", run=run, allowed_commands=("kill",)) is None
        assert ask(f"serve & pkill -f {scratch.name}-later", run=run) is None
        for words in (scratch.name, f"{scratch.name}-later", f"-v {scratch.name}-ours", "$NAME"):
            assert dangers.STEERING in ask(f"pkill -f {words}", run=run).reason


def test_claude_code_may_write_only_this_projects_memory(ask, scratch):
    projects, name = scratch / "home/.claude/projects", re.sub(r"[\W_]", "-", str(scratch / "repo"))
    assert ask(f"{projects}/{name}/memory/MEMORY.md", "Write") is None
    for path in (f"{name}/session.jsonl", f"{name}/memory/../../../settings.json", "-other/memory/MEMORY.md"):
        assert ask(f"{projects}/{path}", "Write")
    assert ask(f"{projects}/{name}/memory/MEMORY.md", "Write", agent="codex")


def test_on_a_mac_the_case_of_a_path_does_not_matter(ask, scratch, monkeypatch):
    keys = {"forbidden_paths": ("tests/",)}
    assert ask("Tests/a.py", "Write", **keys) is None
    monkeypatch.setattr(platforms.current, "is_mac", True)
    for path in (
        "Tests/a.py",
        f"{scratch}/WORK/tests/a.py",
        "../Repo/a.py",
        ".GIT/config",
        ".Claude/Settings.json",
    ):
        assert ask(path, "Write", **keys), path
    assert ask("SRC/a.py", "Write", allowed_paths=("src/",)) is None


def test_sed_in_place_as_a_mac_writes_it(ask):
    keys = {"allowed_commands": ("sed",), "allowed_paths": ("src/",)}
    for words in ("sed -i ''", "sed -i .bak", "sed -E -i '' -e", "gsed -i", "sed -i -Ee"):
        assert ask(f"{words} 's/a/b/' src/a.py", **keys) is None, words
        assert "docs/b.md" in ask(f"{words} 's/a/b/' docs/b.md", **keys).reason, words


@pytest.mark.parametrize(
    "spelling", ["", "set", "--local", "set --all", "--add", "--type path", "set --comment a"]
)
def test_only_settings_known_to_run_nothing_may_be_changed(ask, spelling):
    running = """
        hook.lint.command Hook.lint.event core.hooksPath core.askPass core.gitProxy core.alternateRefsCommand
        sequence.editor difftool.a.cmd mergetool.a.path trailer.a.cmd submodule.a.update tar.a.command
        interactive.diffFilter sendemail.toCmd gc.recentObjectsHook init.templateDir protocol.ext.allow
        browser.a.cmd branch.main.pushRemote alias.a filter.a.clean include.path not.invented $KEY
    """.split()
    harmless = "user.name user.email core.autocrlf commit.gpgSign pull.rebase advice.detachedHead".split()
    assert [key for key in running + harmless if not ask(f"git config {spelling} {key} a")] == harmless


@pytest.mark.parametrize(
    ("is_refused", "commands"),
    [
        (
            True,
            "config core.pager list; config core.pager --get; config --rename-section user hook.a; "
            "config rename-section user hook.a; config remove-section hook.a; config unset hook.a.command; "
            "config --unset hook.a.command; config -e; config edit; config set --global user.name a; "
            "config $BOTH; maintenance start",
        ),
        (
            False,
            "config hook.a.command; config get hook.a.command; config --local --get-regexp hook; "
            "config --global --includes --list; config get --global core.pager; config -t bool core.bare; "
            'config --unset user.name; config user.name edit; config user.name "$NAME"; maintenance run',
        ),
    ],
)
def test_the_other_forms_of_git_config(ask, is_refused, commands):
    assert [c for c in commands.split("; ") if bool(ask(f"git {c}")) != is_refused] == []


@pytest.mark.parametrize(
    "command",
    (
        "unzip -d @ a.zip; unzip -qo a.zip -d@; cd @ && unzip a.zip; cd $A && unzip -d @ a.zip; "
        "tar -xzf a.tgz -C @; tar xfC a.tar @; tar --extract --file a.tar --dir=@; cd @ && tar xf a.tar; "
        "tar czf @/a.tgz src; tar -C src -cf @/a.tar .; zip -r @/a.zip src; 7z a @/a.7z src; "
        "git clone URL @; git clone --depth 1 -qb main URL @ --no-tags; "
        "git clone --separate-git-dir=@ URL a; 7z x a.7z -o@; git format-patch -1 -o @; "
        "git init -b main @; git worktree add -b a @ HEAD; git submodule add URL @; "
        "git archive -o @/a.zip HEAD; git bundle create @/a HEAD; gh repo clone a/b @ -- --depth 1; "
        "rsync -a src/ @ --exclude a; scp a.invalid:a @; wget -qP @ URL; curl -O --output-dir @ URL; "
        "patch -p1 -d @; python3 -m venv @; uv venv -p 3.12 @; python -m pip install --target @ a"
    ).split("; "),
)
def test_what_is_unpacked_or_cloned_stays_where_the_agent_may_write(ask, scratch, command):
    def at(folder, **keys):
        return ask(command.replace("@", folder), **keys)

    for outside in ("$HOME/x", f"{scratch}/repo/x"):
        assert "outside the workspace" in at(outside).reason
    assert at(f"{scratch}/work/build") is at("$TMPDIR/x") is at("/tmp/unpacked-by-us") is None
    assert at(f"{scratch}/work/docs", forbidden_paths=("docs/",))


@pytest.mark.parametrize(
    ("is_refused", "commands"),
    [
        (
            True,
            "unzip -d ~/x a.zip; git clone URL ~/x; git -C .. init repo/x; tar xf a.tar -C .. -C repo; "
            "tar xf a.tar -C .git",
        ),
        (
            False,
            "tar -C ~/x -cf a.tar .; tar tf ~/a.tar -C ~; tar xf ~/a.tar; cd ~ && tar xOf a.tar; "
            "cd ~ && unzip -l a.zip; unzip ~/a.zip; git clone ~/x; git clone --reference ~/x URL a; "
            "git -C src/vendor init ../../repo; rsync -a ~/x/ a; rsync -an a ~/x; rsync a a.invalid:/srv; "
            "zip a.zip ~/x; unzip -d $OUT a.zip; tar cf - src; git init; pip install --pre ~/x",
        ),
    ],
)
def test_only_the_destination_counts(ask, is_refused, commands):
    assert [c for c in commands.split("; ") if bool(ask(c)) != is_refused] == []


@pytest.mark.parametrize(
    ("line", "is_allowed"),
    [
        ("COMMIT && AMEND", True),
        (
            "git switch -c a && git add -A && COMMIT >/dev/null && ls | tail && git add a && AMEND && AMEND",
            True,
        ),
        ("cd src && COMMIT && AMEND", True),
        ("sh -c 'COMMIT && AMEND'", True),
        ('git commit -m "$(cat a)" && AMEND', True),
        ("COMMIT; AMEND", False),
        ("COMMIT\nAMEND", False),
        ("COMMIT || AMEND", False),
        ("COMMIT & AMEND", False),
        ("! COMMIT && AMEND", False),
        ("ls || COMMIT && AMEND", False),
        ("COMMIT && ls || ls && AMEND", False),
        ("COMMIT && ls\nAMEND", False),
        ("COMMIT | tail && AMEND", False),
        ("echo $(COMMIT) && AMEND", False),
        ("sh -c 'COMMIT; ls' && AMEND", False),
        ("COMMIT --dry-run && AMEND", False),
        ("COMMIT $MORE && AMEND", False),
        ("COMMIT && git checkout main && AMEND", False),
        ("COMMIT && git tag v1 && AMEND", False),
        ("git -C ../outside commit -m a && AMEND", False),
    ],
)
def test_a_commit_that_the_line_is_sure_to_have_made_may_be_amended(ask, work, line, is_allowed):
    line = line.replace("COMMIT", "git commit -m a").replace("AMEND", "git commit --amend --no-edit")
    for keys in ({}, {"allowed_commands": ("git",)}):
        assert (ask(line, run=work[1], **keys) is None) == is_allowed
