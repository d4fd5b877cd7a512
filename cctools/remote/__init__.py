"""The only code that talks to a model or a server."""
