"""A table of named players, told as events, and a shoe to deal by hand."""
