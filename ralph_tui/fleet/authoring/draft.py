"""Drafting a brief for a repository: what the draft can start from, and saving it as a file."""

import os
import re
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.brief import document, editing, sections, settings, source, values
from ralph_tui.brief.model import KEYS
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.evidence import subjects
from ralph_tui.fleet.authoring import outline, proposals
from ralph_tui.fleet.authoring.starting_point import Kind, StartingPoint
from ralph_tui.fleet.control import start as starting
from ralph_tui.guard import sandbox
from ralph_tui.system import folders
from ralph_tui.system.digest import digest
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import fingerprint, read_if_present, write_atomically
from ralph_tui.system.text import one_line
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git

FinalAction = Literal["save", "dry-run", "plan", "start"]
_FIRST_LIMITS: dict[str, Raw] = {"duration": "30m", "max_iterations": "20", "budget": "5"}
_STARTED = {"start": "", "dry-run": "a dry run of ", "plan": "a planner for "}
_LIKELY_BRIEF = re.compile(r"(?:(?:briefs?|prompts?|loops?|\.?ralph\w*)/)?[^/]+\.md", re.IGNORECASE)
_MOST_BRIEFS = 200
_DRAFTS_OFFERED = 20
# In a sample, these checks give way to the project's own of that kind. Other checks fit its goal, and stay.
_STAND_INS = {"python -m pytest -q": "tests", "ruff check .": "lint", "npx tsc --noEmit": "types"}


class Finished(NamedTuple):
    """How the form has ended: what to tell the user, and any run that was started."""

    words: str
    run: str | None = None


