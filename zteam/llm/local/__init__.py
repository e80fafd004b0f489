"""A model with no server: mistral.rs in a child process, which a crash or Ctrl-C cannot take the program down with."""
