"""What the user sets in config.yaml: settings, and other machines."""
