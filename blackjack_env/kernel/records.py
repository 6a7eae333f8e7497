"""NumPy record types made from annotated classes.

The class lets mypy check the kernel's field names; the dtype made from it is what numba sees.
"""

import functools
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

Index = Annotated[int, np.uint32]
"""A field that is never negative, so that indexing with it needs no check for wrapping round."""
Small = Annotated[int, np.uint8]
"""The same, for 255 at most."""

_SCALARS: dict[Any, Any] = {
    Small: np.uint8,
    int: np.int64,
    Index: np.uint32,
    float: np.float64,
    bool: np.bool_,
}


@functools.cache
def dtype_of(record: type) -> np.dtype[Any]:
    """The dtype with the fields of `record`. An array is `Annotated[Array[item], *shape]`."""
    return np.dtype((np.record, _aligned(record)))


def allocate(record: type, size: int = 1) -> Any:
    """An array of zeroed records."""
    return np.zeros(size, dtype_of(record))


def _aligned(record: type) -> np.dtype[Any]:
    hints = get_type_hints(record, include_extras=True)
    return np.dtype([_field(name, hint) for name, hint in hints.items()], align=True)


def _field(name: str, hint: Any) -> tuple[Any, ...]:
    if hint in (Index, Small) or get_origin(hint) is not Annotated:
        return name, _item(hint)
    array, *shape = get_args(hint)
    item = get_args(array)[-1]
    return name, _item(get_args(item)[0] if get_origin(item) is np.dtype else item), tuple(shape)


def _item(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    return hint if issubclass(hint, np.generic) else _aligned(hint)
