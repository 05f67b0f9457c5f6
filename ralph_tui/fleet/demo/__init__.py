"""The demo: scratch projects and scripted agents, which are run as any other agent is."""
