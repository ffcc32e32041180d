from longline_core.errors import LonglineError


class GivenUp(LonglineError):
    """What an errback gets for a request that was not sent: its host was given up, or it kept killing its process."""


class CannotTravel(LonglineError):
    """A request holds something that cannot be written to the frontier, or read back in this process."""
