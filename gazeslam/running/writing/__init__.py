"""What a run writes, where, and which earlier files it may replace."""
