"""The collector: its typed form, and reading it from a file."""
