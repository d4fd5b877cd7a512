"""`make bench`: each speed target, measured beside its peer in one run."""
