import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from conftest import CLI
from distributed import LocalCluster
from footage import Caption, picture, spans, write_clip

import indexer
from indexer import workers
from store import database

LONG = [("FERRY", 10, 12), ("HARBOR", 55, 125), ("MARKET", 118, 124), ("FINALE", 135, 140)]


def stop_at(limit):
    def progress(source, share):
        if share > limit:
            raise KeyboardInterrupt

    return progress


def test_a_source_is_skipped_only_when_nothing_changed(tmp_path, index, spotter, harbor):
    clip = shutil.copy(harbor, tmp_path)

    def outcome(**options):
        return index.ingest(clip, spotter=spotter, **options)[0].outcome

    assert [outcome(), outcome(), outcome(force=True)] == ["indexed", "skipped", "indexed"]
    os.utime(clip, (0, 0))
    assert outcome() == "skipped"
    assert [outcome(lexicon=["harbor"]), outcome(lexicon=["HARBOR"]), outcome(lexicon=["ferry"])] == [
        "indexed",
        "skipped",
        "indexed",
    ]
    assert len(index.sightings()) == 3
    write_clip(clip, [Caption("FERRY")], 1)
    assert outcome(lexicon=["ferry"]) == "indexed"
    assert spans(index.sightings()) == [("FERRY", 0, 1)]
    assert index.check() == []


@pytest.mark.parametrize("suffix", [".ts", ".mkv", ".avi"])
def test_segments_in_other_containers(tmp_path, seen, suffix):
    clip = write_clip(tmp_path / f"clip{suffix}", [Caption("HARBOR", 55, 65), Caption("FINALE", 95)], 100, rate=2)
    assert spans(seen(clip)) == [("HARBOR", 55, 65), ("FINALE", 95, 100)]


def test_an_interrupted_run_is_searchable_and_resumes(index, seen, long_clip):
    with pytest.raises(KeyboardInterrupt):
        seen(long_clip, progress=stop_at(0.6))
    assert spans(index.sightings()) == [("FERRY", 10, 12), ("HARBOR", 55, pytest.approx(70, abs=1))]
    assert spans(seen(long_clip)) == spans(seen(long_clip)) == LONG


def test_a_failed_replacement_costs_nothing(index, seen, long_clip):
    before = seen(long_clip)
    with pytest.raises(KeyboardInterrupt):
        seen(long_clip, lexicon=["ferry"], lexicon_only=True, progress=stop_at(0.6))
    assert index.sightings() == before
    assert spans(seen(long_clip, lexicon=["finale"], lexicon_only=True)) == LONG[-1:]
    assert index.check() == []


def test_a_pool_and_a_cluster_store_the_same_words(seen, long_clip):
    alone = seen(long_clip, workers=1)
    assert spans(alone) == LONG
    assert seen(long_clip, workers=2, force=True) == alone
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        killer = threading.Timer(1, os.kill, [cluster.workers[0].pid, signal.SIGKILL])
        killer.start()
        assert seen(long_clip, cluster=cluster.scheduler_address, force=True) == alone
        killer.join()


def test_a_process_that_helps_stores_the_same_words_and_is_kept(seen, long_clip, monkeypatch):
    alone = seen(long_clip, workers=1)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "HELP_PAYS", 0)
    monkeypatch.setattr(workers, "FIRST_GUESS", 0)
    assert seen(long_clip, force=True) == alone
    helpers = set(multiprocessing.active_children())
    assert seen(long_clip, force=True) == alone
    assert helpers >= set(multiprocessing.active_children()) != set()
    for helper in multiprocessing.active_children():
        os.kill(helper.pid, signal.SIGKILL)
    assert seen(long_clip, force=True) == alone


def test_ingesting_in_the_callers_own_pool(index, long_clip):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(index.ingest, [long_clip], {"workers": 2})
    assert spans(index.sightings()) == LONG


def test_a_killed_run_resumes(tmp_path, index, seen, long_clip):
    with subprocess.Popen([*CLI, "ingest", long_clip, "--db", index.path]) as process:
        while process.poll() is None and not _has_words(index):
            time.sleep(0.01)
        process.kill()
    assert spans(seen(long_clip)) == LONG
    assert index.check() == []


def test_a_full_disk_costs_nothing(tmp_path, cli, index, seen, long_clip, harbor):
    before = seen(harbor)

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    result = cli("ingest", long_clip, "--db", index.path, preexec_fn=limit_files)
    assert result.returncode == 2 and "disk is full" in result.stderr.splitlines()[-1]
    assert index.sightings(source=harbor) == before
    assert spans(seen(long_clip)) == LONG and index.check() == []


