"""Other people's policies, given just what they were given in training."""
