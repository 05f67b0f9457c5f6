"""JSON, JSON Lines and YAML as plain values."""

import json
import re

from ralph_tui.brief.tasks.task import UnreadableError

# The usual mistakes, each as the text at which the parser stops, with its remedy.
_FENCE = {r"\s*```": "Remove the ``` lines around it"}
_JSON_MISTAKES = _FENCE | {
    r"\s*(?://|/\*|#)": "Remove the comment, since JSON has none",
    r"(?:(?<=,)|,)\s*[\]}]": "Remove the comma after the last item",
    r"\s*[“”‘']": 'Use plain double quotes (")',
    r"\A\s*\Z": "The file is empty. Write the tasks into it",
}
_YAML_MISTAKES = _FENCE | {r" *\t": "Indent with spaces, not tabs"}


def of_json(text: str, first_line: int = 1) -> object:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        remedy = _remedy(_JSON_MISTAKES, text, len(text[: error.pos].rstrip())) or "Fix it"
        raise UnreadableError(f"is not valid JSON at line {line} ({error.msg}). {remedy}") from None
    except (RecursionError, ValueError):
        raise UnreadableError("is nested too deeply, or holds a huge number. Simplify it") from None


def of_json_lines(text: str) -> object:
    if text.lstrip().startswith("["):
        raise UnreadableError("is one JSON array, not a task on each line. End its name in .json")
    return [of_json(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def of_yaml(text: str) -> object:
    import yaml

    from ralph_tui.brief import yaml_nodes

    try:
        return yaml_nodes.plain(yaml_nodes.compose(text, allows_aliases=False))
    except yaml_nodes.TooDeepError:
        raise UnreadableError("is nested too deeply. Simplify it") from None
    except yaml_nodes.AliasError as error:
        raise UnreadableError(f"uses the YAML alias *{error}. Write its value out") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        at_line = "".join(text.split("\n")[line - 1 : line])
        usual = "Indent with spaces, and quote values that hold a colon"
        remedy = _remedy(_YAML_MISTAKES, at_line, 0) or usual
        raise UnreadableError(f"is not valid YAML at line {line} ({error.problem}). {remedy}") from None
    except yaml.YAMLError as error:
        raise UnreadableError(f"is not valid YAML ({str(error).splitlines()[0]}). Fix it") from None


def _remedy(mistakes: dict[str, str], text: str, position: int) -> str | None:
    return next((remedy for sign, remedy in mistakes.items() if re.compile(sign).match(text, position)), None)
