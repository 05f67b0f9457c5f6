"""The requests that start, steer and end runs."""
