"""The process that owns one loop."""
