"""Task lists: reading one, and following its tasks from one iteration to the next."""
