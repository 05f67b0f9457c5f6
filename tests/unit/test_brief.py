"""Reading briefs and the config."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.world import ROOT

from ralph_tui.brief import settings, source
from ralph_tui.brief.model import KEYS, Brief
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.errors import InputError

CLEAN = "---\nretry: 2\ncheck: pytest -q\n---\n修复 the tests.\n"


def brief(front):
    return BriefSource("job.md", f"---\n{front}\n---\nGo.\n").resolve()


def test_a_plain_prompt_is_a_brief_with_the_defaults():
    assert BriefSource("PROMPT.md", "# Goal\n\nretry: 9\n").resolve() == Brief(
        task="# Goal\n\nretry: 9", name="PROMPT"
    )


def test_a_yaml_file_has_a_task_key():
    read = BriefSource("job.yaml", "task: |\n  Go.\n  On.\nretry: 1\n").resolve()
    assert (read.task, read.retry) == ("Go.\nOn.", 1)


@pytest.mark.parametrize(
    ("front", "key", "value"),
    [
        ("duration: 90s", "duration", 90),
        ("duration: 1h30m", "duration", 5400),
        ("duration: 2 hours", "duration", 7200),
        ("duration: 1.5H", "duration", 5400),
        ("duration: None", "duration", None),
        ("max_iterations: 0", "max_iterations", None),
        ("Max-Iterations: '010'", "max_iterations", 10),
        ("retry: 0", "retry", 0),
        ("require_claim: Yes", "require_claim", True),
        ("completion_promise: no", "completion_promise", "no"),
        ("completion_promise: <promise>ALL  GREEN</promise>", "completion_promise", "ALL GREEN"),
        ("model: 3.10", "model", "3.10"),
        ("check: true", "check", ("true",)),
        ("check:\n  - a\n  - b", "check", ("a", "b")),
        ("agent_command: my-agent --say 'a b'", "agent_command", ("my-agent", "--say", "a b")),
        ("workspace: in_place", "commits", False),
        ("forbidden_paths: [“tests/”, ‘docs/’]", "forbidden_paths", ("tests/", "docs/")),
        ("name: “A” or “B”", "name", "“A” or “B”"),
        ("name: '“A”'", "name", "“A”"),
        ("check:\n\xa0\xa0-\xa0make\xa0test", "check", ("make test",)),
    ],
)
def test_values(front, key, value):
    assert getattr(brief(front), key) == value


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("retry: 1\nmax_iteration: 3", "line 3: unknown key max_iteration. The nearest is max_iterations"),
        ("retry: 1\nRetry: 2", "line 3: retry is given twice"),
        ("retry: -1", "line 2: retry: expected a whole number"),
        ("duration: 1:30", "line 2: duration: expected a time with its unit"),
        ("duration: 0s", "above zero"),
        ("check:", "line 2: check: it is empty"),
        ("check: [ -f done ]", "in quotes"),
        ("retry: 1\nnotes: *.log", "line 3: not valid YAML"),
        ('retry: 1\nname: "open\nmodel: x', "line 3: not valid YAML"),
        ("check: ! grep -q TODO a.txt", "line 2: YAML would drop the leading !"),
        ("retry:2", "line 2: expected lines of key: value"),
        ("work_log: ../LOG.md", "inside the repository"),
        ("agent: custom", "needs agent_command"),
        ("agent: gpt", "expected claude, codex, gemini, opencode or custom"),
        ("every: */5 * * * *", 'needs quotes, as in "*/5 * * * *"'),
        ("every: 61 * * * *", "line 2: every: not a cron line"),
        ("every: 0 0 0 * * *", "five fields"),
        ("every: 1h\nmax_files: 3", "needs a precondition"),
        ("every: 1h\nprecondition: x", "needs max_files or max_lines"),
        ("phases: [{chek: x}]", "phase 1: unknown key chek. The nearest is check"),
        ("phases: [a, {duration: 1h}]", "phase 2: duration holds for the whole run"),
        ("verifier: {agent: custom}", "verifier: agent: custom needs agent_command"),
        ("push: yes", "push needs branch"),
        ("branch: --upload-pack=x", "name of a branch"),
        ("mode: report\nbranch: origin/a\npush: on", "only observes"),
        ("check： pytest", "line 2: expected lines of key: value, with a plain colon"),
        (
            "check：pytest\nretry: 1",
            "line 2: not valid YAML (mapping values are not allowed in this context). Write a plain",
        ),
        ("```yaml\nretry: 1\n```", "Remove the ``` lines"),
        ("task: |\n  One.\n  Two.", "here and in the body"),
        ("? [a, b]\n: 1", "line 2: a key must be a word"),
        ("phases: [{? [a]: 1}]", "line 2: a key must be a word"),
        ("check: &a [*a]", "nested too deeply"),
        ("retry: 1\nname: \x1b[1mA", r"line 3: YAML does not allow the invisible character '\x1b'"),
    ],
)
def test_mistakes_are_named(front, message):
    with pytest.raises(InputError, match=re.escape(message)):
        brief(front)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"\n\n{CLEAN}".encode(),
        CLEAN.replace(" ", "\xa0", 3).encode(),
        ("\u200b" + CLEAN.replace(" ", " \u200b")).encode(),
    ],
)
def test_a_brief_reads_the_same_however_it_was_saved(scratch, data):
    (scratch / "job.md").write_bytes(data)
    assert source.from_file(scratch / "job.md").resolve() == BriefSource("job.md", CLEAN).resolve()


def test_a_heading_may_have_a_no_break_space():
    assert BriefSource("job.md", "Hello.\n##\xa0Goal\nGo.").resolve().goal == "Go."


def test_front_matter_that_is_indented_says_so():
    with pytest.raises(InputError, match="line that is not indented"):
        BriefSource("job.md", "  ---\n  retry: 1\n  ---\n  Go.").resolve()


def test_the_command_line_outranks_the_brief_which_outranks_the_defaults():
    layered = BriefSource(
        "job.md", CLEAN, {"check": "make"}, {"retry": "9", "check": "x", "model": "m"}
    ).resolve()
    assert (layered.check, layered.retry, layered.model) == (("make",), 2, "m")


@pytest.mark.parametrize(
    ("written", "raw"),
    [
        ('["a b", c]', ["a b", "c"]),
        ("[a]", ["a"]),
        ("[ -f x ]", "[ -f x ]"),
        ("[[ -f x ]]", "[[ -f x ]]"),
        ("{ a; b; }", "{ a; b; }"),
        ("grep 'a: b' # c=d", "grep 'a: b' # c=d"),
    ],
)
def test_a_value_on_the_command_line(written, raw):
    assert source.assignments([f"Check={written}"]) == {"check": raw}


@given(
    st.lists(st.tuples(st.sampled_from(sorted(KEYS)), st.text(" \t\n:-[]{}'\"*&!#%|>0sm.²\\a", max_size=8)))
)
def test_any_front_matter_gives_a_brief_or_a_clear_error(pairs):
    try:
        assert brief("\n".join(f"{key}: {value}" for key, value in pairs)).task
    except InputError as error:
        assert str(error).startswith("job.md")


@pytest.mark.parametrize("path", sorted((ROOT / "sample_briefs").iterdir()), ids=lambda path: path.stem)
def test_a_sample_is_valid_and_found_by_name(path):
    assert source.from_file(type(path)(path.stem)).resolve().name == path.stem


@pytest.mark.parametrize(
    ("given", "model", "command"),
    [
        ({"agent": "opencode"}, None, ()),
        ({"agent": "opencode", "model": "sonnet"}, "sonnet", ()),
        ({"agent": "gemini"}, "pro", ("npx", "gemini")),
        ({"retry": "1"}, "pro", ("npx", "gemini")),
    ],
)
def test_a_new_agent_does_not_inherit_the_old_ones_model_or_command(given, model, command):
    before = BriefSource("job.md", "---\nagent: gemini\nmodel: pro\nagent_command: npx gemini\n---\nGo.")
    brief = before.with_settings(given).resolve()
    assert (brief.model, brief.agent_command) == (model, command)


@pytest.mark.parametrize(("written", "theme"), [("light", "light"), ("“light”", "light"), ("", None)])
def test_the_theme_is_read_as_any_other_value(tmp_path, monkeypatch, written, theme):
    monkeypatch.setenv("RALPH_COCKPIT_HOME", str(tmp_path))
    (tmp_path / "config.yaml").write_text(f"theme: {written}\n", "utf-8")
    assert settings.load().theme == theme
