"""The sandbox of macOS: a profile for `sandbox-exec`, in which the last rule that matches decides."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

_ALWAYS = (
    "(version 1)",
    "(allow default)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
)


def system_paths() -> list[Path]:
    """What has to be writable on a Mac. A login that is renewed and cannot be saved is lost."""
    temporary = Path(tempfile.gettempdir())
    # The Keychain and Apple's compilers keep their caches beside the user's temporary folder.
    caches = [temporary.with_name("C")] if temporary.name == "T" else []
    return [Path.home() / "Library/Keychains", *caches]


def prefix(paths: Iterable[tuple[Path, bool]], hidden: Iterable[Path], sockets: Iterable[Path]) -> list[str]:
    """Outer paths come first. A socket's path may be a folder of them."""
    rules = [(f"({'allow' if can else 'deny'} file-write* (subpath %s))", path) for path, can in paths]
    rules += [("(deny file-read* (literal %s))", path) for path in hidden]
    rules += [("(deny network-outbound (remote unix-socket (subpath %s)))", path) for path in sockets]
    # As parameters, which need no escaping. The kernel compares real paths, and /tmp is a link.
    values = [word for n, (_, path) in enumerate(rules) for word in ("-D", f"PATH{n}={path.resolve()}")]
    profile = [*_ALWAYS, *(rule % f'(param "PATH{n}")' for n, (rule, _) in enumerate(rules))]
    return ["sandbox-exec", *values, "-p", "\n".join(profile)]
