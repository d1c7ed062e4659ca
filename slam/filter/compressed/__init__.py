"""The covariance, kept so that a frame costs what is nearby."""
