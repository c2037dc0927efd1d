"""The largest input that is read. Anything beyond is refused before it is loaded."""

MAX_CHANNELS = 1024
MAX_FILE_BYTES = 8 * 10**9
MAX_SFREQ = 100_000.0
MIN_TRIAL_SECONDS = 0.25
MAX_TRIAL_SECONDS = 600.0
