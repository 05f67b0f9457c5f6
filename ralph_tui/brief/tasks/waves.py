"""The waves at the end of a Kiro plan, which say in JSON what may run together."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from ralph_tui.brief.tasks.links import Entry

_OPENING = re.compile(r'"waves"\s*:\s*(?=\[)')


def stated_in(text: str) -> dict[str, int]:
    """Return the wave of each id that the text's waves name."""
    for opening in list(_OPENING.finditer(text))[-1:]:
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            waves, _ = json.JSONDecoder().raw_decode(text, opening.end())
            lists = [wave["tasks"] if isinstance(wave, dict) else wave for wave in waves]
            return {str(id_): number for number, ids in reversed(list(enumerate(lists))) for id_ in ids}
    return {}


def arranged(entries: Sequence[Entry], stated: dict[str, int]) -> list[Entry]:
    """Return the entries with a section and a batch for each wave.

    A parent goes with its last subtask. Any other task that no wave names, such as a checkpoint, runs alone
    after all that stand above it. If its parent has a wave, it runs alone after that wave.
    """
    parents = {entry.parent for entry in entries}
    sections, latest = list[int](), -1
    for number, entry in enumerate(entries):
        wave = stated.get(entry.task.id or "")
        parents_wave = None if entry.parent is None else stated.get(entries[entry.parent].task.id or "")
        if wave is not None:
            section = 2 * wave
        elif number in parents:
            section = -1
        else:
            section = (latest if parents_wave is None else 2 * parents_wave) // 2 * 2 + 1
        sections.append(section)
        latest = max(latest, section)
    for number, entry in reversed(list(enumerate(entries))):
        if entry.parent is not None:
            sections[entry.parent] = max(sections[entry.parent], sections[number])
    return [
        entry._replace(
            task=entry.task._replace(section=section, batch=number if section % 2 else len(entries) + section)
        )
        for number, (entry, section) in enumerate(zip(entries, sections, strict=True))
    ]
