"""The errors that users meet. Each message names the cause and what to do."""

from collections.abc import Sequence


class StreamErError(Exception):
    """Hosts show the message of this error and never its traceback."""


class InputError(StreamErError, ValueError):
    """A file, record or judgement that cannot be used."""


class SettingsError(StreamErError, ValueError):
    """A wrong option or setting."""


class StateError(StreamErError):
    """A state folder that cannot be opened or written."""


class ConflictError(InputError):
    """A change that the state refuses as it stands."""

    def __init__(
        self, reason: str, decisions: Sequence[str] = (), can_overrule: bool = False
    ) -> None:
        super().__init__(reason)
        self.decisions = [*decisions]  # the ids of those that stand in its way
        self.can_overrule = can_overrule


class DamagedStateError(StateError):
    """A state folder that has lost some of what was written to it."""

    def __init__(self, folder: object, cause: object) -> None:
        self.cause = cause
        super().__init__(
            f"the state in {folder} is damaged: {cause}. Restore a backup into a new folder, or "
            "resolve the input again. A worker rebuilds an empty folder from its changelog."
        )


class NotFoundError(StreamErError, LookupError):
    """A record or entity that the state does not hold."""
