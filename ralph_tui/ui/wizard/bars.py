"""The wizard's lines of text: its top line, its bottom line and its notes."""

from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static, TextArea

from ralph_tui.ui.outside import shown
from ralph_tui.ui.wizard.steps import FINISH, START, STEPS, WizardStep
from ralph_tui.ui.wizard.tree import FileTree


def steps(index: int, width: int) -> Content:
    titles = [shown(step.title, "quiet") for step in STEPS]
    titles[index] = shown(f" {STEPS[index].title} ", "heading").stylize("reverse")
    whole = Content(" ").join(titles)
    short = titles[index] + shown(f" {index + 1} of {len(STEPS)}", "quiet")
    return whole if whole.cell_length <= width else short


def keys(step: WizardStep, focused: Widget | None, width: int, leads_back: bool) -> Content:
    hints: dict[str, str] = {}
    if isinstance(focused, FileTree):
        hints |= {"Space": "pick", "→←": "open"}
    elif isinstance(focused, OptionList):
        hints["↑↓"] = "choose"
    finishes = step is FINISH and isinstance(focused, OptionList)
    hints["Tab" if isinstance(focused, TextArea) else "Enter"] = "do it" if finishes else "next"
    hints["Esc"] = "back" if leads_back else "leave"
    if step.title in ("Commands", "Acceptance", "Finish"):
        hints["^T"] = "try the check"
    if step is FINISH:
        hints |= {"Tab": "rename", "^P": "previous"}
    elif step is not START:
        hints |= {"^N/^P": "step", "^S": "finish"}
    hints |= {} if step is START else {"F2": "as text"}
    return hints_within(hints, width)


def hints_within(hints: dict[str, str], width: int) -> Content:
    """Join as many key hints as fit the width. `hints` has the most useful first."""
    parts = [shown(key, "heading") + Content(f" {words}") for key, words in hints.items()]
    while Content("  ").join(parts).cell_length > width and len(parts) > 1:
        parts.pop()
    return Content("  ").join(parts)


class TextView(Static):
    """Text that is shown anew at each pause in the typing, and seldom differs."""

    def show(self, content: Content) -> None:
        """Show `content` if it differs. An update lays out the whole screen, even if it changes nothing."""
        if not (isinstance(self.content, Content) and self.content.is_same(content)):
            self.update(content)
