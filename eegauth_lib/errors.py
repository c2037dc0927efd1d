"""The error that users can put right themselves."""


class InputError(ValueError):
    """Bad input. The message names the file or value, the cause and the next step.

    It is a `ValueError`.

    Examples
    --------
    >>> trials.pick("Pz")
    Traceback (most recent call last):
    eegauth_lib.errors.InputError: This cohort has no channel Pz; it has C3, C4, Fz, Oz. ...
    """
