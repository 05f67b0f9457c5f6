"""A plan: each task runs on its own, and lands on one tip through a merge queue."""
