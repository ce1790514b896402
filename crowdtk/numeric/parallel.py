"""Share work between cores, in pieces that do not depend on how many there are.

numpy and scipy.sparse release the GIL, so threads are enough.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from crowdtk.numeric.arrays import Ints

Job = TypeVar("Job")
Result = TypeVar("Result")

_MAX_THREADS = 8

_worker = threading.local()  # on a pool's thread, `abandoned` is the event of the job's caller


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """`work` on each job, in order. A call from inside a job stays on that job's thread.

    If the caller is interrupted or a job fails, the running jobs stop at their next `checkpoint`.
    """
    jobs = list(jobs)
    if len(jobs) < 2 or hasattr(_worker, "abandoned"):
        return [_after_checkpoint(work, job) for job in jobs]
    abandoned = threading.Event()

    def run(job: Job) -> Result:
        _worker.abandoned = abandoned
        return _after_checkpoint(work, job)

    try:
        return list(_pool(os.getpid()).map(run, jobs))
    finally:
        abandoned.set()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep `in_parallel` on this thread, for a process that shares its cores with others."""
    if hasattr(_worker, "abandoned"):
        yield
        return
    _worker.abandoned = threading.Event()
    try:
        yield
    finally:
        del _worker.abandoned


def checkpoint() -> None:
    """End this job if nobody waits for it any more. Signals reach only the main thread."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError


def release_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread, where no other can use it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _after_checkpoint(work: Callable[[Job], Result], job: Job) -> Result:
    checkpoint()
    return work(job)


def shards(starts: Ints, size: int) -> list[tuple[int, int]]:
    """Consecutive ranges of whole runs, each of about `size` elements."""
    cuts = np.searchsorted(starts[:-1], np.arange(0, starts[-1], size))
    return list(pairwise(np.unique([0, *cuts, len(starts) - 1]).tolist()))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child inherits no threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(min(cores or 1, _MAX_THREADS), "crowdtk-worker")
