"""Controls that the docks are built from."""
