"""Sightings as points on a map."""

import logging
from collections.abc import Iterable, Iterator

from indexer.exports.tables import json_line
from indexer.records import Sighting

log = logging.getLogger(__name__)


def features(sightings: Iterable[Sighting]) -> Iterator[str]:
    yield '{"type": "FeatureCollection", "description": "Each point is where the camera stood.", "features": [\n'
    separator, unplaced = "", 0
    for sighting in sightings:
        if sighting.latitude is None:
            unplaced += 1
            continue
        point = {"type": "Point", "coordinates": [sighting.longitude, sighting.latitude]}
        yield separator + json_line({"type": "Feature", "geometry": point, "properties": sighting.to_json()})
        separator = ","
    yield "]}\n"
    if unplaced:
        log.warning("Words left out, since their footage has no position: %d.", unplaced)
