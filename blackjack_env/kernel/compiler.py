"""How functions are compiled and cached."""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL = Path(__file__).parent

# To learn whether BLAS is there, numba imports scipy.linalg: a fifth of our start. It is there.
with contextlib.suppress(ImportError, AttributeError):
    from numba.np import linalg

    _ensure_blas, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        import numba.np.arraymath
    finally:
        linalg.ensure_blas = _ensure_blas


@functools.cache
def source_digest(folder: Path = KERNEL) -> str:
    """A fingerprint of the kernel's sources and of those in `folder`."""
    sources = sorted({*KERNEL.glob("*.py"), *folder.glob("*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def compiler(**options: Any) -> Callable[[Function], Function]:
    """A `numba.njit` whose cache notices edits to other files, which numba's own does not."""

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        function.__qualname__ += "_" + source_digest(Path(inspect.getfile(function)).parent)
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
            function
        )
        with contextlib.suppress(RuntimeError):  # nowhere to write: compile in every process
            compiled.enable_caching()
        return cast(Function, compiled)

    return decorate


def bound(function: Any, *arguments: Any) -> Callable[[], None]:
    """An entry with its arguments. numba then works out their types once, and not at each call."""
    if not numba.config.DISABLE_JIT:
        function = function.compile(tuple(map(numba.typeof, arguments)))
    return functools.partial(function, *arguments)


class _WithoutOverlap(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


# The kernel allocates nothing, so it can do without reference counts.
entry = compiler(_nrt=False)
"""For functions that Python calls."""
unshared_entry = compiler(_nrt=False, pipeline_class=_WithoutOverlap)
"""The same, if no two arguments overlap. Then a write to a table cannot change the game."""
jit = compiler(_nrt=False, no_cpython_wrapper=True, forceinline=False)
"""For functions that only compiled code may call, which compile faster."""
inline = compiler(_nrt=False, no_cpython_wrapper=True, forceinline=True)
always_inline = compiler(_nrt=False, no_cpython_wrapper=True, inline="always")
"""`inline`, for a large function with few callers: it is not compiled by itself first."""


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
