"""What a run leaves in the store: its formats, and opening and exporting it."""
