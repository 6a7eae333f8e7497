"""Side bets as data: the cards that they see, the patterns that they pay, and exact odds."""
