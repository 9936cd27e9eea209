"""Numbers that describe a result."""
