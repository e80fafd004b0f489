"""Turning a file into headings, prose and tables, and saying what of it was not read."""
