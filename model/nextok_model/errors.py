"""The root of the project's exceptions."""


class NextokError(Exception):
    """A failure whose message is one line, written for the user."""


class LoadError(NextokError):
    """The model cannot be served as asked."""
