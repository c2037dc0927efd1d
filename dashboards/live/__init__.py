"""`eegauth live`: a class enrols from a headset, and tries to break in.

Samples come from a `stream`, and are judged for `contact` or gathered into a `capture`. The
`classroom` enrols or decides with that, and keeps it in its `folder`. The `practical` holds all of
these, and the `page` shows it.
"""
