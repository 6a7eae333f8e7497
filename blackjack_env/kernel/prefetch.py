"""Fetching a table into the processor's cache while an earlier one is still being played."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, overload

_HINT = "llvm.prefetch.p0"
_CACHE_LINE_BYTES = 64


def prefetch(record: object, start: int, size: int) -> None:
    """Hint that these bytes of a record are needed soon. Uncompiled, it does nothing."""


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_byte(_: Any, record: Any, offset: Any) -> tuple[object, object]:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        address = builder.gep(arguments[0], [word(0), arguments[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = builder.module.globals.get(_HINT) or ir.Function(builder.module, kind, _HINT)
        builder.call(hint, [address, word(0), word(3), word(1)])  # to read, kept close, as data

    return numba.void(record, numba.intp), emit


@overload(prefetch, jit_options={"forceinline": True})  # type: ignore[untyped-decorator]
def _compiled_prefetch(record: Any, start: Any, size: Any) -> Callable[[Any, Any, Any], None]:
    def each_line(record: Any, start: Any, size: Any) -> None:
        for offset in range(0, size, _CACHE_LINE_BYTES):
            _prefetch_byte(record, start + offset)

    return each_line
