"""Reading config.yaml, and saving the theme in it."""

import re

import yaml
from msgspec import Struct

from ralph_tui.brief import document, hosts, keys, values
from ralph_tui.brief.document import Entry
from ralph_tui.brief.values import Raw
from ralph_tui.system import folders
from ralph_tui.system.files import write_atomically


class Config(Struct, frozen=True):
    defaults: dict[str, Raw] = {}
    theme: str | None = None
    daily_budget: float | None = None
    keys: dict[str, tuple[str, ...]] = {}
    hosts: tuple[str, ...] = ()
    max_running: int | None = None


def load() -> Config:
    path = folders.config_file()
    sections = document.children(root := document.read_yaml(path), str(path))
    for key, (_, where) in sections.items():
        keys.require_known(key, Config.__struct_fields__, where)

    def entries(section: str) -> dict[str, Entry]:
        return document.entries(sections[section][0] if section in sections else None, str(path))

    theme, daily, most = map(document.entries(root, str(path)).get, ("theme", "daily_budget", "max_running"))
    return Config(
        {key: _default(key, entry) for key, entry in entries("defaults").items()},
        str(theme.raw) if theme and theme.raw else None,
        daily and daily.read("daily_budget", values.dollars),
        {action: entry.read(action, _key_names) for action, entry in entries("keys").items()},
        tuple(hosts.configured()) if "hosts" in sections else (),
        most and most.read("max_running", values.at_least_one),
    )


def remember_theme(name: str) -> str:
    """Save the theme in config.yaml. Only the theme's own line changes, so the user's comments stay."""
    path = folders.config_file().resolve()
    text = document.read_text(path) if path.exists() else ""
    line = yaml.safe_dump({"theme": name}, allow_unicode=True).strip()
    changed, found = re.subn(r"(?im)^theme\s*:[^#\n]*?(?=\s*(?:#|$))", lambda _: line, text)
    changed = changed if found else "\n".join([*text.splitlines(), line, ""])
    document.children(document.compose(changed, str(path)), str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, changed.encode())
    return f"The theme is {name} from now on."


def _default(key: str, entry: Entry) -> Raw:
    from ralph_tui.brief.model import read_key  # Slow to import, and the cockpit's first frame waits for us.

    read_key(key, entry.raw, entry.where)
    return entry.raw


def _key_names(raw: Raw) -> tuple[str, ...]:
    return tuple(map(values.text, raw if isinstance(raw, list) else [raw]))
