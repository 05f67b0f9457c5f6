"""SHA-256 without OpenSSL. `hashlib` loads that, which adds 4 MB to each runner and keeper."""

import sys

try:
    # Python's own implementation, which `random` prefers for the same reason. Some builds leave it out.
    if sys.version_info >= (3, 12):
        from _sha2 import sha256  # type: ignore[import-not-found, unused-ignore]
    else:
        from _sha256 import sha256  # type: ignore[import-not-found, unused-ignore]
except ImportError:
    from hashlib import sha256


def digest(data: bytes, digits: int = 16) -> str:
    """The first hexadecimal digits. Many of these are stored, so the algorithm must stay."""
    return str(sha256(data).hexdigest()[:digits])
