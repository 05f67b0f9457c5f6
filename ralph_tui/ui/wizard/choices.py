"""The lists of the wizard's first and last step."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from textual.widgets.option_list import Option

from ralph_tui.authoring.draft import BriefWriter
from ralph_tui.brief import editing, sections, source
from ralph_tui.brief.source import BriefSource
from ralph_tui.system.text import one_line, slug
from ralph_tui.ui.outside import shown

_ENDINGS = {
    "start": "Save and start the loop",
    "dry-run": "Save and dry run: it only plans",
    "save": "Save only",
}


class StartingPoint(NamedTuple):
    words: str
    make: Callable[[], BriefSource]
    draft_file: Path | None = None


def starting_points(writer: BriefWriter) -> list[StartingPoint]:
    opened = [writer.opened] if writer.opened else []
    briefs = writer.briefs() if not writer.file else []
    return [
        *(StartingPoint(f"Reopen {brief.filename}", partial(_itself, brief)) for brief in opened),
        *(
            StartingPoint(
                f"Unsaved draft: {one_line(sections.goal(editing.task_of(draft)))}",
                partial(_itself, draft),
                file,
            )
            for file, draft in writer.kept_drafts().items()
        ),
        StartingPoint("From nothing", writer.fresh),
        *(StartingPoint(f"Reopen {path}", partial(writer.reopen, writer.repo / path)) for path in briefs),
        *(StartingPoint(f"Sample: {name}", partial(writer.fresh, name)) for name in source.samples()),
    ]


def _itself(brief: BriefSource) -> BriefSource:
    return brief


def endings(dry_run_first: bool) -> list[Option]:
    order = sorted(_ENDINGS, key=lambda ending: not (dry_run_first and ending == "dry-run"))
    return [Option(shown(_ENDINGS[ending]), id=ending) for ending in order]


def file_name(draft: BriefSource, writer: BriefWriter) -> str:
    """The name of the file that it came from, or a free name made of the goal's first words."""
    if file := writer.file or writer.origin_of(draft):
        return str(file.relative_to(writer.repo) if file.is_relative_to(writer.repo) else file)
    stem, suffix = draft.filename.rsplit(".", 1)
    if stem == "brief":
        stem = slug(" ".join(sections.goal(editing.task_of(draft)).split()[:4]), otherwise=stem)
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.{suffix}" for number in range(1, 1000))
    return next(name for name in names if not (writer.repo / name).exists())
