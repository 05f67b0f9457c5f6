"""Advice on a brief, the schema, and what is proposed for a project."""

import json

import jsonschema
import pytest
import yaml
from support.world import write

from ralph_tui.brief import document, source
from ralph_tui.brief.keys import Trait
from ralph_tui.brief.model import KEYS, Brief, keys_with
from ralph_tui.brief.source import BriefSource
from ralph_tui.fleet.authoring import advice, proposals, task_order
from ralph_tui.fleet.authoring.schema import of_brief

SOUND = "check: pytest\nduration: 1h\nforbidden_paths: tests/"
BLOCKED = "\n\n## Work log\nIf you are blocked, stop."
FILES = ("src/a.py", "tests/test_a.py", ".env")


def kinds(front, task):
    return [each.kind for each in advice.advise(BriefSource("job.md", f"---\n{front}\n---\n{task}"), FILES)]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Make the failing tests pass.", []),
        ("让失败的测试全部通过。", []),
        ("Refactor src/a.py into two modules.", []),
        ("Fix the parser. Never deploy to production.", []),
        ("修复解析器的错误，不要部署到生产环境。", []),
        ("Improve the code quality.", ["vague-goal"]),
        ("Fix it", ["vague-goal"]),
        ("优化一下代码", ["vague-goal"]),
        ("Rewrite the entire backend in Rust.", ["huge-goal"]),
        ("用 Rust 重写整个后端服务。", ["huge-goal"]),
        ("Run the migration on production.", ["irreversible"]),
        ("把新版本部署到生产环境。", ["irreversible"]),
        ("Do the items in docs/TODO.md.", ["unnamed-task-file"]),
        ("按照TODO.md逐项完成。", ["unnamed-task-file"]),
        ("Fix the parser, then print <promise>FIN</promise>", []),
        ("Fix the parser. Print <promise>ONE</promise>, then <promise>TWO</promise>", ["other-promise"]),
        ("Fix the parser, then set EXIT_SIGNAL: true", ["other-stop"]),
    ],
)
def test_advice_on_a_goal(goal, expected):
    assert kinds(SOUND, goal + BLOCKED) == expected


@pytest.mark.parametrize("goal", ["Make the landing page look more modern.", "把首页做得更美观一些。"])
@pytest.mark.parametrize(("front", "is_taste"), [("", True), ("check: make", False), ("metric: du", False)])
def test_taste_is_no_job_for_a_loop_unless_something_measures_it(goal, front, is_taste):
    assert ("taste" in kinds(front, goal)) == is_taste


def test_advice_on_the_rest():
    goal = "Port src/a.py to asyncio."
    assert kinds("", goal) == ["no-acceptance", "no-prohibitions", "no-blocked-instruction", "no-limit"]
    assert kinds("check: x\nduration: none\nmax_iterations: 0", f"{goal} Do not rename.{BLOCKED}") == [
        "no-limit"
    ]
    assert kinds(f"{SOUND}\nallowed_paths: [src/, scr/, .env]", goal + BLOCKED) == ["path-matches-nothing"]
    assert kinds(f"{SOUND}\ntasks: NOPE.md", goal + BLOCKED) == ["path-matches-nothing"]
    assert kinds("", f"check: pytest\n---\n{goal}")[0] == "keys-in-text"
    assert kinds(f"{SOUND}\nagent_command: ./mine.sh", goal + BLOCKED) == ["unnamed-agent"]
    assert kinds(f"{SOUND}\nagent_command: npx claude", goal + BLOCKED) == []
    chinese = "# 目标\n把 src/a.py 改成异步。\n# 禁止\n不要改测试，不要优化。\n# 工作日志\n卡住时写明原因。"
    assert kinds("verifier: true\nbudget: $5", chinese) == []


@pytest.mark.parametrize("above", ["```markdown", "# A title"])
def test_start_warns_of_settings_that_are_not_at_the_top(above):
    [warning] = advice.unheeded(BriefSource("job.md", f"{above}\n---\n{SOUND}\n---\nFix the parser."))
    assert "forbidden_paths would be read as text" in warning


@pytest.mark.parametrize("name", source.samples())
def test_a_sample_needs_no_advice_and_fits_the_schema(name):
    sample = source.from_file(source.samples()[name])
    start, end, _ = document.front_matter(sample.text, name)
    jsonschema.validate(yaml.safe_load(sample.text[start:end]), schema())
    assert advice.advise(sample, None) == []


