"""Names and values that several stages share. Importing this costs nothing.

The largest input that is read. Anything beyond is refused before it is loaded.
"""

MODEL_NAMES = ("vubm", "vubm-entropy", "cnn", "twin", "tangent-lr", "psd-svm")
BACKGROUND_MODELS = ("vubm", "vubm-entropy", "twin")
SAVED_MODELS = (*BACKGROUND_MODELS, "cnn")
SHIPPED_BACKGROUNDS = ("muse",)
PROTOCOL_NAMES = ("strangers", "paper", "newcomers")

#: The fewest usable trials from which a person is enrolled.
MIN_ENROLMENT_TRIALS = 2

#: The kind of feature that is the trials themselves.
SIGNAL = "signal"

#: The default band, in Hz.
BAND = (1.0, 50.0)

#: The classical bands, in Hz.
RHYTHMS = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 50)}

#: The score of an attempt that was unusable or was not EEG. It lies below every threshold.
FLOOR_SCORE = -1e9

#: The `reason` of the attempts of someone whose enrolment was refused.
NOT_ENROLLED = "failed to enrol"

#: The column of a score table that says how much each attempt counts. Without it, all count alike.
WEIGHT = "probe_weight"


MAX_CHANNELS = 1024
MAX_FILE_BYTES = 8 * 10**9
MAX_SFREQ = 100_000.0
MIN_TRIAL_SECONDS = 0.25
MAX_TRIAL_SECONDS = 600.0
