"""The lines of writing on a screen, by RapidOCR, which shares nothing with our own reader."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from rewarderd.learn.ocr import load_engine
from rewarderd.model.errors import MissingProgramError, install_hint
from rewarderd.model.geometry import Box, Pixels

_DETECTION_SIDE = 640  # a screen's longer side is scaled to this; the time grows with its square
_MOST_LINES = 30  # the tallest of a screen; each takes about 20 ms to read
_LEVEL, _SPACE = 0.3, 0.8  # of their height: how far two words of a line are out of level, and apart
_CONFIDENT = 0.6  # RapidOCR's own score for a line
_WORDS_OF_DIGITS = re.compile(r"\b[odil|sbz]*\d[\dodil|sbz]*\b|\bo+\b"), re.compile(r"\d[\dodil|sbz]*\b")
# Wide digits are read with spaces between them. A time or a decimal is no whole number.
_WHOLE_NUMBER = re.compile(r"(?<!\d)(?<!\d[.,:])(?:\d(?: \d\b){2,}|\d+)(?![.,:]?\d)")
_LOOK_ALIKES = str.maketrans("odil|sbz", "00111582")


class Line(NamedTuple):
    text: str  # in lower case
    box: Box

    def part(self, match: re.Match[str]) -> Box:
        """About where this match in `text` is written."""
        left, right = (round(self.box.width * at / len(self.text)) for at in match.span())
        return self.box._replace(x=self.box.x + left, width=max(1, right - left))


def digit_runs(text: str) -> list[str]:
    """The numbers that OCR's text may hold. Letters in front may be digits, or the end of a label."""
    runs: list[str] = []
    for word in _WORDS_OF_DIGITS:
        spelled = re.sub(r"(?<=\d)[.,'](?=\d)", "", word.sub(lambda m: m[0].translate(_LOOK_ALIKES), text))
        runs += re.findall(r"\d+", spelled) + re.findall(r"\d+", spelled.replace(" ", ""))
    return runs


def _joined(boxes: Iterable[Box]) -> list[Box]:
    """The detector parts a line at each space, in a font whose spaces are wide."""
    lines: list[Box] = []
    for box in sorted(boxes):
        for index, line in enumerate(lines):
            height = min(line.height, box.height)
            level = max(abs(line.y - box.y), abs(line.bottom - box.bottom)) <= _LEVEL * height
            if level and box.x - line.right < _SPACE * height:
                lines[index] = Box.around([line, box])
                break
        else:
            lines.append(box)
    return lines


class _Written(NamedTuple):
    text: str  # in lower case; empty if unsure
    middles: Sequence[float]  # the column of each character that is no space


class Ocr:
    def __init__(self) -> None:
        engine = load_engine()
        if engine is None:
            raise MissingProgramError(f"to play a game, learn needs its OCR: {install_hint('learn')}")
        self._idle = [engine]  # a call changes an engine's settings, so threads share none
        self._read = lru_cache(4096)(self._recognise)
        self._lines = lru_cache(16)(self._detect)

    def lines(self, pixels: Pixels) -> list[Line]:
        """From top to bottom."""
        return self._lines(pixels.tobytes(), pixels.shape)

    def read(self, pixels: Pixels) -> str:
        """One line, in lower case; empty if unsure."""
        return self._read(pixels.tobytes(), pixels.shape).text

    def numbers(self, pixels: Pixels) -> Iterator[tuple[str, Sequence[float]]]:
        """The digits of each whole number in one line, and the column of each digit's middle."""
        text, middles = self._read(pixels.tobytes(), pixels.shape)
        spelled = _WORDS_OF_DIGITS[0].sub(lambda match: match[0].translate(_LOOK_ALIKES), text)
        for match in _WHOLE_NUMBER.finditer(spelled):
            first, digits = len(spelled[: match.start()].replace(" ", "")), match[0].replace(" ", "")
            if len(at := middles[first : first + len(digits)]) == len(digits):
                yield digits, at

    def _run(self, pixels: Pixels, detects: bool) -> Any:
        try:
            engine = self._idle.pop()
        except IndexError:
            engine = load_engine()
        try:
            return engine(pixels, use_det=detects, use_cls=False, use_rec=not detects, return_word_box=True)
        finally:
            self._idle.append(engine)

    def _detect(self, data: bytes, shape: tuple[int, ...]) -> list[Line]:
        pixels = np.frombuffer(data, np.uint8).reshape(shape)
        scale = _DETECTION_SIDE / max(shape)
        scaled = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found = self._run(np.asarray(scaled, np.uint8), detects=True).boxes
        corners = [] if found is None else found / scale
        boxes = [Box(*cv2.boundingRect(each.astype(np.float32))).overlap(Box.of(pixels)) for each in corners]
        tallest = sorted(_joined(filter(None, boxes)), key=lambda box: -box.height)[:_MOST_LINES]
        lines = [Line(self.read(box.crop(pixels)), box) for box in tallest]
        return sorted((line for line in lines if line.text), key=lambda line: (line.box.y, line.box.x))

    def _recognise(self, data: bytes, shape: tuple[int, ...]) -> _Written:
        result = self._run(np.frombuffer(data, np.uint8).reshape(shape), detects=False)
        texts = getattr(result, "txts", None)
        if not texts or result.scores[0] < _CONFIDENT:
            return _Written("", ())
        found = result.word_results[0]
        middles = [(at + 0.5) * shape[1] / found.line_txt_len for word in found.word_cols for at in word]
        return _Written(str(texts[0]).lower().strip(), middles)
