"""Unix filters for Claude Code's transcripts."""

__version__ = "0.1.0"
