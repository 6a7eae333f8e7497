"""Giving any player a ramp: for SCORE or for a bankroll, perhaps with counts to come and go at."""
