"""NumPy record types made from annotated classes.

The class lets mypy check the kernel's field names; the dtype made from it is what numba sees.
"""

import functools
from collections.abc import Sequence
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Self,
    TypeVar,
    cast,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import numpy as np
from numpy.typing import DTypeLike, NDArray

Record = TypeVar("Record")


class Records(Sequence[Record]):
    """How mypy sees a NumPy array of records: a number gives a record, and a name a column."""

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, at: int) -> Record: ...
        @overload
        def __getitem__(self, at: slice | NDArray[np.int64]) -> Self: ...
        @overload
        def __getitem__(self, at: str) -> NDArray[Any]: ...
        def __getitem__(self, at: object) -> object: ...
        def __setitem__(self, at: slice | str, value: object) -> None: ...
        def view(self, dtype: DTypeLike) -> NDArray[Any]: ...
        def item(self, at: int) -> tuple[Any, ...]: ...


Index = Annotated[int, np.uint32]
"""An integer field that is never negative, so numba indexes with it without checking its sign."""
Small = Annotated[int, np.uint8]
"""An integer field of one byte, 0 to 255. Like Index, it needs no check of its sign."""

_SCALARS: dict[object, DTypeLike] = {
    Small: np.uint8,
    int: np.int64,
    Index: np.uint32,
    float: np.float64,
    bool: np.bool_,
}


@functools.cache
def dtype_of(record: type) -> np.dtype[np.void]:
    """The dtype with the fields of `record`. An array is `Annotated[Array[item], *shape]`."""
    return np.dtype((np.record, _aligned_dtype(record)))


def offset_of(record: type, field: str) -> int:
    """The number of bytes from the start of a record to one of its fields."""
    return int(cast(Any, dtype_of(record).fields)[field][1])


def as_records(record: type[Record], data: NDArray[Any]) -> Records[Record]:
    """View `data` as records, with the cached dtype object, which numba recognises fastest."""
    return cast(Records[Record], data.view(dtype_of(cast(type, record))))


def allocate(record: type[Record], size: int = 1) -> Records[Record]:
    """An array of zeroed records."""
    return cast(Records[Record], np.zeros(size, dtype_of(cast(type, record))))


def _aligned_dtype(record: type) -> np.dtype[np.void]:
    hints = get_type_hints(record, include_extras=True)
    return np.dtype([_field_spec(name, hint) for name, hint in hints.items()], align=True)


def _field_spec(name: str, hint: Any) -> tuple[object, ...]:
    """A field as `np.dtype` takes it: (name, dtype), or (name, dtype, shape) for an array."""
    if hint in (Index, Small) or get_origin(hint) is not Annotated:
        return name, _item_dtype(hint)
    array, *shape = get_args(hint)
    item = get_args(array)[-1]
    if get_origin(item) is np.dtype:  # NDArray[X] holds np.dtype[X], where Sequence[X] holds X
        item = get_args(item)[0]
    return name, _item_dtype(item), tuple(shape)


def _item_dtype(hint: Any) -> DTypeLike:
    """The dtype of a Python scalar, a NumPy scalar or a nested record."""
    if hint in _SCALARS:
        return _SCALARS[hint]
    return hint if issubclass(hint, np.generic) else _aligned_dtype(hint)
