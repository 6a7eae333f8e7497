"""A module for each command, with `add_flags(parser)` and `run(options)`."""
