"""For language models: the text environment, a grade by exact regret, and data to learn from."""
