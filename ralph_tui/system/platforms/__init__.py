"""What differs between Linux and macOS. `current` is this machine's."""

import sys

from ralph_tui.system.platforms.interface import Platform

current: Platform
if sys.platform == "linux":
    from ralph_tui.system.platforms.linux import Linux

    current = Linux()
else:
    from ralph_tui.system.platforms.macos import MacOS

    current = MacOS()
