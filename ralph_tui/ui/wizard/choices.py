"""The list of the wizard's last step."""

from textual.widgets.option_list import Option

from ralph_tui.ui.outside import shown

_ENDINGS = {
    "start": "Save and start the loop",
    "dry-run": "Save and dry run: it only plans",
    "save": "Save only",
}


def endings(dry_run_first: bool) -> list[Option]:
    order = sorted(_ENDINGS, key=lambda ending: not (dry_run_first and ending == "dry-run"))
    return [Option(shown(_ENDINGS[ending]), id=ending) for ending in order]
