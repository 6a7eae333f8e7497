"""Checking values and reading files, for all three packages."""
