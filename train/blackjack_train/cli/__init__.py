"""The `blackjack-rl` command."""

import os
import sys
import warnings
from collections.abc import Sequence

from blackjack_train.cli.parser import parse
from blackjack_train.text import printable

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if arguments is None else arguments)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (ValueError, OSError) as error:
        _tell("error", error)
        return BAD_INPUT
    except KeyboardInterrupt as interruption:
        _tell("stopped", str(interruption) or "interrupted")
        return INTERRUPTED
    return 0


def _tell(kind: str, message: object) -> None:
    print(f"blackjack-rl: {kind}: {printable(message)}", file=sys.stderr)
