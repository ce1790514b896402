"""A Dask cluster, started on this machine or joined at its scheduler's address."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from threading import Event, Thread
from typing import Any

from crowdtk import __version__, progress
from crowdtk.cluster.workers import Workers
from crowdtk.errors import DataError, UsageError, counted

MAX_LOCAL_WORKERS = 512
_CONNECT_SECONDS = 10
_WATCH_SECONDS = 1.0


def check_cluster(cluster: str | int) -> None:
    """Refuse what can be refused without starting anything."""
    if find_spec("distributed") is None:
        raise UsageError("--cluster needs Dask", "install it with: pip install 'crowdtk[cluster]'")
    if (count := _local_count(cluster)) is None and ":" not in str(cluster):
        remedy = "give a number of local workers, or a scheduler's address such as tcp://host:8786"
        raise UsageError(f"--cluster {cluster} is neither a number nor an address", remedy)
    if count is not None and not 1 <= count <= MAX_LOCAL_WORKERS:
        remedy = f"ask for 1 to {MAX_LOCAL_WORKERS}, one per core"
        raise UsageError(f"--cluster cannot start {counted(count, 'worker')}", remedy)


@contextmanager
def connected(cluster: str | int) -> Iterator[Workers]:
    """Start that many local workers, or join the scheduler at that address."""
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError
    from distributed.comm import CommClosedError

    count = _local_count(cluster)
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        client = _joined(str(cluster), stack) if count is None else _started(count, stack)
        try:
            yield Workers(client)
        except KilledWorker:
            cause = "every worker that tried one of the jobs died, most likely for lack of memory"
            raise DataError(cause, "use smaller files, or lower cluster.sample") from None
        except (CommClosedError, FutureCancelledError):
            raise DataError("the scheduler was lost", "restart it, and run again") from None


def _local_count(cluster: str | int) -> int | None:
    try:
        return int(cluster)
    except ValueError:
        return None


def _started(count: int, stack: ExitStack) -> Any:
    """Everything listens on the loopback address alone, and no dashboard is served."""
    import dask
    from distributed import Client, LocalCluster

    options = {
        # A job can hold the interpreter for seconds, so that sampling it would only cost time.
        "distributed.worker.profile.enabled": False,
        "distributed.admin.tick.limit": "1h",
        # Dask's own value returns every freed array to the system, to be faulted in again.
        "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    }
    stack.enter_context(dask.config.set(options))
    stack.enter_context(_without_main())
    _start_resource_tracker()
    local = LocalCluster(
        n_workers=count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        memory_limit=0,
        preload=["crowdtk.cluster.commands"],
    )
    return stack.enter_context(Client(stack.enter_context(local), set_as_default=False))


@contextmanager
def _without_main() -> Iterator[None]:
    """Keep new processes from running the caller's script again, as they do unless it is guarded.

    `multiprocessing` skips the main module where that is a package's `__main__`.
    """
    main = sys.modules["__main__"]
    own, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("crowdtk.__main__", None)
    try:
        yield
    finally:
        main.__spec__ = own


def _start_resource_tracker() -> None:
    """Start it without warnings. After a signal it tidies up, and would complain of having to."""
    if os.name == "posix":
        from multiprocessing import resource_tracker

        sys.warnoptions.append("ignore:resource_tracker")
        try:
            resource_tracker.ensure_running()
        finally:
            sys.warnoptions.pop()


def _joined(address: str, stack: ExitStack) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        remedy = "start one with `dask scheduler`, and give the address that it prints"
        raise UsageError(f"no Dask scheduler answers at {address}", remedy) from None
    stack.enter_context(client)
    stack.enter_context(_watched(client, address))
    client.wait_for_workers(1)

    def version() -> str | None:  # local, so that it is sent whole to a worker without crowdtk
        try:
            return str(__import__("crowdtk").__version__)
        except ImportError:
            return None

    for worker, theirs in client.run(version).items():
        if theirs != __version__:
            cause = f"the worker at {worker} has {f'crowdtk {theirs}' if theirs else 'no crowdtk'}"
            raise UsageError(cause, f"install crowdtk {__version__} on every machine")
    return client


@contextmanager
def _watched(client: Any, address: str) -> Iterator[None]:
    """Say so whenever there is no worker, since Dask then holds the jobs without a time limit."""
    is_over = Event()

    def watch() -> None:
        had_workers = True
        while not is_over.wait(_WATCH_SECONDS):
            try:
                has_workers = bool(client.nthreads())
            except Exception:  # the jobs that fail with the scheduler tell of that
                return
            if had_workers and not has_workers:
                progress.tell(f"waiting for a worker; start one with: dask worker {address}")
            had_workers = has_workers

    Thread(target=copy_context().run, args=(watch,), daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs each failure that it recovers from, and each error that we report ourselves."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
