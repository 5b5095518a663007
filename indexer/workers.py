"""Running jobs here, in a pool of processes, or on a Dask cluster, with their results in order."""

from __future__ import annotations

import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial

import cv2

from engine.errors import EngineError
from engine.loading import load_model
from indexer.errors import USER_ERRORS, InputError
from indexer.findings import Findings
from indexer.jobs import Job
from indexer.settings import Settings
from indexer.spotter import Spotter

POOL_PAYS = 2e9  # Pixels of video outside the largest job: about as much work as starting the processes costs.
ATTEMPTS = 3
Outcome = Findings | Exception


@dataclass(frozen=True)
class Crew:
    workers: int | None = None  # None uses every core where that pays.
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError("There must be at least one worker.")


@dataclass(frozen=True)
class Order:
    """What a worker needs beside a job. The settings stay packed: unpacking a long lexicon for each job is slow."""

    model: str
    digest: str
    device: str
    threads: int
    settings: bytes


_model = lru_cache(maxsize=1)(load_model)
_settings = lru_cache(maxsize=1)(pickle.loads)


def _attempt(run: Callable[..., Findings], *arguments: object, **options: object) -> Outcome:
    try:
        return run(*arguments, **options)
    except USER_ERRORS as error:
        return error


def _work(order: Order, job: Job) -> Outcome:
    cv2.setNumThreads(1)
    model = _model(order.model, order.device, order.threads)
    if model.digest != order.digest:
        raise EngineError("A worker has other weights than this process. Install the same version everywhere.")
    return _attempt(job.run, model, _settings(order.settings), order.threads)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    jobs: Sequence[Job], spotter: Spotter, settings: Settings, crew: Crew, reached: Callable[[float], None]
) -> Generator[Outcome, None, None]:
    """Each job's findings, or the error that its file gave."""
    work = [job.pixels for job in jobs]
    pays = sum(work) - max(work, default=0) > POOL_PAYS or spotter.model.device.is_gpu
    workers = min(len(jobs), crew.workers or (cores() if pays else 1))
    if not jobs or (workers == 1 and not crew.cluster):
        yield from (_attempt(job.run, spotter.model, settings, 0, reached) for job in jobs)
        return
    if spotter.model.device.is_gpu and not crew.cluster:
        # Threads share the one model, which batches their calls.
        with _threads(workers) as pool:
            yield from _in_order(
                pool, partial(_attempt, Job.run, model=spotter.model, settings=settings, threads=2), jobs, 2 * workers
            )
        return
    threads = 1 if crew.cluster else max(1, cores() // workers)
    order = Order(spotter.model_name, spotter.model.digest, spotter.model.device.name, threads, pickle.dumps(settings))
    done, failures = 0, 0
    while done < len(jobs):
        # A killed process breaks its whole pool. Its first unfinished job is tried again alone, to find the culprit.
        batch = jobs[done : done + 1] if failures else jobs[done:]
        with _cluster(crew.cluster) if crew.cluster else _pool(min(workers, len(batch))) as (executor, slots):
            try:
                for outcome in _in_order(executor, partial(_work, order), batch, ahead=4 * slots):
                    done, failures = done + 1, 0
                    yield outcome
            except BrokenExecutor:
                if (failures := failures + 1) == ATTEMPTS:
                    done, failures = done + 1, 0
                    yield InputError(f"{batch[0].path}: the worker died each time it read this file.")


def _in_order(executor: Executor, work: Callable[[Job], Outcome], jobs: Sequence[Job], ahead: int) -> Iterator[Outcome]:
    running: deque[Future[Outcome]] = deque()
    for job in jobs:
        running.append(executor.submit(work, job))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _start_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _threads(workers: int) -> Iterator[Executor]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _pool(workers: int) -> Iterator[tuple[Executor, int]]:
    import loky  # Unlike multiprocessing, it does not run the caller's script again in each worker.

    # It renews a worker that has grown, as one does on meeting larger footage, and warns of a leak.
    warnings.filterwarnings("ignore", "A worker was restarted", UserWarning)
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    try:
        yield pool, workers
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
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
