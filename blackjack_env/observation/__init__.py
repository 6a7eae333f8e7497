"""Observations: what their features mean, where those lie, and how to read and write them."""
