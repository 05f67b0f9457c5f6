"""The user's config.yaml."""