class BriefWriter:
    def __init__(self, where: Path, file: Path | None = None) -> None:
        self.repo = worktrees.top_of(where)
        self.file = file and file.absolute()
        """Where to save the brief, if the user has named a file."""
        self.defaults = settings.load().defaults
        git = Git.at_top(self.repo)
        self.branch = git.branch()
        self.files, self.ignored = tuple(file_names.files(git)), tuple(file_names.ignored(git))
        self.proposal = proposals.propose(self.repo, self.ignored)
        self._fingerprints: dict[Path, object] = {}
        """The files that may be overwritten, as they were when we read or wrote them."""
        key = digest(os.fsencode(self.repo))
        self._drafts = folders.state_folder() / "drafts" / key
        self._opened = self.reopen(self.file) if self.file and self.file.exists() else None

    @cached_property
    def sandbox_obstacle(self) -> str | None:
        return None if sandbox.is_available() else sandbox.obstacles()

    @cached_property
    def starting_points(self) -> list[StartingPoint]:
        kept = [
            StartingPoint("draft", _headline(draft), partial(replace, draft), file, edited=draft)
            for file, draft in self._kept_drafts().items()
        ]
        opened = [self._existing(self.file)] if self.file and self._opened else []
        briefs = [] if self.file else [self._existing(self.repo / path) for path in self.briefs()]
        samples = [self._point("sample", name, partial(self.fresh, name)) for name in source.samples()]
        return [*opened, *kept, self._point("new", "", self.fresh), *briefs, *samples]

    def first_point(self, elsewhere: StartingPoint | None = None) -> StartingPoint:
        """Return where to begin: the sample that was chosen elsewhere, the named file, or a new goal."""
        points = self.starting_points
        if elsewhere and elsewhere.kind == "sample":
            return next(point for point in points if point.title == elsewhere.title)
        return points[0] if self._opened else next(point for point in points if point.kind == "new")

    def briefs(self) -> list[str]:
        """Return the paths of the briefs in the repository."""
        likely = [path for path in self.files if _LIKELY_BRIEF.fullmatch(path)][:_MOST_BRIEFS]
        return [path for path in likely if _is_brief(self.repo / path)]

    def reopen(self, file: Path) -> BriefSource:
        opened = BriefSource(file.name, document.read_text(file))
        self._fingerprints[file] = fingerprint(file)
        return opened

    def fresh(self, sample: str | None = None) -> BriefSource:
        """Return a new draft with the project's own check and setup.

        Nothing is proposed for a key that has a default in config.yaml, unless the sample sets that key.
        """
        draft = source.from_file(source.samples()[sample]) if sample else BriefSource("brief.md", "")
        written = {key: entry.raw for key, entry in draft.written().items()}
        agent = str(self.defaults.get("agent", "claude"))
        proposed = self._proposed(written, is_sample=bool(sample))
        proposed = {key: raw for key, raw in proposed.items() if key in written or key not in self.defaults}
        for key, raw in (proposed | dict.fromkeys(unsupported_keys(agent))).items():
            draft = editing.with_key(draft, key, raw)
        draft = outline.with_prose(outline.outlined(draft), {})
        if self.file and BriefSource(self.file.name, "").is_yaml:
            return _as_yaml(draft, self.file.name)
        return draft

    def complete(self, draft: BriefSource) -> BriefSource:
        """Return the draft with the defaults from config.yaml, as a run would get it."""
        return replace(draft, defaults=self.defaults)

    def goal_of(self, point: StartingPoint) -> str:
        """Return a starting point's goal in one line, or "" for a draft or if there is nothing to read.

        A sample is read as it is shipped, which is quicker than fitting it to the project.
        """
        file = source.samples()[point.name] if point.kind == "sample" else point.file
        with suppress(InputError):
            if point.kind != "draft" and (found := point.edited or (file and source.from_file(file))):
                return _headline(found)
        return ""

    def name_for(self, draft: BriefSource, point: StartingPoint) -> str:
        """Return the name of the draft's own file, or else a free name made of its goal's first words."""
        if file := point.file or self.file:
            return self._relative(file)
        stem, suffix = draft.filename.rsplit(".", 1)
        if stem == "brief":
            stem = subjects.name_for(sections.goal(editing.task_of(draft)), otherwise=stem)
        names = (f"{stem}{f'-{number}' if number > 1 else ''}.{suffix}" for number in range(1, 1000))
        return next(name for name in names if not (self.repo / name).exists())

    def finish(self, draft: BriefSource, point: StartingPoint, name: str, ending: FinalAction) -> Finished:
        """Save the brief, and start whatever the ending asks for."""
        draft = _for_a_plan(draft) if ending == "plan" and not point.file else draft
        file = self.repo / Path(name).expanduser()
        file = file if file.suffix else file.with_suffix(Path(draft.filename).suffix)
        if BriefSource(file.name, "").is_yaml != draft.is_yaml:
            raise InputError(f"The name must end in {Path(draft.filename).suffix}.")
        named = BriefSource(file.name, draft.text, path=str(file.resolve()))
        named = named.with_overrides({} if ending in ("save", "start") else {"mode": ending})
        self.complete(named).resolve()
        is_saved = self._save(file, draft.text)
        # Should the start fail, the next attempt goes on with this file.
        point.file, point.make = file, partial(self.reopen, file)
        point.keep(None)
        if ending == "save":
            state = f"Saved {file}" if is_saved else f"{file} is unchanged"
            return Finished(f"{state}. Start it with `ralph-cockpit start {os.path.relpath(file)}`.")
        run, what = starting.start(named, self.repo).folder.id, _STARTED[ending]
        if is_saved:
            return Finished(f"Saved {file.name}, and started {what}it.", run)
        return Finished(f"Started {what}{file.name}.", run)

    def _point(
        self, kind: Kind, name: str, make: Callable[[], BriefSource], file: Path | None = None
    ) -> StartingPoint:
        draft_file = self._drafts / f"{time.time_ns()}-{secrets.token_hex(2)}.json"
        return StartingPoint(kind, name, make, draft_file, file)

    def _existing(self, file: Path) -> StartingPoint:
        """Return the point for a brief. One that the user has named to work on gets all six parts."""

        def make() -> BriefSource:
            found = self.reopen(file)
            return outline.with_prose(outline.outlined(found), {}) if file == self.file else found

        return self._point("brief", self._relative(file), make, file)

    def _relative(self, file: Path) -> str:
        return str(file.relative_to(self.repo) if file.is_relative_to(self.repo) else file)

    def _kept_drafts(self) -> dict[Path, BriefSource]:
        """Return the unsaved drafts by their files, the newest first."""
        drafts = {}
        for file in sorted(self._drafts.glob("[0-9]*.json"), reverse=True)[:_DRAFTS_OFFERED]:
            with suppress(OSError, CockpitError):
                draft = source.load(file)
                draft.written()
                drafts[file] = draft
        return drafts

    def _save(self, file: Path, text: str) -> bool:
        """Write the brief to `file`.

        Return False, and leave the file untouched, if it has this text already.
        """
        if file.exists() and fingerprint(file) != self._fingerprints.get(file):
            how = "has changed since it was opened" if file in self._fingerprints else "exists already"
            raise CockpitError(f"{file.name} {how}. Type another name under “Save as”.")
        if file.exists() and document.read_text(file) == text:
            return False
        if b"\r\n" in (read_if_present(file) or b""):
            text = text.replace("\n", "\r\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file.resolve(), text.encode(), like_a_user=True)
        self._fingerprints[file] = fingerprint(file)
        return True

    def _proposed(self, written: dict[str, Raw], is_sample: bool) -> dict[str, Raw | None]:
        found = self.proposal
        proposed: dict[str, Raw | None] = {}
        if is_sample:
            given = written.get("check", [])
            kinds = [
                _STAND_INS.get(str(line), "") for line in (given if isinstance(given, list) else [given])
            ]
            own = [found.checks[kind] for kind in kinds if kind in found.checks]
            checks = own if len(own) == len(kinds) else []
        else:
            checks = list(found.checks.values())[:1]
        if checks:
            proposed |= {"setup": _one_or_list(found.setup), "check": _one_or_list(checks)}
        proposed |= {"copy": _one_or_list(found.copy)} if found.copy else {}
        if not is_sample:
            # The sandbox confines whatever a command does, so with it no list of commands is proposed.
            is_confined = not self.sandbox_obstacle and self._may_use_sandbox()
            proposed |= {"allowed_commands": None if is_confined else list(found.commands) or None}
            proposed |= _FIRST_LIMITS
        return proposed

    def _may_use_sandbox(self) -> bool:
        """Tell whether the sandbox may be used. It may unless config.yaml turns it off."""
        return values.switch(self.defaults.get("sandbox", "true"))


def _for_a_plan(draft: BriefSource) -> BriefSource:
    """Return the draft without the proposed time and iterations, which suit only one small run."""
    for key in ("duration", "max_iterations"):
        if editing.value_of(draft, key) == _FIRST_LIMITS[key]:
            draft = editing.with_key(draft, key, None)
    return draft


def _headline(draft: BriefSource) -> str:
    return one_line(sections.goal(editing.task_of(draft))) or "no goal yet"


def _one_or_list(items: Sequence[str]) -> Raw | None:
    return None if not items else items[0] if len(items) == 1 else list(items)


def _is_brief(file: Path) -> bool:
    try:
        written = set(BriefSource(file.name, document.read_text(file)).written()) - {"task"}
    except InputError:
        return False
    return (bool(written - {"name"}) and written <= KEYS.keys()) or file.name.upper() == "PROMPT.MD"


def _as_yaml(draft: BriefSource, filename: str) -> BriefSource:
    start, end, _ = document.front_matter(draft.text, draft.filename)
    return editing.with_task(BriefSource(filename, draft.text[start:end]), editing.task_of(draft))
