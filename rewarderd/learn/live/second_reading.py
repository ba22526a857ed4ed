"""Whether OCR reads a number as our own reader does."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import cv2
import numpy as np

from rewarderd.learn.live.text import Ocr, digit_runs
from rewarderd.model.geometry import Box, Pixels

_AGREED = 0.75  # the least share of OCR's readings that agree with ours; it misreads pixel fonts at times
_OCR_HEIGHT = 40
_SQUEEZE = 0.55
_MINUS = re.compile(r"(?<!\w)-[\do]")


class Check(NamedTuple):
    value: float
    picture: Pixels  # wider than the score's box, in case that cuts the number
    ocr: str
    verdict: Literal["agrees", "disputes", "unsure"]


def surroundings(box: Box, screen: Box) -> Box:
    return box.widened(box.height, 0, screen)


def check(value: float, wide: Pixels, box: Box, screen: Box, text: Ocr) -> Check:
    """`wide` is a crop of the box's `surroundings`."""
    ours, first = f"{value:.15g}".replace(".", "").lstrip("-0"), ""
    for picture in _renderings(wide, box._replace(x=box.x - surroundings(box, screen).x, y=0)):
        ocr = text.read(picture)
        numbers = {run.lstrip("0") for run in digit_runs(ocr)}
        if ours in numbers:
            return Check(value, wide, ocr, "agrees")
        first = first or (ocr if numbers else "")
        # The box may cut it. A further 1 is more often a border, and a digit that is cut is seldom a 1.
        if ours and any(ours in number for number in numbers - {ours + "1"}):
            break
    return Check(value, wide, first, "disputes" if first else "unsure")


def ocr_agrees(value: float, pixels: Pixels, box: Box, text: Ocr) -> bool:
    screen = Box.of(pixels)
    return check(value, surroundings(box, screen).crop(pixels), box, screen, text).verdict == "agrees"


def _renderings(wide: Pixels, box: Box) -> Iterator[Pixels]:
    """As it is; with the wide glyphs of old consoles narrowed; and without its neighbours."""
    for crop, squeeze in (wide, 1), (wide, _SQUEEZE), (box.crop(wide), 1):
        scale = _OCR_HEIGHT / len(crop)
        scaled = cv2.resize(crop, None, fx=scale * squeeze, fy=scale, interpolation=cv2.INTER_CUBIC)
        colour = np.median(scaled, axis=(0, 1)).tolist()
        yield np.asarray(cv2.copyMakeBorder(scaled, 4, 4, 8, 8, cv2.BORDER_CONSTANT, value=colour), np.uint8)


def are_enough(checks: Iterable[Check]) -> bool:
    return len({each.value for each in checks if each.verdict == "agrees"}) > 1


def misreading(readings: Iterable[Check]) -> str | None:
    """Why the second reading does not bear ours out, if it does not."""
    checks = list({each.value: each for each in readings}.values())
    agreed = [f"{each.value:.15g}" for each in checks if each.verdict == "agrees"]
    disputed = [each for each in checks if each.verdict == "disputes"]

    def unsupported(each: Check) -> bool:
        """A glyph that we name wrongly, or a length that we cut, is disputed wherever it shows."""
        ours = f"{each.value:.15g}"
        alike = sum(
            bool(set(f"{other.value:.15g}") & (set(ours) - set("".join(agreed)))) for other in disputed
        )
        return alike > 1 or len(ours) > max(map(len, agreed))

    # A dash that stands before 0 too is a border or a part of the label.
    dashed = [each for each in checks if each.value >= 0 and _MINUS.search(each.ocr)]
    if len(dashed) > 1 and all(each.value for each in dashed):
        return f"OCR reads a minus sign in {dashed[-1].ocr!r}, where the config reads {dashed[-1].value:.15g}"
    if not are_enough(checks):
        return "OCR could not read enough of the scores to check them"
    unexplained = (
        disputed
        if len(agreed) < _AGREED * (len(agreed) + len(disputed))
        else list(filter(unsupported, disputed))
    )
    return (
        f"OCR reads {unexplained[-1].ocr!r} where the config reads {unexplained[-1].value:.15g}"
        if unexplained
        else None
    )
