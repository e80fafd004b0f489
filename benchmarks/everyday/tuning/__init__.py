"""The jobs to tune on. Their runs may be read."""
