"""Brain tissue: find the head's anatomy, then cluster its intensities."""
