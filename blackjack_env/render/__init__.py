"""A table as text or as a picture."""
