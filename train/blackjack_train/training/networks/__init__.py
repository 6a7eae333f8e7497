"""Training the neural networks: a player, perhaps after a warm-up, and then a bettor."""
