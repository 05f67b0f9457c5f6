"""The palettes in themes/."""

import yaml
from textual.theme import Theme

from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import listing


def load(name: str) -> Theme:
    files = {path.stem: path for path in sorted(folders.shipped("themes").glob("*.yaml"))}
    if name not in files:
        raise InputError(
            f"{folders.config_file()}: there is no theme {name!r}. There are {listing(list(files), 20)}."
        )
    return Theme(name=f"cockpit-{name}", **yaml.safe_load(files[name].read_text("utf-8")))
