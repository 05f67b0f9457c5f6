"""A run's events, their store, and the state folded from them."""
