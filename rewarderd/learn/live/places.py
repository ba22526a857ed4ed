"""Where numbers are shown during play, with their labels and what they read from frame to frame."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rewarderd.learn.live import words
from rewarderd.learn.live.text import Line, Ocr, digit_runs
from rewarderd.learn.survey import find_spots
from rewarderd.model.geometry import Box, Pixels
from rewarderd.vision.glyphs.memory import Memory, Seen
from rewarderd.vision.glyphs.words import Number
from rewarderd.vision.readers.notation import Notation
from rewarderd.vision.segment.foreground import STROKE
from rewarderd.vision.segment.marks import gray
from rewarderd.vision.segment.search import Contrast, Key, rows, segmenters

_PADDED = 5  # digits; a number this long with a leading zero has all the places that it needs
_LIKELY = 0.6  # the probability of a number that is worth following
_REACHES = 8, 3, 1  # digit heights to each side, within which a number is followed
_OCR_REACH, _HALF_DIGIT = 2, 0.55  # likewise for OCR; and from where it puts a digit to the digit's side
_DIGITS_OF_LINE = 0.7  # of the height of a line of OCR, which has margins
_WHOLE = 0.75  # the quantile of the heights that segmenters find: many see only a part of a shaded digit
_LABEL_BESIDE, _LABEL_ABOVE = 12, 3  # digit heights
_GAP_ABOVE = 0.5  # digit heights that are added, so that a label just before the number wins
_LABEL_ON_RIGHT = 0.9  # of that distance, as a start: such a word is more often the next number's label
_LABEL_SIZES = 0.3, 3.5  # of a line of OCR, which has margins, in digit heights
_TALLEST = 0.15  # of the screen; anything taller is scenery
_SAME_HEIGHT, _APART = 0.25, 0.5  # digit heights


class Shown(NamedTuple):
    value: float
    text: str
    box: Box  # of the digits, on the screen


class Example(NamedTuple):
    pixels: Pixels  # the whole screen
    shown: Shown


class Place(NamedTuple):
    box: Box  # of the digits, where they were first found
    segment: Key | Contrast
    label: Line | None
    left: int = 0  # what lies before this column is no part of it, though it may look like a digit
    padded: bool = False  # with zeros, so that it will not grow
    reach: int = _REACHES[0]
    ocr: Ocr | None = None  # if that reads it, in place of our recogniser

    def strip(self, screen: Box) -> Box:
        within = screen._replace(x=self.left, width=screen.width - self.left)
        return self.box.widened(
            self.box.height // 2 if self.padded else self.reach * self.box.height,
            max(2, self.box.height // 5),
            within,
        )

    def says(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.label and pattern.search(self.label.text))

    def is_at(self, box: Box) -> bool:
        near = self.box._replace(x=self.box.x - self.box.height // 2, width=self.box.width + self.box.height)
        return bool(near.overlap(box)) and abs(box.height - near.height) <= max(1, _SAME_HEIGHT * near.height)


def _on_screen(number: Number, region: Box) -> Box:
    return number.box._replace(x=number.box.x + region.x, y=number.box.y + region.y)


class PlaceReader:
    """Reads a place with no memory of its glyphs, which is quick and good enough to tell what it counts."""

    def __init__(self, place: Place, screen: Box) -> None:
        self.place, self._screen, self._strip = place, screen, place.strip(screen)
        self._known: dict[int, Shown | None] = {}  # by the hash of a crop

    def read(self, pixels: Pixels) -> Shown | None:
        crop = np.ascontiguousarray(self._strip.crop(pixels))
        if (key := hash(crop.tobytes())) in self._known:
            return self._known[key]
        readings = self._ocr_readings(crop, self.place.ocr) if self.place.ocr else self._readings(crop)
        shown = self._known[key] = next(readings, None)
        if shown and self.place.reach < _REACHES[0]:  # a narrow strip grows with its number
            needed = self.place._replace(box=shown.box).strip(self._screen)
            self._strip = Box.around([self._strip, self._strip._replace(x=needed.x, width=needed.width)])
        return shown

    def examples(self, frames: Iterable[Pixels]) -> Iterator[Example]:
        return (Example(pixels, shown) for pixels in frames if (shown := self.read(pixels)))

    def _readings(self, crop: Pixels) -> Iterator[Shown]:
        for segment in dict.fromkeys([self.place.segment, Contrast(1)]):  # the digits may change colour
            numbers = (seen.number for seen in Memory().find(crop, [segment]))
            for number in sorted(numbers, key=lambda number: -number.merit):
                box, text = _on_screen(number, self._strip), number.text.lstrip("-$")
                if number.sureness > _LIKELY and self.place.is_at(box) and ":" not in text:
                    value = Notation([text], None).read(text).value
                    if isinstance(value, int | float):
                        yield Shown(value, text, box)

    def _ocr_readings(self, crop: Pixels, ocr: Ocr) -> Iterator[Shown]:
        _, y, _, height = self.place.box
        for text, middles in ocr.numbers(crop):
            left, right = _sides(middles, height, crop)
            # OCR places a digit only roughly.
            strokes = self.place.segment(crop)[y - self._strip.y :][:height, left:right] > STROKE
            if drawn := np.flatnonzero(strokes.any(axis=0)).tolist():
                box = Box(self._strip.x + left + drawn[0], y, drawn[-1] + 1 - drawn[0], height)
                if self.place.is_at(box):
                    yield Shown(int(text), text, box)


def _sides(middles: Sequence[float], height: int, crop: Pixels) -> tuple[int, int]:
    reach = _HALF_DIGIT * height
    return max(0, round(middles[0] - reach)), min(crop.shape[1], round(middles[-1] + reach) + 1)


def ocr_places(pixels: Pixels, lines: Sequence[Line], ocr: Ocr) -> Iterator[Place]:
    """Numbers for OCR to follow. It is slower than our recogniser, and knows more fonts."""
    screen = Box.of(pixels)
    for region in _regions(screen, lines):
        crop = np.ascontiguousarray(region.crop(pixels))
        for text, middles in ocr.numbers(crop):
            left, right = _sides(middles, round(_DIGITS_OF_LINE * region.height), crop)
            found = [
                (Box(region.x + left, region.y + top, right - left, height), segment)
                for segment in segmenters(crop)
                for top, height, _ in rows((segment(crop)[:, left:right] > STROKE).view(np.uint8))
                if height < region.height
            ]
            if found:
                box, segment = sorted(found, key=lambda each: each[0].height)[
                    round(_WHOLE * (len(found) - 1))
                ]
                padded = len(text) >= _PADDED and text[0] == "0"
                place = Place(box, segment, _label(box, lines), 0, padded, _OCR_REACH, ocr)
                if shown := PlaceReader(place, screen).read(pixels):
                    yield place._replace(box=shown.box)


def written_places(pixels: Pixels, lines: Sequence[Line]) -> Iterator[Place]:
    for region in _regions(Box.of(pixels), lines):
        yield from places_in(region, pixels, lines)


def _regions(screen: Box, lines: Sequence[Line]) -> Iterator[Box]:
    """Lines with a number, and what is beside or below a label, since OCR often misses a lone digit."""
    for text, box in lines:
        if re.search(r"\d|\bo+\b", text):
            yield box.widened(box.height // 2, 0, screen)
        elif words.SCORE.search(text) or words.LIVES.search(text):
            beside = box._replace(x=box.right - box.height // 4, width=_LABEL_BESIDE * box.height)
            below = Box(box.x - box.height, box.bottom - 2, box.width + 4 * box.height, 2 * box.height)
            taller = beside.widened(0, box.height // 2, screen)  # digits are often larger than their label
            yield from filter(None, map(screen.overlap, (beside, taller, below)))


def changing_places(frames: Sequence[Pixels], lines: Sequence[Line]) -> Iterator[Place]:
    """Numbers that give way to others, which needs no OCR."""
    for spot in find_spots([gray(pixels) for pixels in frames], by_colour=False):
        if spot.box.height > _TALLEST * len(frames[0]):
            continue
        region = spot.box.widened(4 * spot.box.height, max(2, spot.box.height // 4), Box.of(frames[0]))
        found = (place for pixels in frames[::-4] for place in places_in(region, pixels, lines))
        yield from [place for place in [next(found, None)] if place]


def places_in(region: Box, pixels: Pixels, lines: Sequence[Line]) -> Iterator[Place]:
    crop = np.ascontiguousarray(region.crop(pixels))
    found = [seen for seen in Memory().find(crop, list(segmenters(crop))) if seen.number.sureness > _LIKELY]
    taken: list[Box] = []

    def rank(seen: Seen) -> tuple[float, ...]:
        number = seen.number
        agrees = number.text in _runs_at(_on_screen(number, region), lines)
        return not agrees, number.is_bars, -number.merit, -number.box.height

    for seen in sorted(found, key=rank):
        if any(map(seen.number.box.overlap, taken)):
            continue
        box, left = _on_screen(seen.number, region), 0
        if extra := _extra_digits(seen.number, box, lines):
            digits = [digit.box for digit in seen.number.digits]
            box = _on_screen(seen.number._replace(box=Box.around(digits[extra:])), region)
            left = region.x + digits[extra - 1].right
        text = "".join(digit.char for digit in seen.number.digits[extra:])
        # Any bar looks like a 1.
        if _is_in_word(box, lines) or (seen.number.is_bars and lines and text not in _runs_at(box, lines)):
            continue
        place = Place(box, seen.segment, _label(box, lines), left, len(text) >= _PADDED and text[0] == "0")
        # What lies further to the sides may keep it from being read.
        for each in (place._replace(reach=reach) for reach in _REACHES):
            if PlaceReader(each, Box.of(pixels)).read(pixels):
                taken.append(seen.number.box)
                yield each
                break


def _runs_at(box: Box, lines: Sequence[Line]) -> list[str]:
    return [run for line in lines if line.box.overlap(box) for run in digit_runs(line.text)]


def _extra_digits(number: Number, box: Box, lines: Sequence[Line]) -> int:
    """How many of its first digits stand apart and are none to OCR, as a heavy colon or a label's O."""
    digits = number.digits
    ours = "".join(digit.char for digit in digits)
    extra = min((len(ours) - len(run) for run in _runs_at(box, lines) if ours.endswith(run)), default=0)
    return extra if extra and digits[extra].box.x - digits[extra - 1].box.right > _APART * box.height else 0


