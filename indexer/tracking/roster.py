"""The tracks of one tracker: which are showing, when each began and ended, and which shared a line."""

from collections.abc import Sequence

import numpy as np

from engine.geometry import Picture, overlap
from engine.spotter import in_reading_order
from engine.words import Spotting
from indexer.media.frame import Frame
from indexer.media.stills import snapshot
from indexer.tracking.appearance import SAME, Appearance
from indexer.tracking.association import (
    HIDDEN_SECONDS,
    UNSEEN_SECONDS,
    Nearby,
    has_specks,
    is_lapse,
    is_piece,
    one_letter_off,
    predecessor,
    spans,
    spell_together,
)
from indexer.tracking.change import ChangeMap
from indexer.tracking.motion import Course, courses
from indexer.tracking.track import ILLEGIBLE, NOWHERE, Track

CLEAR = 0.93  # Two readings this confident that differ are two words.


class Roster:
    def __init__(self, frames: Sequence[Frame], change: ChangeMap, every: float, snapshots: bool) -> None:
        self.frames, self.change, self.snapshots = frames, change, snapshots
        self.patience = max(UNSEEN_SECONDS, 1.3 * every)
        self.showing: list[Track] = []
        self.doubted: dict[Track, Course | None] = {}  # Showing at the last look, but changed since.
        self.lost: list[Track] = []  # Gone, but not for long enough to be sure.
        self.ended: list[Track] = []
        self.lines: dict[tuple[Track, ...], None] = {}
        self._lined_up: set[Track] = set()  # The words whose lines were noted last.
        self._looked = 0.0

    def tracks(self) -> list[Track]:
        return [*self.ended, *self.lost, *self.showing]

    def forget_ended(self) -> None:
        """Once they are stored, a live stream keeps no more than what may still change."""
        self.ended = []
        self.lines = {line: None for line in self.lines if set(self.showing).issuperset(line)}

    def follow(self, disturbed: set[Track], doubt_all: bool) -> None:
        """Keep the tracks whose pixels are the same, in place or where they moved to. Doubt the others."""
        frame = self.frames[-1]
        in_place = {t: t.appearance.difference(frame, t.shift) for t in self.showing if t in disturbed}
        away = [t for t, difference in in_place.items() if difference > t.tolerance(frame.start, moved=False)]
        probes = [probe for probe in self.change.probes if probe.frame.start >= self._looked]
        self.doubted = dict.fromkeys(self.showing if doubt_all else ())
        for track in set(self.showing).difference(away):
            track.still, track.velocity, track.growing = True, NOWHERE, False
        for track, course in zip(
            away, courses([track.quad for track in away], probes, self.change.shrink), strict=True
        ):
            moved = course.shifts[-1]
            # Flow is also dragged along by the ground behind a still caption, so moving must fit clearly better.
            limit = min(track.tolerance(frame.start, moved=True), 0.6 * in_place[track])
            followed = track.appearance.difference(frame, track.shift + moved) < limit
            if followed or not track.still:
                track.velocity = moved / np.float32(max(frame.start - self._looked, 1e-3))
            if followed and not doubt_all:
                track.shift = track.shift + moved
                track.mark(frame.start, track.quad)
                track.still = False
            else:
                self.doubted[track] = course
        self.showing = [track for track in self.showing if track not in self.doubted]
        for track in self.showing:
            track.end = frame.end

    def update(self, words: Sequence[Spotting], known: Nearby, picture: Picture | None) -> None:
        """Take in the words read in the latest frame, and close the tracks that are gone."""
        frame = self.frames[-1]
        before = set(self.showing)
        missing = Nearby([*self.doubted, *self.lost], frame.start)
        taken: set[Track] = set()
        arrivals: list[tuple[Track, Track | None]] = []
        read = self._respaced([Track.of(word, frame) for word in words], known, missing, taken)
        for new in self._upheld(read, taken):
            if under := known.under(new.quad):
                alike = under[0].best.reading.term == new.latest.reading.term != ""
                if len(under) == 1 and (alike or (spans(under, new.quad) and spans([new], under[0].quad))):
                    new.still = under[0].still
                    under[0].absorb(new)
                    continue
                weaker = new.latest.confidence < 0.7 * min(track.best.confidence for track in under)
                if weaker or spans(under, new.quad) or not spans([new], under[0].quad):
                    continue
            earlier = self.change.probes[-2].frame if len(self.change.probes) > 1 else None
            new.still = earlier is not None and (
                new.appearance.difference(earlier, NOWHERE) < 2.5 * SAME or new.appearance.persists(earlier, NOWHERE)
            )
            if old := None if under else predecessor(new, missing, taken):
                taken.add(old)
            if old in self.doubted:
                self._resume(old, new)
            elif old or not any(not t.still and is_piece(new, t) for t in missing.under(new.quad)):
                arrivals.append((new, old))
        self._find_starts([new for new, _ in arrivals])
        for new, old in arrivals:
            if old and new.start - old.end <= (HIDDEN_SECONDS if old.still else self.patience):
                self.lost.remove(old)
                for between in missing.under(new.quad):
                    between.withdrawn |= between not in taken and is_lapse(between, old)
                self._resume(old, new)
            else:
                self._displace(new, known, missing, taken)
                self.showing.append(new)
        self._close_doubted()
        self.showing = [track for track in self.showing if track.end == frame.end and not track.withdrawn]
        if words or set(self.showing) != before:
            self._note_lines(picture)
        self._looked = frame.start

    def _respaced(self, read: list[Track], known: Nearby, missing: Nearby, taken: set[Track]) -> list[Track]:
        """Where the same letters are read with a space fewer or more, the parted words stand. Returns the others."""
        frame, around = self.frames[-1], Nearby(read, self.frames[-1].start)
        done = set()
        for new in read if self.doubted else ():
            olds = [old for old in missing.under(new.quad) if old in self.doubted]
            if new in done or not olds:
                continue
            if all(old.still for old in olds) and spell_together(olds + known.under(new.quad), new):
                done.add(new)
                for old in olds:
                    old.appearance = Appearance(frame, old.quad, old.shift)
                    old.end, old.read_at, old.unsteady = frame.end, frame.start, True
                    self.showing.append(old)
            elif len(olds) == 1 and spell_together(pieces := around.under(olds[0].expected(frame.start)), olds[0]):
                done.update(pieces)
                for piece in pieces:
                    piece.start, piece.still = olds[0].start, olds[0].still
                self.showing += pieces
                self.ended += olds
                olds[0].withdrawn = True
            else:
                continue
            taken.update(olds)
            self.doubted = {track: course for track, course in self.doubted.items() if track not in olds}
        return [new for new in read if new not in done]

    def _over_motion(self, track: Track) -> bool:
        """Whether it is a word whose ground may have changed and not its letters. In a number, one stroke matters."""
        return not track.is_number and self.change.touches(self.change.restless, track.quad)

    def _upheld(self, read: list[Track], taken: set[Track]) -> list[Track]:
        """A title whose strokes persist over moving ground stands, unless it has grown or clearly reads otherwise.

        Returns the new words that are not such titles missed in part, run together or misread.
        """
        frame = self.frames[-1]

        def stands(old: Track) -> bool:
            if any(one_letter_off(old.best.reading.term, new.best.reading.term) for new in read):
                return old.appearance.remains(frame, old.shift) > 0.5
            return old.appearance.persists(frame, old.shift)

        standing = [old for old in self.doubted if old.is_title and self._over_motion(old) and stands(old)]
        if not standing:
            return read
        titles, others = Nearby(standing, frame.start), []
        for new in read:
            olds = titles.under(new.quad)
            if any(has_specks(new, old) for old in olds):
                continue
            alike = len(olds) == 1 and spans([new], olds[0].quad)
            clear = alike and min(olds[0].best.confidence, new.best.confidence) > CLEAR
            same = alike and olds[0].best.reading.term == new.best.reading.term
            if not same and (clear or not spans(olds, new.quad)):
                others.append(new)
                standing = [old for old in standing if old not in olds]
            elif alike:
                new.still = True
                olds[0].absorb(new)
        for old in standing:
            del self.doubted[old]
            old.end, old.unsteady = frame.end, True
        self.showing += standing
        taken.update(standing)
        return others

    def _resume(self, old: Track, new: Track) -> None:
        old.unsteady = self.doubted.pop(old, None) is not None
        old.absorb(new)
        self.showing.append(old)

    def _find_starts(self, tracks: Sequence[Track]) -> None:
        backwards = list(self.frames)[::-1]
        tracks = [track for track in tracks if track.latest.confidence > ILLEGIBLE and len(backwards) > 1]
        moving = [track for track in tracks if not track.still]
        probes = list(self.change.probes)[::-1]
        paths = dict(zip(moving, courses([track.quad for track in moving], probes, self.change.shrink), strict=True))
        for track in tracks:
            now, (first, shift) = track.start, track.last_showing(backwards, paths.get(track), self._over_motion(track))
            track.start = first.start
            if not track.still and track.start < now:
                if shift is NOWHERE or track.appearance.difference(first, NOWHERE) < SAME:
                    track.still = True
                else:
                    track.path.insert(0, (track.start, track.quad + shift))
                    track.velocity = -shift / np.float32(now - track.start)

    def _displace(self, new: Track, known: Nearby, missing: Nearby, taken: set[Track]) -> None:
        """End the tracks that a longer word now covers, and withdraw those that were only its first letters."""
        for old in known.under(new.quad):
            if new.start <= max(old.start, self.frames[0].start):
                new.start, old.withdrawn = min(new.start, old.start), True
            else:
                typed = new.start - old.start < 1 and not old.best.reading.term.isdigit()
                old.end, old.withdrawn = new.start, is_piece(old, new) and (typed or not old.still)
            self.ended.append(old)
        for old in missing.under(new.quad):
            typed = (
                old.still
                and new.start - old.start < 1
                and old.best.reading.term.isalpha()
                and overlap(old.quad, new.quad) > 0.8
            )
            if old not in taken and is_piece(old, new) and (typed or not old.still):
                old.withdrawn = True

    def _close_doubted(self) -> None:
        frame = self.frames[-1]
        forwards = [earlier for earlier in self.frames if earlier.start >= self._looked]
        for track, course in self.doubted.items():
            if track.best.confidence > ILLEGIBLE:
                last, moved = track.last_showing(forwards, course, self._over_motion(track))
                track.end = last.end
                if course and not track.still:
                    track.shift = track.shift + moved
                    track.mark(last.start, track.quad)
        self.lost += self.doubted
        self.doubted = {}
        over = {track for track in self.lost if track.withdrawn or frame.start - track.end > self.patience + 0.5}
        self.ended += (track for track in self.lost if track in over)
        self.lost = [track for track in self.lost if track not in over]

    def _note_lines(self, picture: Picture | None) -> None:
        legible = [track for track in self.showing if track.best.reading.text]
        if set(legible) != self._lined_up:
            for line in in_reading_order([track.quad for track in legible]):
                self.lines[tuple(legible[number] for number in line)] = None
        self._lined_up = set(legible)
        for track in legible if self.snapshots and picture is not None else ():
            if track.views.get(track.best) == self.frames[-1].start:
                assert picture is not None
                track.snapshot = snapshot(picture, track.quad)
