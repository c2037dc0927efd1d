"""The compiled inner loops of the 40 features."""
