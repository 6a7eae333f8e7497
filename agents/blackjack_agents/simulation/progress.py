"""Progress on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

LOG_SECONDS = 15

Progress = Callable[[int, int], None]
"""Called with the work done and the work in all."""


@contextlib.contextmanager
def progress_bar(doing: str) -> Iterator[Progress]:
    """A bar with the time left on a terminal; elsewhere, a line now and then."""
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
    def __init__(self, doing: str) -> None:
        self.doing = doing
        self.first: tuple[float, int] | None = None
        self.told = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        started, before = self.first = self.first or (now, done)
        if now - self.told >= LOG_SECONDS and done > before:
            self.told = now
            minutes, seconds = divmod(round((now - started) * (total - done) / (done - before)), 60)
            print(f"{self.doing}: {done / total:.0%}, {minutes}:{seconds:02} left", file=sys.stderr)
