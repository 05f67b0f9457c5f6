"""The flag rules: pure functions of a run's history."""
