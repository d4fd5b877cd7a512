"""Which sessions exist, where their files are, and which of them were asked for."""
