"""A tuned model on two everyday jobs, beside SmolLM3-3B. See `python -m benchmarks.tuned -h`."""
