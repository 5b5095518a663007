"""Keeping a GPU fed: calls from several threads run as one batch, which is halved when memory runs out."""

import threading
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError
from engine.runtimes import Network


def halving(network: Network, out_of_memory: type[Exception]) -> Network:
    fits: dict[tuple[int, ...], int] = {}  # The largest batch that is worth trying, by the shape of its items.

    def run(batch: NDArray[Any]) -> NDArray[np.float32]:
        if len(batch) <= fits.get(batch.shape[1:], len(batch)):
            try:
                return network(batch)
            except out_of_memory:
                if len(batch) == 1:
                    raise EngineError("The GPU has too little free memory for one picture. Try --device cpu.") from None
                fits[batch.shape[1:]] = (len(batch) + 1) // 2
        return np.concatenate([run(half) for half in np.array_split(batch, 2)])

    return run


def shared(network: Network) -> Network:
    """Nobody waits for a batch to fill: whatever of one shape queued up during the last run goes into the next."""
    waiting: list[tuple[NDArray[Any], Future[NDArray[np.float32]]]] = []
    listing, running = threading.Lock(), threading.Lock()

    def run(batch: NDArray[Any]) -> NDArray[np.float32]:
        answer: Future[NDArray[np.float32]] = Future()
        with listing:
            waiting.append((batch, answer))
        with running:
            if not answer.done():
                with listing:
                    batches, answers = zip(
                        *(call for call in waiting if call[0].shape[1:] == batch.shape[1:]), strict=True
                    )
                    waiting[:] = [call for call in waiting if call[0].shape[1:] != batch.shape[1:]]
                try:
                    outputs = network(np.concatenate(batches) if len(batches) > 1 else batch)
                    for each, output in zip(
                        answers, np.split(outputs, np.cumsum(list(map(len, batches)))[:-1]), strict=True
                    ):
                        each.set_result(output)
                except Exception as error:
                    for each in answers:
                        each.set_exception(error)
        return answer.result()

    return run
