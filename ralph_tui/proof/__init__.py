"""Proving a run's work by experiment, in a clean checkout."""