def _phrases(lines: Sequence[Line]) -> Iterator[Line]:
    for line in lines:
        for match in re.finditer(r"1 ?up|[a-z](?:[a-z .'-]|0(?=re))*[a-z]", line.text):
            if match[0].strip("o "):  # zeros
                yield Line(match[0], line.part(match))


def _is_in_word(box: Box, lines: Sequence[Line]) -> bool:
    """Such as the O of SCORE."""
    return any(at.widened(-box.height // 2, 0, at).contains(box) for _, at in _phrases(lines))


def _label(box: Box, lines: Sequence[Line]) -> Line | None:
    def distance(label: Line) -> float:
        at = label.box
        if not _LABEL_SIZES[0] < at.height / box.height < _LABEL_SIZES[1]:
            return np.inf
        if abs(at.y + at.bottom - box.y - box.bottom) < box.height:
            if at.x < box.x:
                return (box.x - at.right) / box.height / _LABEL_BESIDE
            return _LABEL_ON_RIGHT + (at.x - box.right) / box.height / _LABEL_BESIDE
        above = at.y < box.y and at.x - 2 * box.height < box.right and box.x < at.right + 3 * box.height
        gap = max(0, box.y - at.bottom) + _GAP_ABOVE * box.height
        return gap / box.height / _LABEL_ABOVE if above else np.inf

    nearest = min(_phrases(lines), key=distance, default=None)
    return nearest if nearest and distance(nearest) < 1 else None
