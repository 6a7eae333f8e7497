"""What releases have promised. These tests use only public names, and are never edited to pass.

Each `test_*.py` with a file of records beside it adds what is new to that file when run as a
module. It never changes or drops a record.
"""
