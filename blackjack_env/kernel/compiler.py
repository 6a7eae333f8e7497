"""How functions are compiled and cached. No other module uses numba's private options."""

import contextlib
import functools
import gc
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading numba makes a great many objects and no garbage, so collecting only slows it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # which is slow if any are frozen, as it counts them
            # This pair moves the new objects to the oldest generation, without looking at them.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


with _collector_paused():
    import numba
    import numba.np.arraymath  # which numba would load at the first call
    from numba.core import event
    from numba.core.caching import FunctionCache
    from numba.core.codegen import JITCodeLibrary
    from numba.core.compiler import Compiler
    from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL = Path(__file__).parent


@functools.cache
def source_digest(folder: Path = KERNEL) -> str:
    """A fingerprint of the kernel's sources and of those in `folder`."""
    sources = sorted({*KERNEL.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def _digest_of(function: Callable[..., Any]) -> str:
    """Its own folder's digest, mixed with those of the compiled functions that it imports."""
    own = source_digest(Path(inspect.getfile(function)).parent)
    imported = {
        one.py_func.__qualname__.rpartition("_")[2]
        for one in function.__globals__.values()
        if isinstance(one, Dispatcher) and one.__module__ != function.__module__
    }
    others = sorted(imported - {own})
    return hashlib.sha256(" ".join([own, *others]).encode()).hexdigest()[:12] if others else own


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache file that was emptied or cut short, as by a crash, only costs a compilation."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except (EOFError, pickle.UnpicklingError):
            self.flush()
            return None


def compiler(**options: Any) -> Callable[[Function], Function]:
    """A `numba.njit` whose cache notices edits to other files, which numba's own does not."""

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        function.__qualname__ += "_" + _digest_of(function)
        # A function would otherwise take `fastmath` from whichever caller was compiled first.
        usual = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": False}
        compiled = numba.njit(**usual | options)(function)
        with contextlib.suppress(RuntimeError):  # nowhere to write: compile in every process
            compiled._cache = _ForgivingCache(function)
        return cast(Function, compiled)

    return decorate


def bound(function: Any, *arguments: Any, and_later: tuple[Any, ...] = ()) -> Callable[..., Any]:
    """An entry with its arguments. numba then works out their types once, and not at each call.

    `and_later` has an example of each further argument, which every call must then give.
    """
    if not numba.config.DISABLE_JIT:
        types = tuple(map(_type_of, (*arguments, *and_later)))
        if not function.overloads:
            with _collector_paused():  # the first call loads the rest of numba
                function.compile(types)
        function = function.compile(types)
    return functools.partial(function, *arguments)


_ARRAY_TYPES: dict[object, Any] = {}


def _type_of(argument: Any) -> Any:
    """`numba.typeof`, which takes many milliseconds over an array of large records."""
    if not isinstance(argument, np.ndarray):
        return numba.typeof(argument)
    kind = argument.dtype, argument.ndim, argument.flags.num
    if kind not in _ARRAY_TYPES:
        _ARRAY_TYPES[kind] = numba.typeof(argument)
    return _ARRAY_TYPES[kind]


class _WithoutOverlap(Compiler):  # type: ignore[misc]
    """Tells LLVM that no two arguments share memory. numba has no public option for that."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


class _LibraryForLinking(JITCodeLibrary):  # type: ignore[misc]
    """Holds a function that is always inlined.

    numba would optimise it and make machine code of it, and then do both again in each caller.
    This leaves both to the entry that it ends up in.
    """

    def _optimize_final_module(self) -> None:
        """Nothing to do yet."""

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # for which LLVM makes no code
        super()._finalize_final_module()


class _ForCallers(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        name = self.state.func_id.func_qualname
        self.state.library = _LibraryForLinking(self.state.targetctx.codegen(), name)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


_ANY_ORDER = {"reassoc", "contract", "arcp", "nsz"}
"""The flags of `fastmath`, less those by which an infinity or a NaN would be undefined."""

# The kernel allocates nothing, so it can do without reference counts.
entry = compiler(_nrt=False)
"""For functions that Python calls."""
unshared_entry = compiler(_nrt=False, pipeline_class=_WithoutOverlap)
"""For an entry whose arguments share no memory, so that a write to one cannot change another."""
uninterrupted_entry = compiler(_nrt=False, pipeline_class=_WithoutOverlap, nogil=False)
"""The same, for one that keeps the GIL, so that no other thread's Python runs meanwhile."""
fastmath_entry = compiler(_nrt=False, forceinline=True, fastmath=_ANY_ORDER)
"""For an entry whose sums may be taken in any order. Compiled callers have it inlined."""

# Only compiled code may call the rest. They have no wrapper for Python, and so compile faster.
_helper = functools.partial(compiler, _nrt=False, no_cpython_wrapper=True)
jit = _helper(forceinline=False)
"""For a function that is compiled once, and shared by its callers."""
inline = _helper(pipeline_class=_ForCallers, forceinline=True)
"""For a function that LLVM copies into each caller."""
inline_fastmath = _helper(pipeline_class=_ForCallers, forceinline=True, fastmath=_ANY_ORDER)
"""The same, for one whose sums may be taken in any order."""


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the one long pause."""

    given = False

    def on_start(self, compiling: Any) -> None:
        # This hears every compile in the process. numba makes some functions itself, such as a
        # jitclass's constructor, and those belong to no module.
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("blackjack_"):
            self.given = True
            print("blackjack-env: compiling on first use, a few seconds...", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        """Nothing more to say."""


event.register("numba:compile", _CompileNotice())