def schema():
    return json.loads(json.dumps(of_brief()))


def test_the_schema_has_every_key():
    assert set(schema()["properties"]) == set(KEYS)
    assert set(schema()["definitions"]["phase"]["properties"]) == set(keys_with(Trait.PHASE))


@pytest.mark.parametrize(
    "front", ["chek: x", "duration: 90", "retry: -1", "phases: [{budget: 1}]", "mode: x"]
)
def test_the_schema_refuses_what_we_refuse(front):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(front), schema())


@pytest.mark.parametrize(
    ("files", "check", "setup"),
    [
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, "python3 -m pytest -q", ()),
        (
            {"pyproject.toml": "pytest [", "uv.lock": ""},
            "uv run python -m pytest -q",
            ("uv sync --all-extras",),
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ndev = ['pytest']", ".venv/pyvenv.cfg": ""},
            ".venv/bin/python -m pytest -q",
            ("python3 -m venv .venv", ".venv/bin/pip install -q -e '.[dev]' pytest"),
        ),
        (
            {
                "package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}',
                "pnpm-lock.yaml": "",
            },
            "pnpm run test",
            ("pnpm install --frozen-lockfile",),
        ),
        *(
            (
                {
                    "package.json": '{"scripts": {"test": "jest", "build": "tsc -b"}}',
                    "packages/app/package.json": '{"dependencies": {"core": "*"}}',
                    "packages/core/package.json": f'{{"name": "core", "exports": {{".": "{entry}"}}}}',
                },
                check,
                (),
            )
            for entry, check in [("./dist/a.js", "npm run build && npm run test"), ("./a.ts", "npm run test")]
        ),
        ({"package.json": "[", "tsconfig.json": ""}, "npx tsc --noEmit", ()),
        ({"Cargo.toml": ""}, "cargo test --no-fail-fast", ()),
        ({"go.mod": ""}, "go test ./...", ()),
        ({"go.mod": "", "Makefile": "lint := x\ntest: all\n"}, "make test", ()),
    ],
)
def test_proposals(scratch, files, check, setup):
    write(scratch, files)
    found = proposals.propose(scratch, [".env", ".env.production", "node_modules/"])
    assert (next(iter(found.checks.values())), found.setup, found.copy) == (check, setup, (".env",))


@pytest.mark.parametrize(
    ("files", "check"),
    [
        ({"tests/test_a.py": "def test_a(): ..."}, "python3 -m pytest -q"),
        ({"test_a.py": "import unittest"}, "python3 -m unittest"),
    ],
)
def test_tests_alone_are_enough_for_a_proposal(scratch, files, check):
    write(scratch, files)
    assert proposals.propose(scratch, []).checks == {"tests": check}


@pytest.mark.parametrize(("encoding", "warnings"), [("utf-8", 0), ("utf-16", 0), ("cp1252", 1)])
def test_a_task_list_with_lost_letters_is_pointed_out(scratch, encoding, warnings):
    (scratch / "TODO.md").write_text("- [ ] Draw the café\n", encoding)
    _, found = task_order.of_brief(Brief(tasks="TODO.md"), scratch)
    assert ["Save it as UTF-8" in each.message for each in found] == [True] * warnings


def test_a_project_with_a_lock_file_is_set_up_with_pip_by_someone_who_lacks_its_manager(scratch, monkeypatch):
    groups = "[project]\nname = 'a'\n[dependency-groups]\ntests = ['a>1', 'pytest', {include-group = 'b'}]"
    write(scratch, {"pyproject.toml": groups, "uv.lock": "", ".venv/pyvenv.cfg": "", "bin/uv": ""})
    monkeypatch.setenv("PATH", str(scratch / "bin"))
    assert proposals.propose(scratch, []).setup[-1] == ".venv/bin/pip install -q -e . 'a>1' pytest"
    (scratch / "bin/uv").chmod(0o755)
    assert proposals.propose(scratch, []).setup == ("uv sync --all-extras",)


def test_a_fresh_clone_that_declares_packages_gets_an_environment(scratch, monkeypatch):
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    write(scratch, {"pyproject.toml": "[project]\nname = 'a'\noptional-dependencies.tests = ['pytest']"})
    found = proposals.propose(scratch, [])
    assert found.setup[-1] == ".venv/bin/pip install -q -e '.[tests]' pytest"
    assert found.checks["tests"] == ".venv/bin/python -m pytest -q"
