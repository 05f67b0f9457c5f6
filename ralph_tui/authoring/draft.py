"""What the wizard works on: a repository, the briefs to start from, and the file that results."""

import hashlib
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ralph_tui.agents.catalog import unsupported_keys
from ralph_tui.authoring import outline, proposals
from ralph_tui.brief import document, editing, source
from ralph_tui.brief.model import KEYS
from ralph_tui.brief.source import BriefSource
from ralph_tui.brief.values import Raw
from ralph_tui.config import settings
from ralph_tui.fleet import start as starting
from ralph_tui.guard import sandbox
from ralph_tui.system import folders
from ralph_tui.system.errors import CockpitError, InputError
from ralph_tui.system.files import fingerprint, read_if_present, write_atomically
from ralph_tui.workspace import file_names, worktrees
from ralph_tui.workspace.git import Git

FinalAction = Literal["save", "dry-run", "start"]
_FIRST_LIMITS: dict[str, Raw] = {"duration": "30m", "max_iterations": "20", "budget": "5"}
_LIKELY_BRIEF = re.compile(r"(?:(?:briefs?|prompts?|loops?|\.?ralph\w*)/)?[^/]+\.md", re.IGNORECASE)
_MOST_BRIEFS = 200
_DRAFTS_OFFERED = 5
# A sample's other checks were written for its goal, and stay.
STAND_INS = {"python -m pytest -q": "tests", "ruff check .": "lint", "npx tsc --noEmit": "types"}


class WizardResult(NamedTuple):
    words: str
    run: str | None = None


class BriefWriter:
    def __init__(self, where: Path, file: Path | None = None) -> None:
        self.repo = worktrees.top_of(where)
        self.file = file and file.absolute()
        """Where to save, if that is settled."""
        self.defaults = settings.load().defaults
        git = Git.at_top(self.repo)
        self.files, self.ignored = tuple(file_names.files(git)), tuple(file_names.ignored(git))
        self.proposal = proposals.propose(self.repo, self.ignored)
        self._ours: dict[Path, object] = {}
        """The files that may be overwritten, as they were when we read or wrote them."""
        drafts = folders.state_folder() / "drafts" / hashlib.sha256(os.fsencode(self.repo)).hexdigest()[:16]
        self._draft_file = drafts / f"{time.time_ns()}.json"
        self.opened = self.reopen(self.file) if self.file and self.file.exists() else None

    @cached_property
    def sandbox_obstacle(self) -> str | None:
        return sandbox.obstacle()

    def briefs(self) -> list[str]:
        """The briefs that are in the repository."""
        likely = [path for path in self.files if _LIKELY_BRIEF.fullmatch(path)][:_MOST_BRIEFS]
        return [path for path in likely if _is_brief(self.repo / path)]

    def reopen(self, file: Path) -> BriefSource:
        opened = outline.outlined(BriefSource(file.name, document.read_text(file)))
        self._ours[file] = fingerprint(file)
        return opened

    def origin_of(self, draft: BriefSource) -> Path | None:
        return next((file for file in reversed(self._ours) if file.name == draft.filename), None)

    def fresh(self, sample: str | None = None) -> BriefSource:
        """A new draft with the project's own check and setup. The defaults in config.yaml hold."""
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
        return replace(draft, defaults=self.defaults)

    def keep_draft(self, draft: BriefSource) -> None:
        """Save the draft, so that neither Escape nor a lost connection loses it."""
        folders.make_state_folder()
        self._draft_file.parent.mkdir(parents=True, exist_ok=True)
        draft.save(self._draft_file)

    def kept_drafts(self) -> dict[Path, BriefSource]:
        """The newest first."""
        drafts = {}
        for file in sorted(self._draft_file.parent.glob("[0-9]*.json"), reverse=True)[:_DRAFTS_OFFERED]:
            with suppress(OSError, CockpitError):
                drafts[file] = source.load(file)
        return drafts

    def go_on_with(self, file: Path) -> None:
        """From now on this draft is kept in place of that one."""
        with suppress(FileNotFoundError):
            file.replace(self._draft_file)

    def finish(self, draft: BriefSource, name: str, ending: FinalAction) -> WizardResult:
        if not name.strip():
            raise InputError("Give the file a name.")
        file = self.repo / Path(name.strip()).expanduser()
        file = file if file.suffix else file.with_suffix(Path(draft.filename).suffix)
        if BriefSource(file.name, "").is_yaml != draft.is_yaml:
            raise InputError(f"The name must end in {Path(draft.filename).suffix}.")
        named = BriefSource(file.name, draft.text, path=str(file.resolve()))
        self.complete(named).resolve()
        self._save(file, draft.text)
        self._draft_file.unlink(missing_ok=True)
        if ending == "save":
            return WizardResult(f"Saved {file}. Start it with `ralph-cockpit start {os.path.relpath(file)}`.")
        dry: dict[str, Raw] = {"mode": "dry-run"} if ending == "dry-run" else {}
        run = starting.start(named.with_overrides(dry), self.repo).folder.id
        return WizardResult(f"Saved {file.name}, and started {'a dry run' if dry else 'it'}.", run)

    def _save(self, file: Path, text: str) -> None:
        if file.exists() and fingerprint(file) != self._ours.get(file):
            how = "has changed since it was opened" if file in self._ours else "exists already"
            raise CockpitError(f"{file.name} {how}. Choose another name.")
        if b"\r\n" in (read_if_present(file) or b""):
            text = text.replace("\n", "\r\n")
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file.resolve(), text.encode(), like_a_user=True)
        self._ours[file] = fingerprint(file)

    def _proposed(self, written: dict[str, Raw], is_sample: bool) -> dict[str, Raw | None]:
        found = self.proposal
        proposed: dict[str, Raw | None] = {}
        if is_sample:
            given = written.get("check", [])
            kinds = [STAND_INS.get(str(line), "") for line in (given if isinstance(given, list) else [given])]
            own = [found.checks[kind] for kind in kinds if kind in found.checks]
            checks = own if len(own) == len(kinds) else []
        else:
            checks = list(found.checks.values())[:1]
        if checks:
            proposed |= {"setup": _fewest(found.setup), "check": _fewest(checks)}
        proposed |= {"copy": _fewest(found.copy)} if found.copy else {}
        if not is_sample:
            # A list only narrows what the agent types. The sandbox holds whatever that then does.
            is_confined = not self.sandbox_obstacle and self._may_use_sandbox()
            proposed |= {"allowed_commands": None if is_confined else list(found.commands) or None}
            proposed |= _FIRST_LIMITS
        if "sandbox" not in written and not self.sandbox_obstacle:
            proposed["sandbox"] = "true"
        return proposed

    def _may_use_sandbox(self) -> bool:
        return (
            "sandbox" not in self.defaults or self.complete(BriefSource("brief.md", "Any.")).resolve().sandbox
        )


def _fewest(items: Sequence[str]) -> Raw | None:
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
