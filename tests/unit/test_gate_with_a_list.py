"""What an entry of allowed_commands stands for, and what the form lists. No command here is run."""

import json

import pytest
from support.world import make_repo, write

from ralph_tui.fleet.authoring import proposals
from ralph_tui.fleet.authoring.draft import BriefWriter
from ralph_tui.guard import sandbox


@pytest.mark.parametrize(
    "spellings",
    [
        "pytest; python -m pytest; python3.12 -u -m pytest; .venv/bin/pytest; ./venv/bin/python -m pytest; "
        "uv run pytest; uv run --frozen python -m pytest; poetry run pytest; conda run -n a pytest; "
        "gtimeout 60 pytest; caffeinate -i pytest",
        "pnpm test; pnpm run test; npm t; yarn test; bun run test; pnpm --filter a test; npm run -s test",
        "tsc; npx tsc; npx -y tsc@5; node_modules/.bin/tsc; pnpm exec tsc; bunx tsc",
        "pip install; python3 -m pip install; uv pip install; .venv/bin/pip3 install",
        "./scripts/check.sh; scripts/check.sh; bash scripts/check.sh",
        "make test; make -j4 test; gmake test",
    ],
)
def test_other_spellings_of_an_entry_are_that_entry(ask, spellings):
    each = spellings.split("; ")
    assert [(a, b) for a in each for b in each if ask(f"{b} --quiet", allowed_commands=(a,))] == []


@pytest.mark.parametrize(
    ("entry", "allowed", "refused"),
    [
        ("pytest", "source .venv/bin/activate && pytest", "python -m pytest_evil; python a.py; ./pytest"),
        ("pytest", "/home/a/.local/bin/pytest", "npx pytest; uv run --with a pytest; uv run a"),
        ("pnpm test", "npm test", "bun test; pnpm test:evil; pnpm add a; source .venv/bin/activate"),
        ("pnpm clean", "pnpm run clean", "npx clean; clean"),
        ("npm run", "yarn build", "npm install; bun run a.ts; pnpm add a"),
        ("tsc", "pnpm tsc", "npx -p evil tsc; npx tsc@github:a/b; uvx tsc"),
        ("rm", "grm src/a.py", "npx rm a; python -m rm a; .venv/bin/rm a"),
        ("scripts/", "cd src && sh ../scripts/a/b.sh", "./a.sh; scripts/../a.sh; scripts-2/a.sh; sh $A"),
        ("find -delete", "find src -name '*.pyc' -delete", "find src -delete -fprint a"),
        ("* --help", "docker --help", "docker run --help; docker --help run; ./a.sh --help; sudo --help"),
        ("xcrun simctl", "xcrun simctl list", "xcrun swift"),
        (
            "curl localhost",
            "curl -s -o /dev/null -w '%{http_code}' -X POST -d '{}' http://127.0.0.1:3000/a",
            "curl example.invalid; curl http://localhost@example.invalid; curl -x a localhost; curl -s $URL",
        ),
    ],
)
def test_what_only_looks_like_a_spelling_is_not(ask, entry, allowed, refused):
    assert ask(allowed, allowed_commands=(entry,)) is None
    assert [command for command in refused.split("; ") if not ask(command, allowed_commands=(entry,))] == []


@pytest.mark.parametrize(
    ("is_free", "commands"),
    [
        (
            True,
            "git log --oneline; git -C ../repo status; git branch -a --contains HEAD; git tag -l 'v*'; "
            "git remote -v; git stash list; git config user.name; git merge-base a b; git --version; "
            "ls >/dev/null 2>&1; ls | tee /dev/null; sort -o /dev/null a; ls > $TMPDIR/a; ls > $(mktemp); "
            "sed -n '/^def /,/^$/p' a; sed -E 's/=.*/=x/g' a; lsof -i :3000",
        ),
        (
            False,
            "git branch new; git branch -u a; git tag v1; git remote add a b; git config user.name a; "
            "git config --edit; git config edit; git log --output=a; git -c core.pager=a log; git branch $A; "
            "git config $A.b; ls | tee a; sed 's/a/b/w c' a; sed 's/a/b/e' a; sed '/a/w b' a; "
            "sed 's/[/]/w b/p;s/a/b/w c' a; mktemp ../a.XXX; TMPDIR=.. mktemp; ls > /tmp/a",
        ),
    ],
)
def test_reading_and_scratch_files_need_no_entry(ask, is_free, commands):
    assert [c for c in commands.split("; ") if bool(ask(c, allowed_commands=())) == is_free] == []


