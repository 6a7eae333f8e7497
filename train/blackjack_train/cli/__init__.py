"""The `blackjack-rl` command."""

import contextlib
import io
import os
import signal
import site
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator, Sequence

from blackjack_train.cli.parser import parse
from blackjack_train.text import printable

BAD_INPUT, INTERRUPTED, PIPE_CLOSED, TERMINATED = 2, 130, 141, 143


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            with contextlib.suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="replace")
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        with warnings.catch_warnings(), _ending_in_order():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError) as error:
        if _from_a_user_s_code(error):
            traceback.print_exception(error)
        _tell("error", error)
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _tell("stopped", str(interruption) or "interrupted")
        return INTERRUPTED
    return 0


@contextlib.contextmanager
def _ending_in_order() -> Iterator[None]:
    """SIGTERM unwinds the stack, which stops the workers and clears away part-written files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _from_a_user_s_code(error: BaseException) -> bool:
    installed = sys.prefix, sys.base_prefix, site.getusersitepackages(), "<"
    return any(
        not frame.f_globals.get("__name__", "").startswith("blackjack_")
        and not frame.f_code.co_filename.startswith(installed)
        for frame, _ in traceback.walk_tb(error.__traceback__)
    ) or bool(error.__cause__ and _from_a_user_s_code(error.__cause__))


def _tell(kind: str, message: object) -> None:
    print(f"blackjack-rl: {kind}: {printable(message)}", file=sys.stderr)
