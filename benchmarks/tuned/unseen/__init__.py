"""Model-written tasks to score on. `*_dev` are for choosing settings, and `*_test` only for the published figures."""
