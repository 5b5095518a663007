"""Search the text that is visible in video, live streams and photos."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.errors import EngineError
    from indexer.errors import InputError
    from indexer.index import Index
    from indexer.labelling import label
    from indexer.records import Hit, Report, Sighting, Source, Word
    from indexer.spotter import Spotter
    from indexer.training import train
    from store.errors import StoreError

__all__ = [
    "EngineError",
    "Hit",
    "Index",
    "InputError",
    "Report",
    "Sighting",
    "Source",
    "Spotter",
    "StoreError",
    "Word",
    "label",
    "train",
]


def __getattr__(name: str) -> object:
    """Names are imported on first use, so that a search never pays for loading the engine."""
    if name not in __all__:
        raise AttributeError(f"module 'indexer' has no attribute {name!r}")
    modules = {"Index": "index", "Spotter": "spotter", "label": "labelling", "train": "training"}
    module = modules.get(name, "errors" if name.endswith("Error") else "records")
    return getattr(import_module(f"indexer.{module}"), name)
