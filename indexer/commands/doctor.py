import platform
import sqlite3
from typing import Annotated

from typer import Exit, Option

from indexer.commands.terminal import show_table

PACKAGES = (
    "video-text-indexer",
    "av",
    "openvino",
    "numpy",
    "opencv-python-headless",
    "torch",
    "torch-tensorrt",
    "distributed",
)


def doctor(timed: Annotated[bool, Option("--time", help="Also time each usable device.")] = False) -> None:
    """Show versions, and test each device. Exits with 1 if a usable one fails its test."""
    from importlib.metadata import distributions

    from engine.selftest import check_devices

    installed = {package.name.replace("_", "-"): package.version for package in distributions()}
    versions = [[name, installed.get(name, "not installed")] for name in PACKAGES]
    show_table(
        [["part", "version"], ["Python", platform.python_version()], ["SQLite", sqlite3.sqlite_version], *versions]
    )
    print()
    checkups = list(check_devices(timed))
    rows = ([c.device, "works" if c.passed else "FAILS" if c.usable else "not usable", c.detail] for c in checkups)
    show_table([["device", "state", "why"], *rows])
    raise Exit(any(checkup.usable and not checkup.passed for checkup in checkups))
