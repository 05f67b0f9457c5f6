"""Keeping the values of secret-looking environment variables out of all that is stored."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

_SECRET_NAME = re.compile(
    r"KEY(?!MAP|BOARD)|TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|HEADERS|(^|_)(AUTH|PASS|PAT)($|_)",
    re.IGNORECASE,
)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
# Shorter values are mostly switches and numbers; masking them would garble ordinary text.
_SHORTEST = 8


class Secrets:
    def __init__(self, environment: Mapping[str, str]) -> None:
        masks = {}
        self.names: dict[str, str] = {}
        """For each value that fits on a line, the name of its variable."""
        for name, value in environment.items():
            for secret in _secrets_in(name, value):
                # An agent's event stream holds the value as JSON spells it.
                for spelling in (secret, json.dumps(secret, ensure_ascii=False)[1:-1]):
                    masks[spelling] = f"[masked {name}]"
                    if "\n" not in spelling:
                        self.names[spelling] = name
        self._masks = sorted(masks.items(), key=lambda item: -len(item[0]))

    def mask(self, text: str) -> str:
        for secret, mask in self._masks:
            text = text.replace(secret, mask)
        return text


def _secrets_in(name: str, value: str) -> list[str]:
    found = _URL_PASSWORD.findall(value)
    if _SECRET_NAME.search(name) and not _is_path(value):
        found += [value, *value.splitlines()]
    return [secret for secret in found if len(secret) >= _SHORTEST]


def _is_path(value: str) -> bool:
    try:
        return value.startswith("/") and Path(value).exists()
    except OSError:
        return False
