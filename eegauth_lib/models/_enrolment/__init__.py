"""What every model shares: the checks at enrolment, the threshold, and who is enrolled."""
