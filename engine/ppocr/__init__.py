"""PaddlePaddle's PP-OCR networks behind the `Model` contract, for scripts that the built-in model does not read."""

from engine.ppocr.model import PpOcr

__all__ = ["PpOcr"]
