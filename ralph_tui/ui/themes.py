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
from ralph_tui.ui import internals

_COLOURS = "background surface panel foreground primary accent success warning error".split()
_OF_ANSI = {
    "ansi-background": "ansi_black",
    "ansi-foreground": "ansi_white",
    "input-selection-background": "ansi_cyan",
    "input-selection-foreground": "ansi_black",
}


def files() -> dict[str, Path]:
    sources = (folders.shipped("themes"), folders.config_file().with_name("themes"))
    return {path.stem: path for source in sources for path in sorted(source.glob("*.y*ml"))}


def load(name: str, has_true_colour: bool = True) -> Theme:
    """Load a theme by name. A colour that its palette leaves out is taken from `dark` or `light`."""
    known = files()
    if name not in known:
        others = listing(list(known), 20)
        raise InputError(f"{folders.config_file()}: there is no theme {name!r}. There are {others}.")
    palette = _read(known[name])
    if not palette.keys() >= set(_COLOURS):
        base = "dark.yaml" if palette.get("dark", True) else "light.yaml"
        palette = _read(folders.shipped("themes") / base) | palette
    is_ansi = palette["background"].startswith("ansi_")
    variables = _styles(palette, can_blend=has_true_colour and not is_ansi) | (_OF_ANSI if is_ansi else {})
    return Theme(name=f"cockpit-{name}", **palette, ansi=is_ansi, variables=variables)


def _styles(palette: dict[str, Any], can_blend: bool) -> dict[str, str]:
    """Return the styles that pages name as variables.

    Faint backgrounds need true colour. In 256 colours they would all be the same grey.
    """
    background = Color.parse(palette["background"])

    def faint(name: str, share: float) -> str:
        return background.blend(Color.parse(palette[name]), share).hex

    on_a_bar = "ansi_black" if background.ansi is not None else background.hex
    styles = {
        "rule": palette["panel"],
        "quiet": "dim" if background.ansi is not None else faint("foreground", 0.62),
        "chosen": f"on {faint('primary', 0.18)}"
        if can_blend
        else f"not dim {on_a_bar} on {palette['primary']}",
        "pointed": f"on {faint('primary', 0.3)}" if can_blend else "reverse",
    }
    for name, colour in ("added", "success"), ("removed", "error"):
        styles[name] = "not dim" if can_blend else palette[colour]
        styles[f"{name}-row"] = f"on {faint(colour, 0.1)}" if can_blend else "not dim"
        styles[f"{name}-word"] = f"on {faint(colour, 0.3)}" if can_blend else "underline"
    return styles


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


def apply(app: App[str], name: str | None) -> None:
    """Give the app a theme. The default is `dark`, or the terminal's own colours if it has no true colour."""
    has_true_colour = app.console.color_system == "truecolor"
    theme = load(name or ("dark" if has_true_colour else "terminal"), has_true_colour)
    app.register_theme(theme)
    if app.is_running:
        app.theme = theme.name
    else:
        # Set the theme without calling its watcher, which would have the stylesheet parsed a second time.
        app.set_reactive(App.theme, theme.name)
        app.stylesheet.set_variables(app.get_css_variables())
        internals.follow_theme(app)
        app.set_class(theme.dark, "-dark-mode", update=False)
        app.set_class(not theme.dark, "-light-mode", update=False)
