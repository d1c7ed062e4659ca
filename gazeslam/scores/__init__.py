"""Judgement: of a run by its truth and its budget, and of one trajectory by another."""
