"""The `blackjack-rl` command's entry point, which turns errors into messages and exit codes."""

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

from blackjack_env.support.training_libraries import TrainingLibraryError
from blackjack_train.cli.parser import parse
from blackjack_train.safe_text import printable

# Exit codes. As in a shell, an ending by a signal is 128 + the signal's number.
BAD_INPUT = 2
INTERRUPTED = 130  # SIGINT
PIPE_CLOSED = 141  # SIGPIPE
TERMINATED = 143  # SIGTERM


def main(arguments: Sequence[str] | None = None) -> int:
    # A character that the terminal's encoding lacks should be replaced, and not end the command.
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
            with contextlib.suppress(io.UnsupportedOperation):
                stream.reconfigure(errors="replace")
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        with warnings.catch_warnings(), _clean_exit_on_sigterm():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again at exit, which would raise the same error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError, TrainingLibraryError) as error:
        if _passed_through_user_code(error):
            traceback.print_exception(error)
        _tell("error", error)
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _tell("stopped", str(interruption) or "interrupted")
        return INTERRUPTED
    return 0


@contextlib.contextmanager
def _clean_exit_on_sigterm() -> Iterator[None]:
    """SIGTERM unwinds the stack, which stops the workers and clears away part-written files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _passed_through_user_code(error: BaseException) -> bool:
    """Whether the error, or its cause, came through code that is neither ours nor a library's."""
    # Frozen and generated code has a file name such as "<string>".
    library_prefixes = sys.prefix, sys.base_prefix, site.getusersitepackages(), "<"
    for frame, _ in traceback.walk_tb(error.__traceback__):
        is_ours = frame.f_globals.get("__name__", "").startswith("blackjack_")
        is_library = frame.f_code.co_filename.startswith(library_prefixes)
        if not is_ours and not is_library:
            return True
    return bool(error.__cause__ and _passed_through_user_code(error.__cause__))


def _tell(kind: str, message: object) -> None:
    print(f"blackjack-rl: {kind}: {printable(message)}", file=sys.stderr)
