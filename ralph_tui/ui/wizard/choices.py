"""The lists of the wizard's first and last step."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.widgets.option_list import Option

from ralph_tui.authoring.draft import Writing
from ralph_tui.brief import editing, sections, source
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.text import one_line, slug
from ralph_tui.ui.outside import shown

_ENDINGS = {
    "start": "Save and start the loop",
    "dry-run": "Save and dry run: it only plans",
    "save": "Save only",
}


class Beginning(NamedTuple):
    words: str
    make: Callable[[], BriefSource]
    draft_file: Path | None = None


def beginnings(writing: Writing) -> list[Beginning]:
    opened = [writing.opened] if writing.opened else []
    briefs = writing.briefs() if not writing.file else []
    return [
        *(Beginning(f"Reopen {brief.filename}", partial(_itself, brief)) for brief in opened),
        *(
            Beginning(
                f"Unsaved draft: {one_line(sections.goal(editing.task_of(draft)))}",
                partial(_itself, draft),
                file,
            )
            for file, draft in writing.kept_drafts().items()
        ),
        Beginning("From nothing", writing.fresh),
        *(Beginning(f"Reopen {path}", partial(writing.reopen, writing.repo / path)) for path in briefs),
        *(Beginning(f"Sample: {name}", partial(writing.fresh, name)) for name in source.samples()),
    ]


def _itself(brief: BriefSource) -> BriefSource:
    return brief


def endings(dry_run_first: bool) -> list[Option]:
    order = sorted(_ENDINGS, key=lambda ending: not (dry_run_first and ending == "dry-run"))
    return [Option(shown(_ENDINGS[ending]), id=ending) for ending in order]


def file_name(draft: BriefSource, writing: Writing) -> str:
    """The one that it came from, or a free one made of the goal's first words."""
    if file := writing.file or writing.origin_of(draft):
        return str(file.relative_to(writing.repo) if file.is_relative_to(writing.repo) else file)
    stem, suffix = draft.filename.rsplit(".", 1)
    if stem == "brief":
        stem = slug(" ".join(sections.goal(editing.task_of(draft)).split()[:4]), otherwise=stem)
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.{suffix}" for number in range(1, 1000))
    return next(name for name in names if not (writing.repo / name).exists())
