"""Opens inputs, runs stages over sessions in workers, and keeps the order."""
