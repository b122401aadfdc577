"""The ways in which airq's work stops short. Their messages are shown to users as they are."""


class AirqError(Exception):
    """A failure with a known cause, shown without a traceback. Exit status 1."""


class InputError(AirqError):
    """The config or an input file is wrong. The message names the key or the file. Exit status 2."""


class FetchError(AirqError):
    """A download failed. This is never taken for a day without data."""


class NotPublishedError(AirqError):
    """The provider does not have this day yet. The day is mapped without it, as provisional."""
