"""A study in words, tables and plots: for the terminal, report.html and a paper."""
