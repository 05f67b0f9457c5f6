"""Start, list, steer and restore runs. Both the CLI and the cockpit call this."""
