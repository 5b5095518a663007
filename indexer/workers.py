"""Running jobs here, in a pool of processes, or on a Dask cluster, with their results in order."""

from __future__ import annotations

import multiprocessing
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import cv2

from engine.errors import EngineError
from engine.loading import load_model
from engine.model import Model
from indexer import pools
from indexer.errors import USER_ERRORS, InputError
from indexer.findings import Findings
from indexer.jobs import Job
from indexer.settings import Settings
from indexer.spotter import Spotter

LARGE_BATCH = 4e9  # Pixels of video outside the largest job. So much work is left wholly to other processes.
HELP_PAYS = 1.5  # Seconds of work left, from which starting processes beside this one saves time.
FIRST_GUESS = 0.3  # Seconds of work, before which its pace says little.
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
    """The model that workers run, how many processes are started for it, and the threads of each."""

    model: str
    digest: str
    device: str
    processes: int
    threads: int


@lru_cache(maxsize=1)
def _model(order: Order) -> Model:
    if (model := load_model(order.model, order.device, order.threads)).digest != order.digest:
        raise EngineError("A worker has other weights than this process. Install the same version everywhere.")
    return model


_settings = lru_cache(maxsize=1)(pickle.loads)


def _attempt(run: Callable[..., Findings], *arguments: object, **options: object) -> Outcome:
    try:
        return run(*arguments, **options)
    except USER_ERRORS as error:
        return error


def _prepare(order: Order) -> None:
    _model(order)


def _work(order: Order, settings: bytes, job: Job) -> Outcome:
    """The settings come packed: unpacking a long lexicon for each job is slow."""
    cv2.setNumThreads(1)
    return _attempt(job.run, _model(order), _settings(settings), order.threads)


@contextmanager
def _opencv_on_one_thread() -> Iterator[None]:
    """Its calls here are short, so its other threads would mostly spin."""
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        if threads > 1:  # An ingest that began during another one must not undo that one's restoring.
            cv2.setNumThreads(threads)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    jobs: Sequence[Job], spotter: Spotter, settings: Settings, crew: Crew, reached: Callable[[float], None]
) -> Generator[Outcome, None, None]:
    """Each job's findings, or the error that its file gave."""
    if not jobs:
        return
    model, workers = spotter.model, min(len(jobs), crew.workers or cores())
    if multiprocessing.current_process().daemon:  # A worker of the caller's own pool, which may not start processes.
        workers = 1
    threads = 1 if crew.cluster else max(1, cores() // workers)
    order = Order(spotter.model_name, model.digest, model.device.name, workers, threads)
    work = [job.pixels for job in jobs]
    with _opencv_on_one_thread():
        if model.device.is_gpu and workers > 1 and not crew.cluster:
            with pools.of_threads(workers) as pool:  # They share the one model, which batches their calls.
                run = partial(_attempt, Job.run, model=model, settings=settings, threads=2)
                yield from _in_order(pool, run, jobs, 2 * workers)
        elif crew.cluster or (workers > 1 and (crew.workers or sum(work) - max(work) > LARGE_BATCH)):
            yield from _shared(jobs, order, settings, crew.cluster)
        else:
            yield from _here_first(jobs, model, replace(order, processes=workers - 1), settings, reached)


def _here_first(
    jobs: Sequence[Job], model: Model, order: Order, settings: Settings, reached: Callable[[float], None]
) -> Iterator[Outcome]:
    """How much work a pixel is depends on what it shows, so jobs are timed here until help would pay."""
    began, behind, ahead = time.monotonic(), 0.0, sum(job.pixels for job in jobs)

    def call_help(done: float) -> None:
        spent = time.monotonic() - began
        # Help comes after the job at hand, and this process takes the next: there must be a further one.
        pays = number + 2 < len(jobs) and spent > FIRST_GUESS and spent * ahead > HELP_PAYS * done
        if pays and order.processes and not pools.is_waiting(order):
            with suppress(BrokenExecutor), pools.of_processes(order.processes, order) as (pool, count):
                for _ in range(count):
                    pool.submit(_prepare, order)

    def on_frame(time: float) -> None:
        reached(time)
        call_help(behind + job.pixels_until(time))

    for number, job in enumerate(jobs):
        if pools.is_waiting(order) and number + 1 < len(jobs):
            # Beside several helpers, the caller's model would wait for cores that they hold.
            yield from _shared(jobs[number:], order, settings, None, model if order.processes == 1 else _model(order))
            return
        ahead -= job.pixels
        yield _attempt(job.run, model, settings, cores(), on_frame)
        call_help(behind := behind + job.pixels)


def _shared(
    jobs: Sequence[Job], order: Order, settings: Settings, cluster: str | None, here: Model | None = None
) -> Iterator[Outcome]:
    """With a model `here`, this process takes jobs too."""
    done, failures, there = 0, 0, partial(_work, order, pickle.dumps(settings))
    while done < len(jobs):
        # A killed process breaks its whole pool. Its first unfinished job is tried again alone, to find the culprit.
        batch = jobs[done : done + 1] if failures else jobs[done:]
        try:
            with pools.of_cluster(cluster) if cluster else pools.of_processes(order.processes, order) as (pool, slots):
                for outcome in (
                    _here_too(pool, there, batch, order, here, settings)
                    if here
                    else _in_order(pool, there, batch, 4 * slots)
                ):
                    done, failures = done + 1, 0
                    yield outcome
        except BrokenExecutor:
            here = None
            if (failures := failures + 1) == ATTEMPTS:
                done, failures = done + 1, 0
                yield InputError(f"{batch[0].path}: the worker died each time it read this file.")


def _here_too(
    pool: Executor, there: Callable[[Job], Outcome], jobs: Sequence[Job], order: Order, model: Model, settings: Settings
) -> Iterator[Outcome]:
    """A job is run by this process if that is free, or else by one of the pool."""
    busy, abandoned = threading.Lock(), threading.Event()

    def go_on(_: float) -> None:
        if abandoned.is_set():
            raise CancelledError

    def run(job: Job) -> Outcome:
        if not busy.acquire(blocking=False):
            return pool.submit(there, job).result()
        try:
            return _attempt(job.run, model, settings, order.threads, go_on)
        finally:
            busy.release()

    try:
        with pools.of_threads(order.processes + 1) as threads:
            yield from _in_order(threads, run, jobs, 4 * (order.processes + 1))
    finally:
        abandoned.set()


def _in_order(executor: Executor, work: Callable[[Job], Outcome], jobs: Sequence[Job], ahead: int) -> Iterator[Outcome]:
    running: deque[Future[Outcome]] = deque()
    for job in jobs:
        running.append(executor.submit(work, job))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
