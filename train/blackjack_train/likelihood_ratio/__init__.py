"""Learning each card's effect from the cards that fall. docs/learner.md derives the update."""
