"""What each kind of sandbox has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from subprocess import Popen
from typing import Any, ClassVar

from ralph_tui.guard.sandbox.rules import Rules

DEVICES = ("nvidia*", "dri", "kfd", "dxg", "kvm")
"""The devices in /dev that a project may compute on."""


class UnavailableError(Exception):
    """This kind of sandbox cannot be used here. The message gives the remedy."""


class Sandbox(ABC):
    name: ClassVar[str]
    mounts_read_only: ClassVar[bool] = False
    """Whether a refused write fails as on a read-only disk, and not for lack of permission."""
    has_init: ClassVar[bool] = False
    """Whether the sandbox has a process of its own.

    That outlives the program for a moment, or for as long as any process that the program started.
    """

    @abstractmethod
    def start(self, rules: Rules, command: Sequence[str], **options: Any) -> Popen[bytes]:
        """Start a program under these rules. The options are those of `Popen`."""

    def explain(self, failure: str) -> str:
        """Say why a trial has failed with these words, and what to do about it."""
        return f"{self.name} cannot run ({failure or 'it printed nothing'})."
