"""The brain task's networks, and the generated heads that they learn from."""
