"""The `longline` command."""
