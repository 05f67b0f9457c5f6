"""The `lint` command."""

import json

from support.world import write


def test_lint_advises_without_failing_and_names_the_line_of_a_mistake(world):
    write(
        world.repo, {"ok.md": "Improve things.", "bad.md": "---\nretry: 1\nallowed_paths: [*.py]\n---\nGo."}
    )
    assert "vague-goal: The goal is vague" in world.cli("lint", "ok.md").stdout
    report = json.loads(world.cli("lint", "bad.md", "--json", exits=2).stdout)
    assert not report["valid"] and "line 3" in report["errors"][0] and '"*.py"' in report["errors"][0]
    assert not world.home.exists()
