"""Playing many rounds, in blocks, and the sums and estimates that come of them."""
