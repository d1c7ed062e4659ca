"""From settings to a floor plan: the checked walls and route, and where each thing stands."""
