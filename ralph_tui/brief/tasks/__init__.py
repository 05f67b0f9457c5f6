"""Task lists: reading one, ordering and marking its tasks, and following them between iterations."""
