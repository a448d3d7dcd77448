"""The errors that users meet. Each message names the cause and what to do."""


class StreamErError(Exception):
    """Hosts show the message of this error and never its traceback."""


class InputError(StreamErError, ValueError):
    """A file, record or judgement that cannot be used."""


class SettingsError(StreamErError, ValueError):
    """A wrong option or setting."""


class StateError(StreamErError):
    """A state folder that cannot be opened or written."""


class NotFoundError(StreamErError, LookupError):
    """A record or entity that the state does not hold."""
