"""Other writing that a game shows in its score's place as it opens, such as a title or the level."""

from collections.abc import Sequence

import numpy as np

from rewarderd.learn.live.findings import Counter, Opening
from rewarderd.learn.live.places import Place, PlaceReader
from rewarderd.learn.live.rollouts import Follower, Rollout
from rewarderd.model.geometry import Box, Pixels

_MOST_PICTURES = 8  # more are an animation, which no list of pictures would cover


def find(place: Place, score: Counter, rollouts: Sequence[Rollout], *, stays: bool) -> Opening | None:
    """`stays` if no score shows without input. Otherwise only writing that passes for a score matters."""
    # Only what our own reader takes for digits matters.
    reader, pictures = PlaceReader(place._replace(ocr=None), Box.of(rollouts[0][0])), dict[bytes, Pixels]()
    for rollout in rollouts:
        follower = Follower(score)
        drawn = [
            (at, follower.read(pixels))
            for at, pixels in enumerate(rollout)
            if not _is_flat(score.box.crop(pixels))
        ]
        lowest = min((value for _, value in drawn if value is not None), default=None)
        for at, value in drawn:
            if value == lowest:
                break
            if stays or value is not None:
                shown = None if value is None else reader.read(rollout[at])
                picture = _without(shown.box if shown else None, score.box, rollout[at])
                # With nothing before it, a number that the config does not read is the words' first letter.
                if shown and shown.value != value and _is_blank(picture):
                    picture = _without(None, score.box, rollout[at])
                if not _is_blank(picture):
                    pictures[picture.tobytes()] = picture
    return Opening(score.box, [*pictures.values()], stays) if 0 < len(pictures) <= _MOST_PICTURES else None


def _without(digits: Box | None, box: Box, pixels: Pixels) -> Pixels:
    """The box as RGBA. Only the words before a number in it count, since the next level shows another."""
    alpha = np.full((box.height, box.width), 255, np.uint8)
    if digits:
        alpha[:, max(0, digits.x - digits.height - box.x) :] = 0
    return np.dstack([box.crop(pixels), alpha])


def _is_blank(picture: Pixels) -> bool:
    return _is_flat(picture[:, picture[0, :, 3] > 0])


def _is_flat(pixels: Pixels) -> bool:
    return bool((pixels == pixels[:1, :1]).all())
