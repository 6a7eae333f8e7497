"""The game in words, for language models. A released id pins these words: add, and never change."""
