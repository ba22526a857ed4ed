"""A box and samples for a counter, chosen by trying our reader on the frames."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from rewarderd.learn.live.findings import Counter
from rewarderd.learn.live.places import Example, Place, PlaceReader
from rewarderd.learn.live.rollouts import FirstGame, Follower, Rollout
from rewarderd.learn.live.second_reading import ocr_agrees
from rewarderd.learn.live.text import Ocr
from rewarderd.model.geometry import Box
from rewarderd.vision.readers.checks import Rules
from rewarderd.vision.readers.learning import LearningReader
from rewarderd.vision.readers.number import NumberReader
from rewarderd.vision.samples import Sample, SampleError, learned_sample
from rewarderd.vision.segment.foreground import STROKE

_DIGITS = 7  # that a box has room for
_PITCH = 0.8  # of a lone digit's height
_GAP, _MOVED = 0.2, 0.4  # of the pitch: between two digits, and the least move of an edge that is growth
_TRIED, _LOOKED_AT = 30, 6  # frames on which each box is tried; and times as many are searched for digits
_REPLACEMENTS = 5  # rounds, since the reader names one fault at a time
_MISREAD = 5  # the cost of a wrong reading, in right ones
_FEW_PALETTES = 4  # sets of colours around the digits, that a still background may have
_NEARLY_ALL = 0.9
_CLEARLY_BETTER = 1.1
_ALWAYS = 0.5  # the share of frames on which a neighbour's column is drawn


def examples_of(place: Place, rollouts: Sequence[Rollout]) -> list[Example]:
    """Frames of play that show the number: some from all over, and one for each digit."""
    frames = [(each, at) for each in rollouts for at in range(FirstGame.of(each.scores).restart or len(each))]
    reader = PlaceReader(place, Box.of(rollouts[0][0]))
    every = len(frames) // (_LOOKED_AT * _TRIED) + 1
    chosen, digits = [], set[str]()
    for index, example in enumerate(reader.examples(each[at] for each, at in frames[::every])):
        if index % _LOOKED_AT == 0 or set(example.shown.text) - digits:
            chosen.append(example)
            digits |= set(example.shown.text)
    return chosen


def fit(
    place: Place, tried: Sequence[Example], rules: Rules, text: Ocr, box: Box | None = None
) -> Counter | None:
    """None if no box, or not the given one, reads half of these frames."""
    rules = rules._replace(colour=None)
    # With `blank`, digits that turn another colour would read as 0.
    if not rules.blank and (colour := _colour_over_scenery(place, tried)):
        keyed = rules._replace(colour=colour)
        reader = PlaceReader(place, Box.of(tried[0].pixels))
        isolated = list(reader.examples(keyed.isolated(pixels) for pixels, _ in tried))
        counter = _best(place, isolated, keyed, text, box, _NEARLY_ALL * len(tried))
        if counter and _count_read(counter, tried, text) > _NEARLY_ALL * len(tried):
            return counter
    return _best(place, tried, rules, text, box, len(tried) / 2)


def _colour_over_scenery(place: Place, tried: Sequence[Example]) -> tuple[int, int, int] | None:
    """The commonest colour of the digits' strokes, if what lies behind them keeps changing."""
    crops = [np.ascontiguousarray(shown.box.widened(2, 2, Box.of(p)).crop(p)) for p, shown in tried]
    palettes = {np.unique(crop.reshape(-1, 3), axis=0).tobytes() for crop in crops}
    if len(palettes) <= _FEW_PALETTES:
        return None
    strokes = np.concatenate([crop[place.segment(crop) > STROKE] for crop in crops])
    colours, counts = np.unique(strokes, axis=0, return_counts=True)
    red, green, blue = colours[counts.argmax()].tolist()
    return red, green, blue


def _best(
    place: Place, tried: Sequence[Example], rules: Rules, text: Ocr, box: Box | None, best_count: float
) -> Counter | None:
    best = None
    for each in [box] if box else dict.fromkeys(_boxes(place, tried) if _named_alike(tried, text) else ()):
        for with_samples in True, False:
            if best_count >= len(tried):
                return best
            counter = Counter(each, rules, _samples(tried, each, text) if with_samples else [])
            if (count := _count_read(counter, tried, text)) > best_count:
                best, best_count = counter, count * _CLEARLY_BETTER
            if not counter.samples:
                break
    return best


