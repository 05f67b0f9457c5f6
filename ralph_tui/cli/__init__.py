"""Parse arguments, call `fleet`, print. Commands import what they need when they run."""
