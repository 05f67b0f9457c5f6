"""What a run must not do or give away."""
