"""Learning each card's effect from the cards that fall. docs/training.md derives the update."""
