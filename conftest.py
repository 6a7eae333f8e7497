"""Keeps fitted ramps out of the user's cache, and each test process to one core."""

import os
from pathlib import Path

os.environ["BLACKJACK_CACHE_DIR"] = str(Path(__file__).parent / ".pytest_cache" / "ramps")
os.environ["OMP_NUM_THREADS"] = "1"
