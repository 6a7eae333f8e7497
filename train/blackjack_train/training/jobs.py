"""Jobs that each fill a folder, here or on a Dask cluster. A finished one is never redone."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

from blackjack_agents.simulation.progress import Progress
from blackjack_agents.simulation.workers import executor
from blackjack_env._support.files import write_atomically

RESULT = "result.json"

Job = Callable[[], dict[str, bytes]]
"""Gives its files, to travel back as bytes. RESULT is last: it marks a finished job."""


def folder_name(name: str, seed: int, identity: object) -> str:
    """`identity` is everything that decides the job's result."""
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]
    plain = re.sub(r"[^\w-]+", "_", name)[-60:]
    return f"{plain}-seed{seed}-{digest}"


def check_seeds(seeds: Any) -> None:
    if not len(seeds) or len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must be one or more different whole numbers; got {list(seeds)}")


def run_jobs(
    jobs: Mapping[Path, Job], workers: int, scheduler: str | None, progress: Progress | None
) -> dict[Path, Any]:
    """Each folder's result."""
    waiting = [folder for folder in jobs if not (folder / RESULT).exists()]
    if waiting:
        with executor(workers, scheduler, threads=False) as (pool, _):
            folders = {pool.submit(jobs[folder]): folder for folder in waiting}
            for done, job in enumerate(as_completed(folders), start=1):
                for name, content in ({} if job.exception() else job.result()).items():
                    write_atomically(folders[job] / name, content)
                if progress:
                    progress(done, len(waiting))
            for job in folders:
                job.result()  # a failure is raised once the other jobs are safe
    return {folder: json.loads((folder / RESULT).read_text()) for folder in jobs}
