"""`doctor`, with the real agents installed."""

import os
import shutil

from support.world import write


def test_doctor_finds_a_sound_machine_sound(world, model):
    lines = world.cli("doctor").stdout.splitlines()
    assert [line.split()[:2] for line in lines if line.split()[1] not in ("sandbox", "sleep")] == [
        ["ok", subject]
        for subject in ("git", "tmux", "claude", "codex", "gemini", "opencode", "gate", "config", "state")
    ]


def test_doctor_names_each_fault_with_its_remedy(world, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write(world.home, {"config.yaml": "daily_budget: lots\n"})
    write(world.outside, {"tmux": "#!/bin/sh\necho tmux 2.9a\n"})
    (world.outside / "tmux").chmod(0o755)
    # Of the four agents, which are slow to start, only the one without a login stays on PATH.
    (world.outside / "claude").symlink_to(shutil.which("claude"))
    _agents, rest = os.environ["PATH"].split(":", 1)
    report = world.cli("doctor", env={"PATH": f"{world.outside}:{rest}"}, exits=1).stdout
    for words in (
        "tmux 2.9a; 3.2 or later is needed",
        "not logged in",
        "line 1: daily_budget: expected US dollars",
    ):
        assert words in report
