"""Beginning a loop: the quick start, and the guided wizard behind it."""
