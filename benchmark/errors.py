"""The errors that reach users as one line, without a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """A mistake in the input or the settings. The message names the cause and the remedy."""


class UnreadableImageError(UserError):
    """An image file is missing or cannot be decoded."""


class WrongImageKindError(UserError):
    """An image decodes, but its bands, format or scale are not the ones expected."""


class UnknownExperimentError(UserError):
    """The store holds no experiment of that name."""


class DeclinedError(UserError):
    """A method cannot run on this data set. The report shows the reason; it is not a failure."""


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
