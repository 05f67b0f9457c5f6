"""The user's config.yaml."""

import re

import yaml
from msgspec import Struct

from ralph_tui.brief import document, keys, values
from ralph_tui.brief.model import read_key
from ralph_tui.brief.values import Raw
from ralph_tui.config import hosts
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.files import write_atomically


class Config(Struct, frozen=True):
    defaults: dict[str, Raw] = {}
    theme: str = "dark"
    daily_budget: float | None = None
    keys: dict[str, tuple[str, ...]] = {}
    hosts: tuple[str, ...] = ()


def load() -> Config:
    path = folders.config_file()
    if not path.exists():
        return Config()
    root = document.compose(document.read_text(path), str(path))
    sections = document.children(root, str(path))
    for key, (_, where) in sections.items():
        keys.require_known(key, Config.__struct_fields__, where)
    defaults = document.entries(sections["defaults"][0], str(path)) if "defaults" in sections else {}
    for key, entry in defaults.items():
        read_key(key, entry.raw, entry.where)
    theme = str(sections["theme"][0].value) if "theme" in sections else Config().theme
    daily = document.entries(root, str(path)).get("daily_budget")
    try:
        daily_budget = values.dollars(daily.raw) if daily else None
    except ValueError as error:
        raise InputError(f"{sections['daily_budget'][1]}: daily_budget: {error}.") from None
    return Config(
        {key: entry.raw for key, entry in defaults.items()},
        theme,
        daily_budget,
        _keys(sections, str(path)),
        tuple(hosts.configured()) if "hosts" in sections else (),
    )


def remember_theme(name: str) -> str:
    """Only the theme's own line changes, so the user's comments stay."""
    path = folders.config_file().resolve()
    text = document.read_text(path) if path.exists() else ""
    line = yaml.safe_dump({"theme": name}, allow_unicode=True).strip()
    changed, found = re.subn(r"(?im)^theme\s*:[^#\n]*?(?=\s*(?:#|$))", lambda _: line, text)
    changed = changed if found else "\n".join([*text.splitlines(), line, ""])
    document.children(document.compose(changed, str(path)), str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, changed.encode())
    return f"The theme is {name} from now on."


def _keys(sections: dict[str, tuple[yaml.Node, str]], filename: str) -> dict[str, tuple[str, ...]]:
    rebound = {}
    for action, entry in (
        document.entries(sections["keys"][0], filename) if "keys" in sections else {}
    ).items():
        try:
            rebound[action] = tuple(
                map(values.text, entry.raw if isinstance(entry.raw, list) else [entry.raw])
            )
        except ValueError as error:
            raise InputError(f"{entry.where}: {action}: {error}.") from None
    return rebound
