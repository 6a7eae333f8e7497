"""The rules of blackjack, written once, as compiled functions over one record per table.

The environments, the narrated table and the bulk simulator all drive these functions. Nothing here
checks its input, so callers validate first. `codes` imports without numba.
"""
