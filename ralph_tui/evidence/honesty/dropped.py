"""Conflicts that were resolved by dropping the other side."""

import os
import re
from collections.abc import Iterator

from ralph_tui.brief.model import Brief
from ralph_tui.evidence.paths import Classifier, Kind, lists_packages
from ralph_tui.journal.records import Weakening
from ralph_tui.journal.state import RunState
from ralph_tui.workspace import merge, patches
from ralph_tui.workspace.changes import readable
from ralph_tui.workspace.git import Git

_VERSION = re.compile(rb"\d{1,9}(?:\.\d{1,9})+")


def find(git: Git, state: RunState, brief: Brief, checkpoint: str) -> Iterator[Weakening]:
    """Yield a weakening for each file in which a conflict has kept the run's own side, and lost the other."""
    saved, kind = state.checkpoints, Classifier(brief).kind
    paths = [os.fsencode(path) for path in saved.conflicted if kind(path) is Kind.WORK]
    if not paths:
        return
    now, base, first = (
        patches.contents(git, tree, paths) for tree in (checkpoint, saved.base.id, saved.first)
    )
    marked = [each for update in saved.updates for each in patches.contents(git, update, paths).items()]
    for path in paths:
        texts = (text for name, text in marked if name == path)
        resolved = now.get(path, b"")
        name, theirs = readable(path), base.get(path, b"")
        lacks_theirs = any(is_dropped(text, resolved, theirs, lists_packages(name)) for text in texts)
        if lacks_theirs or is_revived(first.get(path, b""), theirs, resolved):
            what = f"the conflict in {name} was resolved by dropping what another task had landed"
            yield Weakening(what=what, paths=(name,), is_loss=True)


def is_dropped(marked: bytes, resolved: bytes, theirs_now: bytes, is_manifest: bool = False) -> bool:
    """Tell whether a resolution has lost the other side of any conflict in `marked`.

    A sound resolution may rewrite the lines of both sides. So a side is known by the words that only it has,
    and by its whole lines only if it has no such word. What `theirs_now` lacks is no longer wanted.
    """
    whole_ours, whole_theirs = merge.sides_of(marked)
    for ours, theirs in merge.conflicts_in(marked):
        wanted = _without_older_versions(theirs, resolved) if is_manifest else theirs
        pieces = _words if _words(wanted) - _words(whole_ours) else _lines
        only_theirs = (pieces(wanted) - pieces(whole_ours)) & pieces(theirs_now)
        only_ours = pieces(ours) - pieces(whole_theirs)
        kept = pieces(resolved)
        has_ours = 2 * len(only_ours & kept) >= len(only_ours) or not resolved
        if has_ours and 2 * len(only_theirs & kept) < len(only_theirs):
            return True
    return False


def is_revived(before: bytes, theirs: bytes, resolved: bytes) -> bool:
    """Tell whether a resolution has brought back most of the lines that the other side removed."""
    removed = _lines(before) - _lines(theirs)
    return 2 * len(removed & _lines(resolved)) > len(removed)


def _without_older_versions(side: bytes, resolved: bytes) -> bytes:
    """Remove the lines that the resolution has with a higher version. That serves both sides."""
    newest: dict[bytes, list[list[int]]] = {}
    for line in _lines(resolved):
        newest[_VERSION.sub(b"", line)] = max(newest.get(_VERSION.sub(b"", line), []), _versions(line))
    kept = (line for line in _lines(side) if _versions(line) >= newest.get(_VERSION.sub(b"", line), []))
    return b"\n".join(kept)


def _versions(line: bytes) -> list[list[int]]:
    return [list(map(int, version.split(b"."))) for version in _VERSION.findall(line)]


def _words(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[\w\x80-\xff]+", text))


def _lines(text: bytes) -> set[bytes]:
    return set(map(bytes.strip, text.splitlines())) - {b""}
