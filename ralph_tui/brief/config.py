"""The user's config.yaml."""

from msgspec import Struct

from ralph_tui.brief import document, keys
from ralph_tui.brief.values import Raw
from ralph_tui.system import folders

_RESERVED = ("keys", "daily_budget", "hosts")


class Config(Struct, frozen=True):
    defaults: dict[str, Raw] = {}
    theme: str = "dark"


def load() -> Config:
    path = folders.config_file()
    if not path.exists():
        return Config()
    sections = document.children(document.compose(document.read_text(path), str(path)), str(path))
    for key, (_, where) in sections.items():
        keys.require_known(key, Config.__struct_fields__, _RESERVED, where)
    defaults = document.entries(sections["defaults"][0], str(path)) if "defaults" in sections else {}
    for key, entry in defaults.items():
        keys.read(key, entry.raw, entry.where)
    theme = str(sections["theme"][0].value) if "theme" in sections else Config().theme
    return Config({key: entry.raw for key, entry in defaults.items()}, theme)
