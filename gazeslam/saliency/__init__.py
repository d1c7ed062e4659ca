"""Attention on photographs: saliency maps, fixation scores, tuning and search."""
