"""A brief may hold any text, whatever the locale."""

import json

import pytest
from support.world import git

ASCII = {"LANG": "C", "LC_ALL": "C"}
# As in Latin-1, Python then does not turn to UTF-8 by itself.
LEGACY = ASCII | {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize("locale", [ASCII, LEGACY], ids=["C", "legacy"])
def test_text_outside_the_locale_reaches_the_agent_the_check_and_git(world, locale):
    agent = 'echo 潮 > 汐.txt; echo "$LC_ALL" > "$OUT/locale"; echo Añadido'
    keys = {"name": "潮汐 tide", "task": "Écris 潮.", "check": "grep -q 潮 汐.txt"}
    run = world.start(agent, "--set", "work_log=日志.md", env=locale, **keys)
    assert run.ended()["outcome"] == "done"
    assert "Écris 潮." in run.prompt(1) and "日志.md" in run.prompt(1)
    assert world.note("locale") == "C"
    assert git(run.workdir, "show", "HEAD:汐.txt") == "潮"
    assert json.loads(run.do("status", "--json", env=locale).stdout)["name"] == "潮汐 tide"
    assert "tide" in run.do("status", env=locale).stdout
