import pytest
from support.world import write

from ralph_tui.agents.hooks import Refusal
from ralph_tui.brief.model import Brief
from ralph_tui.guard import from_brief, gate
from ralph_tui.guard.policy import RunFacts


@pytest.fixture
def ask(scratch):
    """The gate's refusal of a call under a brief's keys, or None."""
    top = scratch / "work"
    write(top, {"src/a.py": "", "src/vendor/lib.py": "", "docs/b.md": "", "../outside/kept": ""})
    (top / "src/way-out").symlink_to(scratch / "outside")
    (top / "src/alias.py").symlink_to("vendor/lib.py")

    def ask(call, tool="Bash", run=None, **keys):
        brief = Brief(task="t", name="n", **keys)
        policy = from_brief.policy(brief, top, scratch / "repo", run or RunFacts())
        try:
            assert gate.is_allowed(policy, tool, {"command": call, "file_path": call}, str(top))
        except Refusal as refusal:
            return refusal
        return None

    return ask
