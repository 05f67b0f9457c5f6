"""Small file operations that several processes can do at once."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from stat import S_ISDIR

_REMOVED_TOGETHER = 8


def write_atomically(path: Path, data: bytes, like_a_user: bool = False) -> None:
    """Write a file so that readers see the old content or the new, never a part.

    The file is private, unless `like_a_user` is set.
    """
    temporary = path.with_name(f".writing-{os.urandom(6).hex()}")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
        if like_a_user:
            temporary.chmod(path.stat().st_mode & 0o777 if path.exists() else 0o644)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def read_if_present(path: Path) -> bytes | None:
    """Return a file's content, or None for anything but a readable file. Opening a named pipe would hang."""
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def is_within(path: str, *places: str) -> bool:
    """Tell whether a relative path is one of these files, or lies in one of these folders."""
    return f"{path}/".startswith(tuple(f"{place}/" for place in places))


def text_if_present(path: Path) -> str:
    """Return the text of a file that we wrote ourselves, or an empty one if it is missing."""
    return (read_if_present(path) or b"").decode()


def encoding_of(data: bytes) -> str:
    return {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "utf-8")


def decode(data: bytes, errors: str = "strict") -> str:
    """Decode text as editors save it: UTF-8, or UTF-16 with its mark, and any line ends."""
    text = data.decode(encoding_of(data), errors).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def fingerprint(path: Path) -> tuple[int, int, int] | None:
    """Return a value that changes when the file is appended to, rewritten or replaced.

    Returns None if the file is missing.
    """
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def modified_at(path: Path) -> float:
    """Return when a file was last modified, or 0 if it is missing."""
    return seen[2] / 1e9 if (seen := fingerprint(path)) else 0


def walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield this path and all below it, each with its status. Links are not followed."""
    waiting = [str(top)]
    while waiting:
        with suppress(OSError):  # It has gone, or cannot be read.
            stat = os.lstat(path := waiting.pop())
            yield path, stat
            if S_ISDIR(stat.st_mode):
                waiting += (f"{path}/{name}" for name in os.listdir(path))  # noqa: PTH208


def remove(path: Path) -> None:
    """Remove a file, a link or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        remove_folder(path)
    else:
        path.unlink(missing_ok=True)


def remove_folder(folder: Path) -> None:
    """Remove a folder, even with read-only ones in it, as in Go's module cache.

    Raises if anything is left.
    """
    _remove_side_by_side(folder)
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(FileNotFoundError):  # It is gone, or another process is removing it too.
        folder.chmod(0o700)
        for top, names, _ in os.walk(folder):
            for inner in (Path(top, name) for name in names if not Path(top, name).is_symlink()):
                inner.chmod(0o700)
        shutil.rmtree(folder)


def _remove_side_by_side(folder: Path) -> None:
    """Remove the inner folders of a large tree in threads, since most of that time is a wait for the disk."""
    level = [] if folder.is_symlink() else [folder]
    while 0 < len(level) < _REMOVED_TOGETHER:
        inner = (
            Path(top, name) for each in level for top, names, _ in islice(os.walk(each), 1) for name in names
        )
        level = [path for path in inner if not path.is_symlink()]
    if level:
        from concurrent.futures import ThreadPoolExecutor  # The gate, which must start fast, removes nothing.

        with ThreadPoolExecutor(_REMOVED_TOGETHER) as pool:
            pool.map(partial(shutil.rmtree, ignore_errors=True), level)
