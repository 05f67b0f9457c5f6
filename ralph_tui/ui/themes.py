"""The palettes: ours in themes/, and the user's in the folder of that name beside config.yaml."""

from pathlib import Path
from typing import Any

from textual.app import App
from textual.color import Color, ColorParseError
from textual.theme import Theme

from ralph_tui.brief import document, keys, values
from ralph_tui.system import folders
from ralph_tui.system.errors import InputError
from ralph_tui.system.text import listing

_COLOURS = "background surface panel foreground primary accent success warning error".split()


def files() -> dict[str, Path]:
    sources = (folders.shipped("themes"), folders.config_file().with_name("themes"))
    return {path.stem: path for source in sources for path in sorted(source.glob("*.y*ml"))}


def load(name: str) -> Theme:
    """Load a theme by name. A colour that its palette leaves out is taken from `dark` or `light`."""
    known = files()
    if name not in known:
        others = listing(list(known), 20)
        raise InputError(f"{folders.config_file()}: there is no theme {name!r}. There are {others}.")
    palette = _read(known[name])
    if not palette.keys() >= set(_COLOURS):
        base = "dark.yaml" if palette.get("dark", True) else "light.yaml"
        palette = _read(folders.shipped("themes") / base) | palette
    return Theme(name=f"cockpit-{name}", **palette)


def _read(path: Path) -> dict[str, Any]:
    palette: dict[str, Any] = {}
    for key, entry in document.entries(document.read_yaml(path), str(path)).items():
        keys.require_known(key, ("dark", *_COLOURS), entry.where)
        try:
            raw = entry.raw
            palette[key] = values.switch(raw) if key == "dark" else Color.parse(values.text(raw)).hex
        except (ValueError, ColorParseError):
            wanted = "true or false" if key == "dark" else 'a colour in quotes, such as "#1b1f27"'
            raise InputError(f"{entry.where}: {key}: expected {wanted}.") from None
    return palette


def apply(app: App[str], name: str) -> None:
    theme = load(name)
    app.register_theme(theme)
    if app.is_running:
        app.theme = theme.name
    else:
        # Set the theme without calling its watcher, which would have the stylesheet parsed a second time.
        app.set_reactive(App.theme, theme.name)
        app.stylesheet.set_variables(app.get_css_variables())
        app.set_class(theme.dark, "-dark-mode", update=False)
        app.set_class(not theme.dark, "-light-mode", update=False)
