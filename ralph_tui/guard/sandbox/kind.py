"""What each kind of sandbox has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from subprocess import Popen
from typing import Any, ClassVar

from ralph_tui.guard.sandbox.rules import Rules

DEVICES = ("nvidia*", "dri", "kfd", "dxg", "kvm")
"""What a project may compute on, within /dev."""


class UnavailableError(Exception):
    """This kind of sandbox cannot be used here. The words give the remedy."""


class Sandbox(ABC):
    name: ClassVar[str]
    mounts_read_only: ClassVar[bool] = False
    """A refused write fails as on a read-only disk, and not for lack of permission."""
    has_init: ClassVar[bool] = False
    """A process of its own outlives the program for a moment, or for as long as any that this has started."""

    @abstractmethod
    def start(self, rules: Rules, command: Sequence[str], **options: Any) -> Popen[bytes]:
        """Start a program under these rules. The options are those of `Popen`."""

    def explain(self, failure: str) -> str:
        """Say why a trial has failed with these words, and what to do about it."""
        return f"{self.name} cannot run ({failure or 'it printed nothing'})."
