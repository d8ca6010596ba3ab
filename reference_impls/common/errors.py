"""The one error that means "the user's input is at fault"."""


class InputError(Exception):
    """Bad input. The message, in Korean, names the cause and the remedy; the command line exits with status 2."""
