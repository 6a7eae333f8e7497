"""Training a table of hands, which bets and plays."""
