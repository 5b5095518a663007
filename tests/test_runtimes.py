import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from footage import Caption, lies_on, picture

import indexer
from engine.builtin import WEIGHTS
from engine.networks.deployed import deployed
from engine.runtimes import RUNTIMES
from engine.runtimes.availability import obstacle
from engine.runtimes.batching import halving, shared
from engine.runtimes.buckets import BUCKETS, bucket_for, check_agreement
from engine.runtimes.engine_cache import cached


@pytest.mark.parametrize("device", RUNTIMES)
class TestEveryRuntime:
    def test_it_finds_the_same_words_or_says_what_to_install(self, device):
        if obstacle(device):
            with pytest.raises(indexer.EngineError, match="install"):
                indexer.Spotter(device=device)
            return
        captions = [
            Caption("HARBOR", at=(40, 20), size=110),
            Caption("market", at=(60, 200), size=22),
            Caption("1999", at=(400, 280)),
        ]
        words = indexer.Spotter(device=device).spot(np.asarray(picture(captions)))
        assert [word.text for word in words] == [caption.text for caption in captions]
        assert all(lies_on(word.polygon, caption) for word, caption in zip(words, captions, strict=True))


@pytest.mark.parametrize(
    ("name", "bucket"), [(name, bucket) for name, buckets in BUCKETS.items() for bucket in buckets]
)
def test_export_for_tensorrt(name, bucket):
    network = deployed(name, WEIGHTS / f"{name}.pt").network
    program = bucket.export(network, torch.zeros(1)).module()
    sample = torch.rand(bucket.smallest)
    check_agreement(network(sample), program(sample), name)
    with pytest.raises(indexer.EngineError, match="disagrees"):
        check_agreement(network(sample), -program(sample), name)


def test_buckets():
    small, large = buckets = BUCKETS["detector"]
    shapes = [(1, 3, 64, 640), (1, 3, 1088, 1920), (1, 3, 32, 64)]
    assert [bucket_for(buckets, shape) for shape in shapes] == [small, large, None]


def test_the_cache_rebuilds_what_is_stale_or_damaged(tmp_path):
    builds = iter("abcd")

    def get(key):
        return cached(
            tmp_path, [key], lambda: next(builds), lambda e, path: path.write_text(e), lambda path: path.read_text()
        )

    assert [get(1), get(1)] == ["a", "a"]
    next(tmp_path.iterdir()).write_text("damaged")
    assert [get(1), get(2), get(1)] == ["b", "c", "b"]


def test_batches_are_shared_and_halved():
    def doubling(batch):
        if len(batch) > 3:
            raise MemoryError
        return 2 * batch

    batches = [np.full((1 + n % 7, 1 + n % 2), n) for n in range(60)]
    with ThreadPoolExecutor(8) as threads:
        outputs = list(threads.map(shared(halving(doubling, MemoryError)), batches))
    assert all(np.array_equal(output, 2 * batch) for output, batch in zip(outputs, batches, strict=True))


def test_memory_stops_growing_with_the_shapes_that_were_seen():
    script = (
        "import numpy, psutil; from engine.loading import load_model; model = load_model('builtin', 'cpu')\n"
        "for rows in [range(9, 5, -1), range(5, 1, -1)]:\n"
        "    [model.detector(numpy.zeros((1, 32 * y, 32 * x, 3), 'uint8')) for y in rows for x in range(40, 0, -1)]\n"
        "    print(psutil.Process().memory_info().rss >> 20)"
    )
    before, after = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert after - before < 80


def test_signals_still_arrive_after_models_were_dropped():
    script = (
        "import ctypes, gc, signal, indexer; stack = (ctypes.c_size_t * 3)()\n"
        "spotters = [indexer.Spotter(device='cpu') for _ in range(3)]\n"
        "while spotters: ctypes.CDLL(None).sigaltstack(None, stack); print(stack[0]); spotters.pop(0); gc.collect()\n"
        "signal.signal(signal.SIGINT, lambda *_: print('arrived')); signal.raise_signal(signal.SIGINT)"
    )
    *stacks, last = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert len(set(stacks)) == 1 and last == "arrived"
