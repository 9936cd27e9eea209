"""Segmenting many files without a display."""
