"""The JSON Schema of a brief, made from the declarations of its keys."""

from typing import Any, get_args

from ralph_tui.brief import metric, model, values
from ralph_tui.brief.flags import FLAGS, Response
from ralph_tui.brief.keys import Key, Trait
from ralph_tui.system.text import span

Schema = dict[str, Any]

_TEXT = {"type": ["string", "number", "boolean", "null"]}
_TEXTS = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
_NUMBER = {"type": ["integer", "string", "null"], "minimum": 0, "pattern": "^([0-9]+|none|unlimited)$"}
_RESPONSES = {"pattern": f"^(({'|'.join(get_args(Response))})[, ]*)+$", "items": {"enum": get_args(Response)}}
_RUNG = {"$ref": "#/definitions/rung"}
_BY_READER: dict[object, Schema] = {
    values.switch: {"enum": [True, False, "true", "false", "yes", "no", "on", "off"]},
    values.whole_number: _NUMBER,
    values.iteration_limit: _NUMBER,
    values.dollars: {"type": ["number", "string", "null"]},
    values.tokens: {"type": ["integer", "string", "null"]},
    values.seconds: {
        "type": ["string", "null"],
        "pattern": r"^(([0-9]+(\.[0-9]+)? *[^0-9 :.]+ *)+|none|unlimited)$",
    },
    values.command_prefixes: _TEXTS,
    values.responses: {
        "type": "object",
        "propertyNames": {"enum": list(FLAGS)},
        "additionalProperties": {"type": ["string", "array"], **_RESPONSES},
    },
    model.read_verifier: {"allOf": [{"$ref": "#/definitions/verifier"}]},
    values.at_least_one: _NUMBER,
    metric.read_metric: {"allOf": [{"$ref": "#/definitions/metric"}]},
    model.read_rungs: {"anyOf": [_RUNG, {"type": "array", "items": _RUNG}, {"enum": ["none", None]}]},
    model.read_phases: {"type": ["array", "string"], "items": {"$ref": "#/definitions/phase"}},
}


def of_brief() -> Schema:
    definitions = {
        "verifier": _of_map(model.VERIFIER_KEYS, ["boolean", "string", "object", "null"]),
        "metric": _of_map(metric.METRIC_KEYS, ["string", "object", "null"]),
        "rung": _of_map(model.RUNG_KEYS, "object"),
        "phase": _of_map(model.keys_with(Trait.PHASE), ["string", "object"]),
    }
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A ralph-cockpit brief"}
    return heading | _of_map(model.KEYS, "object") | {"definitions": definitions}


def _of_map(keys: dict[str, Key], types: str | list[str]) -> Schema:
    properties = {name: _of_key(declared) for name, declared in keys.items()}
    return {"type": types, "additionalProperties": False, "properties": properties}


def _of_key(key: Key) -> Schema:
    default = key.default and f" Default: {span(key.default) if key.read is values.seconds else key.default}."
    usual = {"enum": key.read.allowed} if isinstance(key.read, values.Choice) else _TEXT
    shape = _BY_READER.get(key.read, _TEXTS if key.default == () else usual)
    return {"description": key.description + (default or ""), **shape}