def test_a_locked_index_is_waited_for_and_then_named(index, seen, harbor, long_clip, monkeypatch):
    seen(harbor)
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.2)
    with closing(sqlite3.connect(index.path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert index.search("harbor")
        with pytest.raises(indexer.StoreError, match="locked"):
            seen(long_clip)
        monkeypatch.setattr(database, "BUSY_SECONDS", 30)
        threading.Timer(0.5, other.rollback).start()
        assert spans(seen(long_clip)) == LONG


def test_memory_levels_off(tmp_path):
    for number in range(30):
        size = (8000, 6000) if number == 4 else (500 + 37 * number, 1300 - 29 * number)
        picture([Caption("HARBOR")], size=size).save(tmp_path / f"{number:02}.jpg")
    script = (
        "import indexer, resource;"
        "peak = lambda report: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss);"
        "indexer.Index().ingest('.', workers=1, on_report=peak)"
    )
    # Through a shell, as a child's peak starts from its parent's size.
    printed = subprocess.check_output(["sh", "-c", '"$0" -c "$1"; true', sys.executable, script], cwd=tmp_path)
    peaks = list(map(int, printed.split()))
    assert len(peaks) == 30 and peaks[-1] < 1.1 * peaks[5] < 1_200_000


def _has_words(index):
    try:
        return bool(index.search("ferry"))
    except indexer.StoreError:
        return False


def test_two_ingests_share_a_file(index, long_clip, harbor):
    runs = [
        subprocess.Popen([*CLI, "ingest", *clips, "--db", index.path]) for clips in ([long_clip, harbor], [long_clip])
    ]
    while not _has_words(index) and any(run.poll() is None for run in runs):
        time.sleep(0.01)
    while any(run.poll() is None for run in runs):
        assert index.search("ferry")
        time.sleep(0.02)
    assert [run.wait() for run in runs] == [0, 0]
    assert spans(index.sightings(source=long_clip)) == LONG
    assert len(index.sightings(source=harbor)) == 3


def test_one_bad_file_does_not_end_a_batch(tmp_path, cli, index, harbor):
    (folder := tmp_path / "footage" / "below").mkdir(parents=True)
    shutil.copy(harbor, folder)
    picture([Caption("FERRY")]).save(folder / "photo.jpg")
    (folder / "empty.mp4").touch()
    (folder / "notes.txt").write_text("not media")
    result = cli("ingest", "footage", "missing.mp4")
    assert result.returncode == 2
    assert [line.rpartition(": ")[2] for line in result.stderr.splitlines() if line.startswith("error")] == [
        "the file is empty.",
        "No such file or directory.",
    ]
    assert len(index.sources()) == 2


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE notes (text)", "not an index"),
        ("PRAGMA application_id = 1448364376; PRAGMA user_version = 99", "newer version"),
    ],
)
def test_other_databases_are_left_alone(index, seen, harbor, script, message):
    with closing(sqlite3.connect(index.path)) as connection:
        connection.executescript(script)
    before = index.path.read_bytes()
    for attempt in (lambda: seen(harbor), lambda: index.search("harbor")):
        with pytest.raises(indexer.StoreError, match=message):
            attempt()
    assert index.path.read_bytes() == before


def test_upkeep(tmp_path, index, seen, harbor):
    (old := tmp_path / "old").mkdir()
    seen(shutil.copy(harbor, old))
    new = old.rename(tmp_path / "new")
    assert "missing" in index.check()[0]
    assert index.relink(old, new) == [str(new / "harbor.mp4")]
    assert index.check() == []
    assert index.stats()["words"] == 3
    index.remove("harbor.mp4")
    index.compact()
    assert index.sources() == index.search("harbor") == index.check() == []
    assert b"harbor" not in index.path.read_bytes().lower()


def test_nothing_is_cut_from_a_file_that_was_replaced(tmp_path, index, seen, spotter):
    (word,) = seen(write_clip(tmp_path / "a.mp4", [Caption("HARBOR")], 1))
    write_clip(tmp_path / "a.mp4", [Caption("MARKET")], 1)
    for save in (
        lambda: index.save_frame(word, tmp_path / "b.png"),
        lambda: index.save_clip(word, tmp_path / "b.mp4"),
        lambda: index.harvest(tmp_path / "crops", spotter),
    ):
        with pytest.raises(indexer.InputError, match="has changed"):
            save()
