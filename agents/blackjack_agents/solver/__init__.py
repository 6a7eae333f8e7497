"""Exact values for any hand and shoe, by enumerating every way that the cards can fall.

Inside this package a shoe is ten floats, ace to ten, and the dealer draws after the player. That
gives the same odds as a hole card does. Results against a dealer's blackjack count in full with no
hole card, and as nothing with one; dividing by the chance of no blackjack then gives the value
after the peek. A line of play that would run the shoe dry makes a value NaN.
"""
