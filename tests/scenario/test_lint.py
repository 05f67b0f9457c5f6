"""The `lint` command."""

import json

from support.world import Run, write


def test_lint_advises_without_failing_and_names_the_line_of_a_mistake(world):
    write(
        world.repo, {"ok.md": "Improve things.", "bad.md": "---\nretry: 1\nallowed_paths: [*.py]\n---\nGo."}
    )
    assert "vague-goal: The goal is vague" in world.cli("lint", "ok.md").stdout
    report = json.loads(world.cli("lint", "bad.md", "--json", exits=2).stdout)
    assert not report["valid"] and "line 3" in report["errors"][0] and '"*.py"' in report["errors"][0]
    assert not world.home.exists()


def test_another_tools_prompt_starts_as_it_is_and_start_says_what_it_passes_over(world):
    task = "Set EXIT_SIGNAL: true, and answer <promise>SHIPPED</promise>."
    brief = world.brief("echo 1 > app.txt; echo '<promise>SHIPPED</promise>'", task, description="Ships it")
    started = world.cli("start", brief)
    assert (
        f"Passed over in {brief.name}: description." in started.stderr and "“EXIT_SIGNAL”" in started.stderr
    )
    assert "SHIPPED" not in started.stderr
    assert Run(world, started.stdout.strip()).ended()["outcome"] == "claimed"
