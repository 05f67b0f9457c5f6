"""A terminal cockpit for observing and steering autonomous coding-agent loops."""