def _named_alike(tried: Sequence[Example], text: Ocr) -> list[Example]:
    """A few that show all the digits, and that OCR reads as they were read at first."""
    named: list[Example] = []
    for pixels, shown in tried:
        if set(shown.text) - {char for each in named for char in each.shown.text}:
            box = shown.box.widened(2, max(2, shown.box.height // 5), Box.of(pixels))
            if ocr_agrees(shown.value, pixels, box, text):
                named.append(Example(pixels, shown))
    return named


def _samples(tried: Sequence[Example], box: Box, text: Ocr) -> list[Sample]:
    """One that the reader refuses, as one with a sprite in it, gives way to another with its digits."""
    # Templates are faster and surer, so a sample that prevents them is better replaced.
    for train in NumberReader, partial(LearningReader, rules=Rules()):
        left = list(tried)
        for _ in range(_REPLACEMENTS):
            named = _named_alike(left, text)
            samples = [learned_sample(shown.text, box.crop(pixels).copy()) for pixels, shown in named]
            samples.sort(key=lambda each: each.name)  # as a config loads them, since training depends on it
            try:
                if samples:
                    train(samples)
                    return samples
            except SampleError as error:
                refused = {each.text for each in samples if each.name in dict(error.problems)}
                if not 0 < len(refused) <= len(samples) / 2:
                    break
                left = [each for each in left if each.shown.text not in refused]
    return []


def _count_read(counter: Counter, tried: Sequence[Example], text: Ocr) -> int:
    follower, count = Follower(counter._replace(rules=Rules(colour=counter.rules.colour))), 0
    for pixels, shown in tried:
        follower.read(pixels)  # what is new has to last
        if (value := follower.read(pixels)) is not None:
            count += 1 if value == shown.value or ocr_agrees(value, pixels, counter.box, text) else -_MISREAD
    return count


def _boxes(place: Place, tried: Sequence[Example]) -> Iterator[Box]:
    """The roomiest first. An open side ends in mid-digit, so that the reader sees a number outgrow it."""
    screen, shown = Box.of(tried[0][0]), [each for _, each in tried]
    lefts, tops, rights, bottoms = np.array([(*box[:2], box.right, box.bottom) for *_, box in shown]).T
    top, height = int(np.median(tops)), int(np.median(bottoms - tops))
    digits = Box(int(lefts.min()), top, int(rights.max() - lefts.min()), height)
    longest = max(shown, key=lambda each: len(each.text))
    length, width = len(longest.text), longest.box.width
    pitch = width / (length - _GAP) if length > 1 else max(width + 1, _PITCH * height)
    room = 0 if place.padded else max(1, _DIGITS - length)
    # Until it has been seen to grow, it may grow either way.
    unknown = all(len(each.text) == length for each in shown)
    grows = [unknown or bool(np.ptp(edges) > _MOVED * pitch) for edges in (lefts, rights)]
    grows = grows if any(grows) else [True, True]
    # A centred number moves by whole digits in some games, so a side is known to be fixed only after two.
    may_move = length - min(len(each.text) for each in shown) < 2
    occupied = _occupied(place, digits, tried)
    insides = [digits]
    if place.label and place.label.box.y < top + height / 2 < place.label.box.bottom:  # it may move too
        insides.append(Box.around([digits, place.label.box._replace(y=top, height=1)]))
    for places, inside, margin in product((room, min(room, 2)), insides, (max(2, height // 5), 1)):
        spare = may_move and places > 2
        to_left, to_right = (round(pitch * ((places if side else spare) + 0.5)) for side in grows)
        # A number that grows to the left pushes its label, and what stands before that, along.
        pushes = inside.x < digits.x and grows[0] and not unknown
        start = 0 if pushes else max(place.left, int(occupied[occupied < inside.x].max(initial=-1)) + 1)
        first = max(inside.x - to_left, start)
        stop = int(occupied[occupied >= inside.right].min(initial=screen.width))
        yield Box(first, top, min(inside.right + to_right, stop) - first, height).widened(0, margin, screen)


def _occupied(place: Place, digits: Box, tried: Sequence[Example]) -> "np.typing.NDArray[np.intp]":
    """The columns of the screen in which other writing, or a border, shares the digits' rows."""
    screen = Box.of(tried[0][0])
    strip = digits.widened(2 * _DIGITS * digits.height, 2, screen)
    rows = slice(digits.y - strip.y, digits.bottom - strip.y)
    drawn = [place.segment(np.ascontiguousarray(strip.crop(pixels)))[rows] > STROKE for pixels, _ in tried]
    return strip.x + np.flatnonzero((np.mean(drawn, axis=0) > _ALWAYS).any(axis=0))
