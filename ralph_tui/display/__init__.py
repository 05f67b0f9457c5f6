"""Runs, events and remedies in words, the same for every front end."""
