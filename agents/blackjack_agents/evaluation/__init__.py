"""How good an agent is: its figures, its mistakes, its chart, and the best that can be done."""
