"""Recipes for one job each, built on clustering and the walker."""
