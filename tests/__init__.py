"""Tests, the demo and the benchmark. All of them run the real commands in a sandbox."""
