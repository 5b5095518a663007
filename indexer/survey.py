"""What a file is, as far as that is known before its words are read."""

from __future__ import annotations

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from engine.crops import luma
from indexer.errors import InputError
from indexer.jobs import Job
from indexer.media import dates, panorama, video
from indexer.media.photo import is_photo, load_photo, open_photo
from indexer.places import embedded
from indexer.places.gpx import Gpx
from indexer.places.route import PANORAMA, USUAL_VIEW
from indexer.settings import Settings
from store.records import Route

log = logging.getLogger(__name__)
PHOTO_WORK = 100  # A photo's pixel costs about as much as this many of a video's.
PANORAMA_WORK = 3


@dataclass(frozen=True)
class Survey:
    path: Path
    kind: str
    duration: float
    recorded: datetime | None
    panorama: bool
    route: Route | None  # Its own.
    heading: float | None
    view_degrees: float
    jobs: list[Job]

    def route_on(self, gpx: Gpx) -> Route | None:
        """Warns where the track cannot place it."""
        try:
            return gpx.route(self.recorded, self.duration, self.heading, self.view_degrees)
        except InputError as error:
            log.warning("%s was not placed on %s: %s.", self.path, gpx.path, error)
            return None


def survey(path: Path, settings: Settings) -> Survey:
    found = _photo(path, settings) if is_photo(path) else _video(path, settings)
    if not found.panorama:
        return found
    return replace(found, jobs=[replace(job, pixels=PANORAMA_WORK * job.pixels, panorama=True) for job in found.jobs])


def _photo(path: Path, settings: Settings) -> Survey:
    with open_photo(path) as image:
        round_view = settings.panorama
        if round_view is None:
            round_view = panorama.may_be_panorama(*image.size) and (
                panorama.is_tagged(image.info.get("xmp")) or panorama.wraps_around(luma(load_photo(path)))
            )
        return Survey(
            path,
            "photo",
            0,
            dates.of_photo(image),
            round_view,
            embedded.of_photo(path, image, round_view),
            embedded.heading_of(image, round_view),
            embedded.view_of(image, round_view),
            [Job(path, None, PHOTO_WORK * max(image.width * image.height, 500_000))],
        )


def _is_round(path: Path) -> bool:
    with closing(video.frames(path, video.Segment(), video.Reel(threads=1))) as frames:
        first = next(frames)
    tagged = first.decoded.side_data.get("SPHERICAL")
    # The side data starts with its projection, of which 0 is equirectangular.
    return panorama.may_be_panorama(*first.size) and (
        not any(bytes(tagged)[:4]) if tagged is not None else panorama.wraps_around(first.luma)
    )


def _video(path: Path, settings: Settings) -> Survey:
    with video.open_video(path) as (container, stream):
        round_view = settings.panorama
        if round_view is None:
            codec = stream.codec_context
            round_view = panorama.may_be_panorama(codec.width, codec.height) and _is_round(path)
        recorded, plan = dates.of_video(container.metadata | stream.metadata), video.plan(path, container, stream)
        if settings.start >= plan.duration > 0:
            raise InputError(f"{path}: it is only {plan.duration:.1f} s long, and ends before the given start.")
        route = embedded.of_video(path, container, round_view)
    jobs = []
    for segment in video.between(plan.segments, settings.start, settings.end):
        seconds = min(segment.end, plan.duration) - segment.start
        jobs.append(Job(path, segment, plan.pixel_rate * seconds, seconds=seconds))
    view_degrees = PANORAMA if round_view else route.view_degrees if route else USUAL_VIEW
    return Survey(path, "video", plan.duration, recorded, round_view, route, None, view_degrees, jobs)
