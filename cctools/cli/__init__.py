"""One short module per command, and the runtime they share."""
