"""Learns short decision lists by minimum description length, for `rules`, `diff` and `why`."""
