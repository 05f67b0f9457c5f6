"""A scratch project and a scripted agent, run as any `custom` agent is."""
