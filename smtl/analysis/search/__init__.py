"""Searches, which propose candidates for `assess` to judge."""
