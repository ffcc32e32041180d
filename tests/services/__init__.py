"""Real servers on loopback, for the tests and `make services`. They install themselves into the user's cache."""
