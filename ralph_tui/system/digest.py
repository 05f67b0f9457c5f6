"""Short names for contents and paths."""


def digest(data: bytes, digits: int = 16) -> str:
    """Return the first hexadecimal digits of SHA-256. Many are stored, so the algorithm must stay."""
    import hashlib  # Slow to import, and `status` does not need it.

    return hashlib.sha256(data).hexdigest()[:digits]
