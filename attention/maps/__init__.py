"""What the models share: pyramids, centre-surround, normalisation and elementary cues."""
