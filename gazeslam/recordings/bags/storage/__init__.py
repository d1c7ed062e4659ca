"""The files of a bag, whole or cut short, as a stream of undecoded messages."""
