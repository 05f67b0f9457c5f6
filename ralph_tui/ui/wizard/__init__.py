"""The wizard that writes a brief."""
