"""What a confined program may do with each path."""

import os
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Self


class Access(Enum):
    WRITE = auto()
    READ = auto()
    SETTING = auto()
    """Read-only, in a folder that has to take new files. Landlock cannot do that, and leaves it writable."""
    HIDDEN = auto()
    SOCKETS = auto()
    """A socket, or a folder of them, whose server would run commands outside the sandbox."""


Paths = dict[Path, Access]


class Rules:
    """The access to each path.

    Everything can be read and nothing written, unless a rule says otherwise. The innermost rule decides.
    """

    def __init__(self, paths: Mapping[Path, Access]) -> None:
        """Resolve the paths. Of two rules for one real path, the later holds."""
        real = {os.path.realpath(path): access for path, access in paths.items()}
        self.paths = dict(sorted(real.items()))
        """The rules by real path, sorted so that a folder comes before what is in it."""

    @classmethod
    def for_a_trial(cls) -> Self:
        places = ("/tmp", "/var/tmp", "/etc/hosts", "/etc/shells", "/var/empty")
        return cls(dict(zip(map(Path, places), Access, strict=True)))

    def existing(self) -> dict[str, Access]:
        return {path: access for path, access in self.paths.items() if os.path.lexists(path)}

    def access_to(self, path: Path) -> Access:
        real = Path(os.path.realpath(path))
        found = (self.paths.get(str(place)) for place in (real, *real.parents))
        return next((access for access in found if access not in (None, Access.SOCKETS)), None) or Access.READ
