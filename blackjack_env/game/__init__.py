"""What a game is: cards, hands, rules, settings, counts and charts."""
