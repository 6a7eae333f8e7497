"""Shows the progress of long work on standard error, as a bar or as lines for a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

LOG_SECONDS = 15
"""The shortest time between two lines of progress, where there is no terminal."""

WARM_UP_CALLS = 2
"""Speed is measured from this call on, since earlier ones may include compiling."""

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


@contextlib.contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    """A callback that shows progress and the time left, under the label `doing`.

    On a terminal it draws a bar. Elsewhere it prints a line now and then.
    """
    if not sys.stderr.isatty():
        yield _Log(doing)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = doing, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn(), "left"
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class _Log:
    """A `Progress` that prints a line at most every LOG_SECONDS."""

    def __init__(self, doing: str) -> None:
        self.doing, self.calls = doing, 0
        self.timed_from: tuple[float, int] | None = None
        """The time and the work done once warm. Speed is measured from there."""
        self.last_printed = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        self.calls += 1
        if self.timed_from is None or self.calls <= WARM_UP_CALLS:
            self.timed_from = now, done
        started, done_at_start = self.timed_from
        if now - self.last_printed >= LOG_SECONDS and done > done_at_start:
            self.last_printed = now
            seconds_left = (now - started) * (total - done) / (done - done_at_start)
            minutes, seconds = divmod(round(seconds_left), 60)
            print(f"{self.doing}: {done / total:.0%}, {minutes}:{seconds:02} left", file=sys.stderr)
