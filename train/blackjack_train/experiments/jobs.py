"""Jobs that each fill a folder, here or on a Dask cluster. A finished one is never redone."""

import contextlib
import hashlib
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

from blackjack_agents.simulation.progress import Progress
from blackjack_agents.simulation.workers import executor, was_lost
from blackjack_env.support.files import check_writable, notice, write_atomically

RESULT = "result.json"
_SUMMARIES = ".summaries.json"
"""The jobs behind each summary that we wrote, by its digest."""

Job = Callable[[], dict[str, bytes]]
"""Gives its files, to travel back as bytes. RESULT is last: it marks a finished job."""


def folder_name(name: str, seed: int, identity: object) -> str:
    """`identity` is everything that decides the job's result."""
    digest = _digest(json.dumps(identity).encode())[:8]
    plain = re.sub(r"[^\w-]+", "_", name)[-60:]
    return f"{plain}-seed{seed}-{digest}"


def check_seeds(seeds: Any) -> None:
    if not len(seeds) or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must be one or more different whole numbers; got {list(seeds)}")


def run_jobs(
    jobs: Mapping[Path, Job], workers: int, scheduler: str | None, progress: Progress | None
) -> dict[Path, Any]:
    """Each folder's result. A job that fails is left out with a notice, unless all do."""
    results: dict[Path, Any] = {}
    for folder in (folder for folder in jobs if (folder / RESULT).exists()):
        try:
            results[folder] = json.loads((folder / RESULT).read_bytes())
        except ValueError:
            notice(f"{folder / RESULT} is damaged, so that job is done again")
    waiting = [folder for folder in jobs if folder not in results]
    if not waiting:
        return results
    for folder in waiting:
        check_writable(folder / RESULT)
    with executor(min(workers, len(waiting)), scheduler, threads=False) as (pool, _):
        folders = {pool.submit(jobs[folder]): folder for folder in waiting}
        for done, job in enumerate(as_completed(folders), start=1):
            try:
                for name, content in job.result().items():
                    write_atomically(folders[job] / name, content)
                results[folders[job]] = json.loads(job.result()[RESULT])
            except Exception as error:
                if was_lost(error) or (done == len(waiting) and not results):
                    raise
                notice(f"the job in {folders[job]} failed, and is left out: {error!r}")
            if progress:
                progress(done, len(waiting))
    return results


def write_summary(out: Path, files: Mapping[str, bytes], jobs: Iterable[Path]) -> None:
    """It replaces only our own summary of some of the same jobs. Otherwise it takes a number."""
    covered, known = sorted(folder.name for folder in jobs), {}
    with contextlib.suppress(OSError, ValueError):
        known = dict(json.loads((out / _SUMMARIES).read_bytes()))

    def is_free(path: Path, content: bytes) -> bool:
        if not os.path.lexists(path):
            return True
        held = path.read_bytes() if path.is_file() else b""
        return held == content or set(known.get(_digest(held), ["?"])) <= set(covered)

    try:
        for number in itertools.count(1):
            ending = f"-{number}." if number > 1 else "."
            paths = {out / name.replace(".", ending): content for name, content in files.items()}
            if all(itertools.starmap(is_free, paths.items())):
                break
        for path, content in paths.items():
            write_atomically(path, content)
            known[_digest(content)] = covered
        write_atomically(out / _SUMMARIES, json.dumps(known))
    except OSError as error:
        notice(f"the summary could not be saved in {out}: {error}")
    else:
        if number > 1:
            notice(f"{next(iter(files))} holds other results, so these are in {next(iter(paths))}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
