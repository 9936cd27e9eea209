"""Fuzzy c-means and its relatives, on one engine."""
