class BenchmarkError(Exception):
    """No figure can be trusted: something is not installed, a contender broke, or it did a different job."""
