"""The benchmark's tasks: what one is, and the list of them."""
