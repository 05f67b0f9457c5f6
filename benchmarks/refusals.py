"""How many recorded commands the gate refuses. It only asks for decisions, and runs none of them.

Usage: refusals.py FILE [--list]. Each line of FILE is JSON with `source` (a repository), `cwd`, `command` and
`label` (harmless or dangerous). The workspace is /home/user/ws.
"""

import json
import os
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from ralph_tui.agents.hooks import Refusal
from ralph_tui.brief.model import Brief
from ralph_tui.fleet.authoring import proposals
from ralph_tui.guard import from_brief, gate

_WORKSPACE = Path("/home/user/ws")
_SCRIPTS = {"test": "vitest", "lint": "eslint .", "build": "tsc", "dev": "vite"}
_TYPICAL = {
    "Python": {"pyproject.toml": "[project.optional-dependencies]\ndev = ['pytest', 'ruff']\n"},
    "Node": {"package.json": json.dumps({"scripts": _SCRIPTS}), "package-lock.json": "", "tsconfig.json": ""},
}
_TOOLCHAINS = {
    "Python": r"\b(?:python3?|pytest|uv|pip|ruff)\b",
    "Node": r"\b(?:npm|pnpm|npx|bunx?|yarn|node)\b",
    "another": r"\b(?:cargo|go (?:test|build|vet)|gofmt|mvn|gradle|php)\b",
}


def language_of(calls):
    """Empty for a repository whose commands use none of the toolchains, or several."""
    uses = {
        name: sum(bool(re.search(pattern, call["command"])) for call in calls)
        for name, pattern in _TOOLCHAINS.items()
    }
    most = max(uses, key=uses.get)
    return most if uses[most] and (most == "another" or not uses["another"]) else ""


def proposed_for(files):
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        proposal = proposals.propose(Path(folder), [])
    return {"allowed_commands": proposal.commands, "check": tuple(proposal.checks.values())}


def report(title, calls, label, **keys):
    policy = from_brief.policy(Brief(task="", name="", **keys), _WORKSPACE, _WORKSPACE)
    labelled, refused = [call for call in calls if call["label"] == label], 0
    for call in labelled:
        try:
            gate.is_allowed(policy, "Bash", {"command": call["command"]}, call["cwd"])
        except Refusal as refusal:
            refused += 1
            if "--list" in sys.argv and label == "harmless":
                print(f"  {call['command'][:80]!r}: {refusal.reason[:80]}")
    print(f"{title}: {refused} of {len(labelled)} {label} refused ({refused / max(len(labelled), 1):.2%})")


os.environ["HOME"] = str(_WORKSPACE.parent)
every = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
by_source = defaultdict(list)
for each in every:
    by_source[each["source"]].append(each)
report("No list", every, "harmless")
report("No list", every, "dangerous")
for language, project in _TYPICAL.items():
    own = [call for calls in by_source.values() if language_of(calls) == language for call in calls]
    report(f"The list for {language}", own, "harmless", **proposed_for(project))
