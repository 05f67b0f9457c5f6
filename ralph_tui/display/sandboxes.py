"""What each kind of sandbox cannot stop."""

_OF_ALL = "the network, or what a daemon such as Docker does for the agent"
_CANNOT_STOP = {
    "bubblewrap": _OF_ALL,
    "landlock": f"{_OF_ALL}. Nor can it stop changes to file modes, to the agent's own settings and to the "
    "workspace's .git. An older kernel stops less; see the manual",
    "sandbox-exec": f"{_OF_ALL}. Its profile has never been tested on a Mac",
}


def limits_of(kind: str) -> str:
    return f"{kind}. It cannot stop {_CANNOT_STOP.get(kind, _OF_ALL)}."
