"""Recipes, and the runs and sweeps that follow them."""
