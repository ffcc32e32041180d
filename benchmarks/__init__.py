"""longline beside its peers, on loopback. Run `python -m benchmarks --help`."""