def package(**scripts):
    return json.dumps({"scripts": {"test": "vitest", **scripts}, "devDependencies": {"prettier": "3"}})


@pytest.mark.parametrize(
    ("files", "allowed", "refused"),
    [
        (
            {"pyproject.toml": "[project.scripts]\ntide = 'a:b'\n[tool.black]", "uv.lock": ""},
            "uv run pytest; black .; tide --help; uv add a; python scripts/a.py; git add -A; git commit -m a",
            "git push; uv publish; docker run a; ssh a; curl example.invalid",
        ),
        (
            {"package.json": package(), "pnpm-lock.yaml": "", "Makefile": "docs:\n\tmkdocs build\n"},
            "pnpm test:unit; prettier -w .; npx eslint; pnpm add a; make docs; bash scripts/a.sh; kill %1",
            "pnpm publish; npx vercel --prod; brew install a; ../a.sh",
        ),
        (
            {
                "package.json": package(deploy="a", ship="tsc && vercel --prod"),
                "release.sh": "",
                "seed.sh": "",
            },
            "npm test; npm install; ./seed.sh",
            "npm run deploy; npm run ship; ./release.sh",
        ),
        (
            {"go.mod": "", "Makefile": "test:\n\tgo test\nup:\n\t@git push\n"},
            "make test; gofmt -w .",
            "make up",
        ),
        (
            {"package.json": package(), "shell/Cargo.toml": "", "node_modules/go.mod": ""},
            "cd shell && cargo check; bun install; python3 -m json.tool a; git switch -c a; docker --version",
            "go test; bun publish; git reset --hard; git stash",
        ),
        (
            {"package.json": package(), "apps/web/package.json": package(dev="vite", ship="vercel --prod")},
            "cd apps/web && npm run dev",
            "cd apps/web && npm run ship; pnpm --filter web ship",
        ),
    ],
)
def test_the_forms_list(ask, scratch, files, allowed, refused):
    write(scratch / "work", files)
    listed = proposals.propose(scratch / "work", []).commands
    assert [command for command in allowed.split("; ") if ask(command, allowed_commands=listed)] == []
    assert [command for command in refused.split("; ") if not ask(command, allowed_commands=listed)] == []


@pytest.mark.parametrize(
    ("obstacle", "config", "has_list"),
    [(None, "", False), ("No bubblewrap.", "", True), (None, "defaults: {sandbox: false}", True)],
)
def test_the_form_proposes_a_list_only_without_the_sandbox(scratch, monkeypatch, obstacle, config, has_list):
    monkeypatch.setattr(sandbox, "obstacle_to", lambda _: obstacle)
    make_repo(scratch / "repo", {"package.json": package()})
    write(scratch / "state", {"config.yaml": config})
    written = BriefWriter(scratch / "repo").fresh().written()
    assert ("allowed_commands" in written) == has_list


@pytest.mark.parametrize(
    ("line", "is_allowed"),
    [
        ("pytest & wait", True),
        ('pytest & wait $! "$!"', True),
        ("pytest & pytest & wait -n %1 %+ 12", True),
        ('pytest & a=$!; pytest & b="$!"; wait $a "${b}"', True),
        ("wait -- $(cat pids)", True),
        ("wait $(cat pids)", False),
        ("pytest & a=$!; read a; wait $a", False),
        ("pytest & a=$!; a+=$(cat b); wait $a", False),
        ("wait -n -p PATH", False),
        ("wait -np 'a[$(git push)]'", False),
        ("a=$!; ls > $TMPDIR/$a", False),
    ],
)
def test_waiting_for_a_job_needs_no_entry(ask, line, is_allowed):
    assert (ask(line, allowed_commands=("pytest",)) is None) == is_allowed
