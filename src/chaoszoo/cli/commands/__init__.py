"""One module for each command, with a docstring, `add_arguments(parser)` and `run(arguments)`."""
