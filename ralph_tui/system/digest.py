"""Short names for contents and paths."""

import hashlib


def digest(data: bytes, digits: int = 16) -> str:
    """The first hexadecimal digits of SHA-256. Many of these are stored, so the algorithm must stay."""
    return hashlib.sha256(data).hexdigest()[:digits]
