"""Sets a run up, conducts it and writes its results: `run` and `replay`."""
