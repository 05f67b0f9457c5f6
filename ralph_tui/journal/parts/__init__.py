"""The parts of a run's state. Each folds the events that its `on_…` methods are annotated with."""
