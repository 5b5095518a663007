"""Pillow images of any mode as RGB arrays."""

import numpy as np
from PIL import Image

from engine.geometry import Picture


def to_rgb(image: Image.Image) -> Picture:
    """Deep greys are scaled to their range. Transparency goes on white, or on black if what shows is nearly white."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255.
        deep = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray((deep.clip(0) * (255 / max(deep.max(), 1e-6))).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        shown = np.asarray(image.convert("L"))[np.asarray(image.getchannel("A")) > 127]
        ground = "black" if shown.size and np.percentile(shown, 5) > 200 else "white"
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
