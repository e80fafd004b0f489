"""The state of a run, and the one boundary that everything slow crosses."""
