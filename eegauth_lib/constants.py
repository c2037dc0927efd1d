"""Names and values that several stages share. Importing this costs nothing."""

MODEL_NAMES = ("vubm", "vubm-entropy", "cnn", "tangent-lr", "psd-svm")
PROTOCOL_NAMES = ("strangers", "paper", "newcomers")

#: The default band, in Hz.
BAND = (1.0, 50.0)

#: The score of an attempt that was unusable or was not EEG. It lies below every threshold.
FLOOR_SCORE = -1e9
