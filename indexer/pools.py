"""Executors for jobs: threads, processes that wait a moment for more work, and a Dask cluster."""

import atexit
import os
import signal
import threading
import time
import warnings
from collections.abc import Hashable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from indexer.errors import InputError

IDLE_SECONDS = 20  # A program that ingests one file after another starts its processes once.
_idle: dict[Hashable, tuple[Executor, float]] = {}  # Pools that no batch is using, and since when.
atexit.register(_idle.clear)  # A pool that outlasts the modules it needs prints a traceback.


def _start_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def of_threads(workers: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _key(work: Hashable) -> Hashable:
    """A process keeps the folder that it started in, and a forked program cannot use its parent's pool."""
    return work, os.getcwd(), os.getpid()


def is_waiting(work: Hashable) -> bool:
    """Whether processes that have done this kind of work are still there."""
    return (idle := _idle.get(_key(work))) is not None and time.monotonic() - idle[1] < IDLE_SECONDS


@contextmanager
def of_processes(workers: int, work: Hashable) -> Iterator[tuple[Executor, int]]:
    """After an error or Ctrl-C the processes are killed. Otherwise they end once they have been idle for a while."""
    import loky  # Unlike multiprocessing, it does not run the caller's script again in each worker.

    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", UserWarning)  # One that was idle may be.
    pool = _idle.pop(_key(work), [None])[0] or loky.ProcessPoolExecutor(
        workers,
        timeout=IDLE_SECONDS,
        initializer=_start_worker,
        initargs=(os.getpid(),),
        # By default it takes a worker that has grown, as one does on meeting larger footage, for a leak.
        env={"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"},
    )
    try:
        yield pool, workers
    except BaseException:
        pool.shutdown(kill_workers=True)  # type: ignore[call-arg]
        raise
    _idle.clear()
    _idle[_key(work)] = pool, time.monotonic()


@contextmanager
def of_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "A cluster needs the `cluster` extra: pip install '.[cluster]' in the project's folder."
        ) from None
    with Client(address, timeout=10, set_as_default=False) as client:
        try:
            yield client.get_executor(pure=False), max(2, sum(client.nthreads().values()))
        except KilledWorker as error:
            raise InputError("The cluster's workers kept dying on one segment. Run again to resume.") from error
