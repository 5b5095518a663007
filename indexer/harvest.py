"""Self-training: a word that was read surely in its clearest frames labels the frames in which it was not."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import numpy as np

from engine.crops import rectify, resize, with_margin
from engine.folding import fold
from engine.geometry import Picture, size
from engine.model import Model
from indexer.errors import InputError
from indexer.filters import Location
from indexer.labelled import add_picture, new_folder
from indexer.media.moments import frames_between
from indexer.records import Sighting

SURE = 0.9
STEP_SECONDS = 0.2
MOST_FRAMES = 12  # Of one sighting.
# The label's log-probability in a crop that is kept: above the first it teaches nothing, and below the second, for
# each letter, the word is hidden or the box has slipped.
KNOWN, ABSENT = -0.05, -2.5


def harvest(sightings: Iterable[Sighting], model: Model, output: Location, check: Callable[[str], None]) -> int:
    """Write the crops as a labelled folder, and return how many there are. Sightings come source by source."""
    folder, count = new_folder(output), 0
    usable = (s for s in sightings if s.end > s.start and not s.panorama and len(fold(s.text)) > 2)
    for source, own in groupby(usable, lambda sighting: sighting.source):
        if not Path(source).is_absolute():  # A stream, whose frames are gone.
            continue
        check(source)
        for sighting, time, crop in _crops(Path(source), list(own)):
            reading, term = model.read([_as_read(crop, model)])[0], fold(sighting.text)
            if ABSENT * len(term) < reading.score([term])[0] < KNOWN:
                count += 1
                add_picture(folder, f"{count}.png", crop, text=sighting.text, source=source, at=round(time, 3))
    if not count:
        raise InputError("No sure word of this index has a frame in which it is harder to read.")
    return count


def _as_read(crop: Picture, model: Model) -> Picture:
    return resize(crop, round(crop.shape[1] * model.line_height / len(crop)), model.line_height)


def _crops(path: Path, sightings: list[Sighting]) -> Iterator[tuple[Sighting, float, Picture]]:
    """Each sighting at a few moments spread over its span, in one pass through the video."""
    moments = (
        (float(time), sighting)
        for sighting in sightings
        for count in [min(MOST_FRAMES, math.ceil((sighting.end - sighting.start) / STEP_SECONDS))]
        for time in np.linspace(sighting.start, sighting.end, count + 2)[1:-1]
    )
    waiting = sorted(moments, key=lambda moment: -moment[0])
    with closing(frames_between(path, waiting[-1][0], waiting[0][0] + 1e-3)) as frames:
        for frame in frames:
            picture = None
            while waiting and waiting[-1][0] < frame.end:
                sighting, picture = waiting.pop()[1], frame.rgb() if picture is None else picture
                quad = with_margin(np.array(sighting.polygon_at(frame.start), np.float32))
                yield sighting, frame.start, rectify(picture, quad, min(64, max(8, round(size(quad)[1]))))
