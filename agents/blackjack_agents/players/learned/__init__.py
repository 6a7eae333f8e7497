"""Players that training made: tables of hands, and networks."""
