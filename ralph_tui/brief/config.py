"""The user's config.yaml."""

from msgspec import Struct

from ralph_tui.brief import document, keys, values
from ralph_tui.brief.values import Raw
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError

_RESERVED = ("keys", "hosts")


class Config(Struct, frozen=True):
    defaults: dict[str, Raw] = {}
    theme: str = "dark"
    daily_budget: float | None = None


def load() -> Config:
    path = folders.config_file()
    if not path.exists():
        return Config()
    root = document.compose(document.read_text(path), str(path))
    sections = document.children(root, str(path))
    for key, (_, where) in sections.items():
        keys.require_known(key, Config.__struct_fields__, _RESERVED, where)
    defaults = document.entries(sections["defaults"][0], str(path)) if "defaults" in sections else {}
    for key, entry in defaults.items():
        keys.read(key, entry.raw, entry.where)
    theme = str(sections["theme"][0].value) if "theme" in sections else Config().theme
    daily = document.entries(root, str(path)).get("daily_budget")
    try:
        daily_budget = values.dollars(daily.raw) if daily else None
    except ValueError as error:
        raise InputError(f"{sections['daily_budget'][1]}: daily_budget: {error}.") from None
    return Config({key: entry.raw for key, entry in defaults.items()}, theme, daily_budget)
