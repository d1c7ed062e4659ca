"""Many runs at once: sweeps, comparisons between variants, and budgets as tests."""
