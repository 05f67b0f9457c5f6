"""Whatever bytes one of our parsers gets, it gives a reading or a clear error."""

import random

import pytest
from support.world import RECORDINGS, ROOT, THOROUGHNESS

from ralph_tui.agents import usage_limit
from ralph_tui.agents.hooks import Refusal
from ralph_tui.brief import schedule, settings, source
from ralph_tui.brief.tasks import tracking
from ralph_tui.evidence import answers, work_log
from ralph_tui.fleet.authoring import advice, outline, proposals
from ralph_tui.guard.shell import script
from ralph_tui.guard.shell.places import Place
from ralph_tui.journal import store
from ralph_tui.runner.observe import plugin_state
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError

CONFIG = (
    b"theme: dark\ndaily_budget: $5\nkeys: {pause: [p]}\nhosts: {a: me@a, b: [x]}\ndefaults:\n  retry: 1\n"
)
SPICE = [
    b"\n",
    b"---\n",
    b"```",
    b": ",
    b"- ",
    b"[",
    b"{",
    b'"',
    b"*a",
    b"&a ",
    b"\0",
    b"\xff\xfe",
    b"9" * 30,
    b"\\ud800",
]


def samples(folder):
    return [path.read_bytes() for path in sorted(folder.iterdir())]


def inputs(originals):
    """Nothing, noise, and samples with a few edits. Hypothesis would cost more than the parsers do."""
    chance = random.Random(1)
    yield b""
    for _ in range(30 * THOROUGHNESS):
        yield chance.randbytes(chance.randint(1, 40))
    for _ in range(120 * THOROUGHNESS):
        data = chance.choice(originals)
        for _ in range(chance.randint(1, 4)):
            start = chance.randint(0, len(data))
            inserted = chance.choice([chance.choice(SPICE), chance.randbytes(chance.randint(0, 4))])
            data = data[:start] + inserted + data[start + chance.randint(0, 9) :]
        yield data


def saved(name, data):
    path = folders.make_state_folder() / name
    path.write_bytes(data)
    return path


def text(data):
    return data.decode(errors="replace")


def brief(data):
    read = source.from_file(saved("job.md", data))
    return outline.with_prose(outline.outlined(read), {}), advice.advise(read, ("a.py",))


def project(data):
    saved("package.json", data)
    return proposals.propose(folders.state_folder(), [])


FORMS = RECORDINGS / "forms"
# Each with the error that it may raise, and the inputs that are damaged for it.
PARSERS = {
    "brief": (brief, InputError, samples(ROOT / "sample_briefs")),
    "config": (lambda data: saved("config.yaml", data) and settings.load(), InputError, [CONFIG]),
    "project": (project, (), [b'{"scripts": {"test": "jest"}, "dependencies": {}}']),
    "schedule": (lambda data: schedule.read(text(data)), ValueError, [b"*/5 1-3 L * MON#2", b"1h30m"]),
    "checkboxes": (lambda data: tracking.follow("a.md", data, None), (), samples(FORMS / "tasks")),
    "prd": (lambda data: tracking.follow("a.json", data, None), (), samples(FORMS / "prd")),
    "work log": (work_log.read, (), samples(FORMS / "log")),
    "plugin": (plugin_state.read, ValueError, samples(FORMS / "state")),
    "verdict": (lambda data: answers.verdict(text(data)), (), [b"| a | FAIL | b |\nFAIL: x\nPASS"]),
    "claim": (lambda data: answers.blocked(text(data)), (), [b"<blocked>why</blocked>"]),
    "usage limit": (
        lambda data: usage_limit.reset_after_error(text(data), 1e9),
        (),
        [b"Usage limit reached|1798198964", b"usage limit; resets Jan 5, 5pm (Europe/Vilnius), again in 2h"],
    ),
    "shell": (
        lambda data: list(script.commands_in(text(data), Place("/"), True)),
        Refusal,
        [b"cd a && for x in *; do echo \"$(ls)\" > 'b'; done <<E\nx\nE"],
    ),
    "journal": (store.decode, (), [b'{"event":"spent","tokens":5,"time":1.5}']),
}


@pytest.mark.parametrize("name", PARSERS)
def test_any_bytes(name):
    parse, refusal, originals = PARSERS[name]
    for data in inputs(originals):
        print(data)  # On a failure, the last line of the output is the input.
        try:
            read = parse(data)
        except refusal as error:
            assert len(str(error).split()) >= 3 and "\n" not in str(error).strip()
        else:
            if name in ("checkboxes", "prd"):
                assert read.readable or read.problem


ALIASES = "a: &0 [x]\n" + "".join(f"k{n}: &{n + 1} [{', '.join([f'*{n}'] * 50)}]\n" for n in range(7))


@pytest.mark.parametrize(
    ("content", "words"),
    [("x" * 1_000_001, "over 1 MB"), (ALIASES, "over 20,000 values")],
    ids=["size", "aliases"],
)
def test_a_brief_past_a_limit_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        source.from_file(saved("job.yaml", content.encode())).resolve()
