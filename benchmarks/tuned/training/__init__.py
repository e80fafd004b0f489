"""Model-written kinds of training task. Their writers saw the tools, and neither the data nor any scored task."""
