"""Seeded segmentation by random walks."""
