"""The failures that this package reports in a sentence rather than a traceback."""


class DevError(Exception):
    """Something could not be started or run; the message names the cause."""


class UnavailableError(DevError):
    """This machine cannot supply Java or the jars, so the peer cannot run at all."""
