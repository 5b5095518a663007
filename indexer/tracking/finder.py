"""Running the detector on parts of a frame, and the reader on what is not yet known."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from engine.geometry import Picture, bounds, edges_of, overlap, size
from engine.model import Care, Model, Region
from engine.spotter import detect_in, within
from engine.words import SURE, Spotting, lying_on, read_regions
from indexer.media.frame import Frame
from indexer.tracking.association import Nearby, spans
from indexer.tracking.track import Track
from indexer.tracking.windows import CONTEXT, Window, around

SMALL_FRAME = 150_000  # Pixels. Smaller frames are enlarged to this for the detector.
LARGE_AREA = 1_300_000  # Pixels. More than this in motion is detected at a smaller scale: blur leaves no tiny text.
# A line's least belief and height in pixels, at rest and in motion. Small, upright and faint text is believed little.
WORTH_READING = {False: (0.55, 5), True: (0.6, 6)}
WORTH_FOLLOWING = {0.85: 0, 0.72: 0.05, 0: 0.3}  # In motion, a word's least confidence from each belief on.
FAINT = 0.3  # With less than this share of its strokes left, a word has gone.
MOST_TRIES = 3  # Readings of a doubtful word that looks no different.


def detect(
    model: Model, picture: Picture, windows: Sequence[Window], known: Nearby, coarse: bool, care: Care
) -> list[Region]:
    """New text that a window turns out to cut through is detected once more, in a window of its own."""
    height, width = picture.shape[:2]
    scale = min(2, max(1, round(4 * (SMALL_FRAME / (width * height)) ** 0.5) / 4))
    if coarse:
        scale = 2 / 3 if width * height < 4_000_000 else 0.5
    regions = []
    for window in windows:
        found = detect_in(model, picture, window, scale, care)
        cut = [region for region in found if _is_cut(region, window, known, picture)]
        regions += _inside([region for region in found if region not in cut], window, picture)
        if cut:
            wider = around([region.quad for region in cut], width, height)
            found = detect_in(model, picture, wider, scale, care)
            again = [region for region in found if any(overlap(region.quad, other.quad) > 0.1 for other in cut)]
            regions += _inside(again, wider, picture)
    return regions


def _is_cut(region: Region, window: Window, known: Nearby, picture: Picture) -> bool:
    return any(
        belief > 0.75
        and not within(edges_of(quad), window, 2, picture)
        and size(quad)[0] > CONTEXT[0] + 8
        and not spans(known.under(quad), quad)
        for quad, belief in zip(region.boxes, region.scores, strict=True)
    )


def _inside(regions: Sequence[Region], window: Window, picture: Picture) -> list[Region]:
    """The runs of words that keep clear of the window's sides."""
    return [
        run
        for region in regions
        for run in _runs(region, [within(edges_of(quad), window, 2, picture) for quad in region.boxes])
    ]


def overlooked(
    model: Model, frame: Frame, picture: Picture, doubted: Iterable[Track], words: Sequence[Spotting]
) -> list[Spotting]:
    """Titles that the detector has lost against a new ground, but that still read the same in their places."""
    titles = [track for track in doubted if track.is_title and track.appearance.remains(frame, track.shift) > FAINT]
    edges = bounds(quads := [word.quad for word in words])
    return [
        word
        for title in titles
        if not lying_on(title.quad, quads, edges)
        for word in read_regions(model, picture, [Region((title.quad,), (title.best.belief,))])
        if word.reading.term == title.best.reading.term and word.confidence > SURE
    ]


def promising(region: Region, moving: bool) -> bool:
    belief, height = WORTH_READING[moving]
    return max(region.scores) > belief and size(region.quad)[1] >= height


def worth_following(word: Spotting, moving: bool) -> bool:
    """Most of what is read in motion is no text, or too blurred to be of use even to a near match."""
    enough = (word.belief > belief and word.confidence >= least for belief, least in WORTH_FOLLOWING.items())
    return not moving or any(enough)


def unread(regions: Sequence[Region], known: Nearby, changed: set[Track]) -> list[Region]:
    """The runs of words that are new, or doubtful and worth another try, with a neighbour where they are short."""

    def settled(track: Track) -> bool:
        return track.best.confidence > SURE or track.reads >= MOST_TRIES or track not in changed

    runs = []
    for region in regions:
        under = map(known.under, region.boxes)
        wanted = [
            not (spans(tracks, quad) and all(map(settled, tracks)))
            for quad, tracks in zip(region.boxes, under, strict=True)
        ]
        # A box may be part of a word (`12:03` of `12:03:59`), so it is read with the boxes beside it.
        runs += _runs(region, [any(wanted[max(0, number - 1) : number + 2]) for number in range(len(wanted))])
    return runs


def _runs(region: Region, kept: Sequence[bool]) -> list[Region]:
    if all(kept):
        return [region]
    runs = (list(numbers) for keep, numbers in groupby(range(len(kept)), kept.__getitem__) if keep)
    return [Region(region.boxes[run[0] : run[-1] + 1], region.scores[run[0] : run[-1] + 1]) for run in runs]
