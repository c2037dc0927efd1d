"""One setting varied: a study for each value."""
