"""Training the neural networks: a player and then a bettor, on -v0."""
