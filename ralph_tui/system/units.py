"""Converting between units of time, and between units of size."""

_SECONDS = {
    "ps": 1e-12,
    "ns nsec nanosecond": 1e-9,
    "us µs μs usec microsecond": 1e-6,
    "ms msec millisecond": 1e-3,
    "s sec second": 1,
    "min minute": 60,
    "h hr hour": 3600,
}
_BYTES = {
    "b byte": 1,
    **{f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)},
    **{f"{prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
}
_UNITS = {
    name: (kind, factor)
    for kind, table in (("time", _SECONDS), ("size", _BYTES))
    for names, factor in table.items()
    for name in names.split()
}
# `du -h` and `ls -h` write a size with one capital.
_SHORT_SIZES = {"K": "kib", "M": "mib", "G": "gib", "T": "tib"}


def kind_of(unit: str) -> str | None:
    """Return `time` or `size`, or None for any other unit."""
    known = _UNITS.get(_singular(unit))
    return known[0] if known else None


def converted(value: float, unit: str, wanted: str) -> float | None:
    """Return the value in the wanted unit, or None if the two cannot be compared."""
    unit, wanted = _singular(unit), _singular(wanted)
    if unit == wanted:
        return value
    if kind_of(unit) is None or kind_of(unit) != kind_of(wanted):
        return None
    # Without the rounding, 0.95 s would differ from 950 ms in the last bit, and could pass for a gain.
    return float(f"{value * _UNITS[unit][1] / _UNITS[wanted][1]:.14g}")


def _singular(unit: str) -> str:
    unit = unit.removesuffix("/op").removesuffix("/iter")  # As benchmarks write it.
    name = _SHORT_SIZES.get(unit, unit.lower())
    return name if name in _UNITS else name.removesuffix("s")
