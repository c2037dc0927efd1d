"""One file, to its signal: EDF, XDF and text, with their channels, dropouts and dates."""
