"""Finds the numbers in rollouts, and reads each of them through the play."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

from rewarderd.learn.live import places, words
from rewarderd.learn.live.counters import MOST_FRAMES, SHOWN_SECONDS, STRIDE, Candidate
from rewarderd.learn.live.places import Place, PlaceReader
from rewarderd.learn.live.player import PLAYERS, steps_in
from rewarderd.learn.live.rollouts import Rollout
from rewarderd.learn.live.text import Line, Ocr
from rewarderd.model.geometry import Box, Pixels

_MOST_PLACES, _MOST_BY_OCR = 16, 3
_SURVEYED, _SEEN_ON = 16, 4  # frames; and those of them that a number needs, to be followed


def candidates(rollouts: Sequence[Rollout], text: Ocr, box: Box | None) -> list[Candidate]:
    """The likeliest score first. With `box`, only the numbers in it."""
    rollouts = [rollout for rollout in rollouts if len(rollout)]
    longest = max(rollouts[:PLAYERS], key=len)  # later ones are long, and may be mostly menus
    frames = (
        longest[min(STRIDE, len(longest) - 1)],
        longest[len(longest) // 4],
        rollouts[-1][len(rollouts[-1]) // 2],
    )
    with ThreadPoolExecutor(PLAYERS) as threads:
        # A given box is taken for a line with a number.
        lines = [[Line("0", box)]] * len(frames) if box else list(threads.map(text.lines, frames))
        views = list(zip(frames, lines, strict=True))
        found = [
            place
            for pixels, written in views
            for place in (
                places.places_in(box, pixels, []) if box else places.written_places(pixels, written)
            )
        ]
        ranked = _ranked(follow(_apart(found, []), rollouts))
        if ranked and ranked[0].is_plainly_score:
            return ranked
        by_ocr = threads.submit(_follow_by_ocr, views, rollouts, text)
        if not box:
            changing = places.changing_places(_spread(rollouts), lines[1])
            ranked += follow(_apart(changing, [each.place for each in ranked if each.changes]), rollouts)
        return _ranked([*ranked, *by_ocr.result()])


def _follow_by_ocr(
    views: Sequence[tuple[Pixels, Sequence[Line]]], rollouts: Sequence[Rollout], text: Ocr
) -> list[Candidate]:
    surveyed = _spread(rollouts)

    def is_worth_it(place: Place) -> bool:
        """Over moving scenery, no crop is like another, and each costs a reading."""
        crops = {place.box.crop(pixels).tobytes() for pixels in surveyed}
        return not place.says(words.NOT_SCORE) and (place.says(words.SCORE) or len(crops) < _SURVEYED)

    found = _apart((place for view in views for place in places.ocr_places(*view, text)), [])
    return follow(list(islice(filter(is_worth_it, found), _MOST_BY_OCR)), rollouts)


@lru_cache(4 * _MOST_PLACES)
def _reader(place: Place, screen: Box) -> PlaceReader:
    """Each round of play follows most of the same places through the earlier rounds again."""
    return PlaceReader(place, screen)


def _spread(rollouts: Sequence[Rollout]) -> list[Pixels]:
    each = max(1, _SURVEYED // len(rollouts))
    return [rollout[len(rollout) * n // each] for rollout in rollouts for n in range(each)]


def _apart(found: Iterable[Place], known: Sequence[Place]) -> list[Place]:
    """Of two finds at one place, the labelled one is kept, or else the one that reads a wider strip."""
    kept: list[Place] = []
    for place in sorted(found, key=lambda place: (not place.says(words.SCORE), -place.reach)):
        if not any(other.is_at(place.box) for other in (*kept, *known)):
            kept.append(place)
    return kept[:_MOST_PLACES]


def follow(
    found: Sequence[Place], rollouts: Sequence[Rollout], most_frames: int | None = MOST_FRAMES
) -> list[Candidate]:
    readers = [_reader(place, Box.of(rollouts[0][0])) for place in found]
    if most_frames:
        readers = [each for each in readers if _stays(each, rollouts)]
    readings = [
        [[each.read(pixels) for each in readers] for pixels in map(rollout.__getitem__, frames)]
        for rollout in rollouts
        for frames in [range(0, len(rollout), STRIDE)[:most_frames]]
    ]
    return [
        Candidate(each.place, [[frame[index] for frame in frames] for frames in readings])
        for index, each in enumerate(readers)
    ]


def _stays(reader: PlaceReader, rollouts: Sequence[Rollout]) -> bool:
    """Most finds are sprites that looked like a digit for a moment, and cost the most to follow."""
    early = (
        [each[min(step, len(each) - 1)] for each in rollouts[:PLAYERS]]
        for step in (STRIDE, steps_in(SHOWN_SECONDS))
    )
    if reader.place.says(words.SCORE) or any(all(map(reader.read, frames)) for frames in early):
        return True
    return len(list(islice(reader.examples(_spread(rollouts)), _SEEN_ON))) == _SEEN_ON


def _ranked(found: Iterable[Candidate]) -> list[Candidate]:
    """Of equals, the one with the fewest misreadings, and then the one that OCR can check."""
    return sorted(found, key=lambda c: (-c.merit, c.falls, bool(c.place.ocr), c.place.box.y, c.place.box.x))
