"""Finding the task list and the work log of a loop that has no brief."""

import re
from collections.abc import Callable, Iterable

from ralph_tui.tasks import tracking

_TASK_FILE = re.compile(r"(?i)(?:^|/)@?(?:prd\.json|(?:implementation_plan|fix_plan|todo|tasks|plan)\.md)$")
_WORK_LOG = re.compile(r"(?:^|/)(?:log\.md|progress\.(?:txt|md))$", re.IGNORECASE)


def by_name(paths: list[str], versions: Callable[[str], Iterable[bytes | None]]) -> dict[str, str]:
    """The brief's keys for the first of each. A task list counts if one of its versions has tasks."""

    def has_tasks(path: str) -> bool:
        return any(tracking.follow(path, data, None).readable for data in versions(path))

    lists = filter(has_tasks, filter(_TASK_FILE.search, paths))
    found = {"tasks": next(lists, None), "work_log": next(filter(_WORK_LOG.search, paths), None)}
    return {key: path for key, path in found.items() if path}
