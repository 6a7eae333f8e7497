"""Plumbing for all three packages: checks on values, parsing, files and seeds."""
