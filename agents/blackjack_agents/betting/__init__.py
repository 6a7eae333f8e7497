"""Giving any player a plan: its bets, its hands, when it comes and goes, and its indices."""
