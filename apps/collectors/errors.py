class CollectorError(Exception):
    """The service answered, but not with what was asked for."""
