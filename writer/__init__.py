"""Moves outcomes from the bus into the store."""
