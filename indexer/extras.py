"""Refusing, in a line, what needs an extra that is not installed."""

from importlib.util import find_spec

from indexer.errors import InputError


def need_train_extra() -> None:
    if not all(map(find_spec, ("torch", "onnxscript", "fontTools", "wordfreq", "sklearn"))):
        raise InputError("This needs the `train` extra: pip install '.[train]' in the project's folder.")
