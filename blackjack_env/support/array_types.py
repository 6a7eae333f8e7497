"""Names for NumPy arrays, by what they hold."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Shorts = NDArray[np.int16]
Integers = NDArray[np.int64]
Singles = NDArray[np.float32]
Floats = NDArray[np.float64]

Observations = NDArray[np.float32]
"""One to a row."""
Masks = NDArray[np.int8]
"""A row for each observation, with a 1 for each legal action."""
