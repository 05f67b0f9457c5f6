"""The real Claude Code's tool calls and cost, as the cockpit shows them."""

from support.cockpit import cockpit
from support.model import say, use
from support.world import Run


async def test_a_tool_call_expands_and_the_cost_plot_is_one_key_away(world, model):
    model.steps = [
        use("Write", file_path="new.txt", content="written-line\n"),
        use("Bash", command="seq 701 703"),
        say("<promise>DONE</promise>"),
    ]
    Run(world, world.cli("start", "--prompt", "Go.").stdout.strip()).ended()
    async with cockpit() as ui:
        await ui.sees("Bash seq 701 703", "today $0.0")
        await ui.press("enter", "enter")
        await ui.click_on("↳ 703")
        await ui.sees("│ 702")
        await ui.press("k", "enter")
        await ui.sees("│ +written-line")
        await ui.press("enter")
        await ui.sees_no("│ +written-line")
        await ui.press("dollar_sign")
        await ui.sees("Cost $0.0", "axis in cents")
