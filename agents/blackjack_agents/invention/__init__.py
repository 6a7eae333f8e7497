"""From what a table of hands has learned to a count that a person can keep.

Nothing here asks the solver or reads a chart. The agent's slopes are its effects of removal.
"""
