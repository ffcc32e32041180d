"""What every role shares: the collector spec, the records, and the only code that speaks to Redis and the store."""

VERSION = "0.1.0"
