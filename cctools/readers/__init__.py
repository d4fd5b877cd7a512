"""Bytes to records. The only code that knows a raw format."""
