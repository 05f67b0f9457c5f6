"""What has been seen in clean checkouts. Each entry belongs to one tree and one set of commands."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ralph_tui.engine.held import Run
from ralph_tui.journal.records import CheckResult, TreeId
from ralph_tui.proof.seen import Seen
from ralph_tui.system.digest import digest
from ralph_tui.system.files import write_atomically


def _key(run: Run, tree: TreeId, commands: Sequence[str]) -> str:
    brief = run.brief
    return digest(repr((tree, tuple(commands), brief.error_pattern, brief.setup, brief.copy)).encode())


def load(run: Run, tree: TreeId, commands: Sequence[str]) -> Seen | None:
    with suppress(OSError, ValueError):
        return msgspec.json.decode(_file(run, tree, commands).read_bytes(), type=Seen)
    return None


def save(run: Run, tree: TreeId, commands: Sequence[str], seen: Seen) -> None:
    """Store what was seen. A failed setup is not stored, since its cause often lies outside the tree."""
    if not seen.setup_error:
        run.folder.verdicts.mkdir(exist_ok=True)
        write_atomically(_file(run, tree, commands), msgspec.json.encode(replace(seen, excerpt="")))


def has_passed(run: Run, tree: TreeId, commands: Sequence[str]) -> bool:
    return (found := load(run, tree, commands)) is not None and found.passed


def save_pass(run: Run, tree: TreeId, commands: Sequence[str]) -> None:
    """Store a pass by a judge of whose output nothing may be kept."""
    save(run, tree, commands, Seen(CheckResult(passed=True, errors=0)))


def _file(run: Run, tree: TreeId, commands: Sequence[str]) -> Path:
    return run.folder.verdicts / f"{_key(run, tree, commands)}.json"
