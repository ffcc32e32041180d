"""A run's life: open it, notice its end, seal it."""
