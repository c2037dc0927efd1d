"""The error that users can put right themselves."""


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the next step."""
