"""Generators and scripts that make the shipped weights. Not installed."""
