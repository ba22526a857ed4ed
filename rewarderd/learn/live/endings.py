"""Finds a picture that the ends of several games have in common, and that no game shows before its end."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rewarderd.learn.live import words
from rewarderd.learn.live.findings import Ending
from rewarderd.learn.live.player import steps_in
from rewarderd.learn.live.rollouts import FirstGame, Rollout, steps_down
from rewarderd.learn.live.text import Ocr
from rewarderd.model.geometry import Box, Pixels
from rewarderd.vision.readers.template import Template

Packed: TypeAlias = NDArray[np.uint32]  # a frame with one number for each pixel
Flags: TypeAlias = NDArray[np.bool_]

_OFFSETS = (-30, -12, -5, -2, -1, 0, 1, 2, 4, 10, 25, 60)  # steps from the last frame that shows the score
_AFTER_GAIN_SECONDS = (2, 6, 15)  # for a game whose score stays on the screen
_PLAY_FRAMES = 48  # that say how rare a pixel's colour is
_RARE = 0.25
_EDGE = 24  # levels
_MIN_PIXELS = 40  # rare ones on edges: about three small letters
_STROKE, _BRIGHTEST = 0.7, 0.97  # a stroke has this share of the contrast at that quantile
_AGREES = 0.5  # of the pixels that the most alike game shares
_WINDOW = 0.25, 0.07  # of the screen's width and height: about one line of a heading
_MOST_READ = 8  # frames whose words are read
_DUPLICATE = 0.8
_BONUS_SECONDS = 4  # for which points may still be counted on a screen that says that the game is over
_LAST_SECONDS = 5  # a picture without such words has to come this near the end
_SUPPORT = 0.75  # and in this share of the games that ended
_NO_POINTS_SECONDS = 15  # that must follow it in a game that was not seen to end
_GAMES_FOR_AN_EXCEPTION = 2
_NEW_GAME_CHANGES = 0.8  # the screen more than this share of the steps of play do
_MOST_ENDINGS = 3
MOST_HIDDEN_STEPS = steps_in(5)  # as long as a fade takes; a game might go on behind anything longer


class EndingMatch(NamedTuple):
    ending: Ending
    onsets: dict[int, int]  # for each rollout that shows it, by index, the first frame
    hidden_steps: int  # the most for which the score has been gone by then, if it never shows again
    late_steps: int  # the most from then until the final score shows


def _packed(pixels: Pixels) -> Packed:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA), np.uint8).view(np.uint32)[..., 0]


def _unpacked(frame: Packed) -> Pixels:
    return np.ascontiguousarray(frame)[..., None].view(np.uint8)


def _stands_out(picture: Pixels) -> Flags:
    """The strokes of its writing. What lies between them may be the game, seen through a dimmed panel."""
    distance = np.abs(picture - np.median(picture, axis=(0, 1))).max(axis=2)
    return np.asarray(distance >= _STROKE * np.quantile(distance, _BRIGHTEST))


class EndingSearch:
    def __init__(
        self, rollouts: Sequence[Rollout], score_box: Box, text: Ocr, menus: Sequence[Pixels] = ()
    ) -> None:
        """`menus` are screens from before play, to which a game may return."""
        self._menus = menus
        self._rollouts, self._score_box, self._text = rollouts, score_box, text
        self._firsts = [FirstGame.of(rollout.scores) for rollout in rollouts]
        self._screen = Box.of(rollouts[0][0])
        playing = [
            (r, at)
            for r, first in zip(rollouts, self._firsts, strict=True)
            for at in range(first.last_gain + 1)
        ]
        self._play = [_packed(rollout[at]) for rollout, at in playing[:: len(playing) // _PLAY_FRAMES + 1]]
        self._tails = [
            [_packed(rollout[at]) for at in self._tail(rollout, first)]
            for rollout, first in zip(rollouts, self._firsts, strict=True)
        ]

    def best(self, refuted: Sequence[Ending]) -> list[EndingMatch]:
        """The fewest that cover the games that ended."""
        endings = [each for each in self._candidates() if not any(each.box.overlap(no.box) for no in refuted)]
        matches, chosen = list(self._matches(endings)), list[EndingMatch]()
        left = set(range(len(self._rollouts)))
        while len(chosen) < _MOST_ENDINGS and (useful := [s for s in matches if left & s.onsets.keys()]):
            best = max(useful, key=lambda each: self._rank(each, left))
            name = f"game_over_{len(chosen) + 1}" if chosen else "game_over"
            chosen.append(best._replace(ending=best.ending._replace(name=name)))
            left = {index for index in left - best.onsets.keys() if self._rollouts[index].ended}
        return chosen

    def _rank(self, match: EndingMatch, left: set[int]) -> tuple[float, ...]:
        # Without words, a later picture is the safer: an earlier one may show during the last life.
        lateness = np.mean([at - self._firsts[index].last_shown for index, at in match.onsets.items()])
        said, hidden = match.ending.words, match.hidden_steps
        covered, always = len(left & match.onsets.keys()), not words.RECORD.search(said)
        timing = float(-lateness if said or hidden else lateness)
        return hidden <= MOST_HIDDEN_STEPS, covered, always, not hidden, bool(said), timing

    def _tail(self, rollout: Rollout, first: FirstGame) -> list[int]:
        last = min(len(rollout) - 1, len(rollout) if first.restart is None else first.restart + 1)
        near = {min(first.last_shown + offset, last) for offset in _OFFSETS}
        after_gain = {min(first.last_gain + steps_in(seconds), last) for seconds in _AFTER_GAIN_SECONDS}
        return sorted(at for at in near | after_gain if at >= first.last_gain)

    def _candidates(self) -> Iterator[Ending]:
        references = []
        for index in sorted(range(len(self._tails)), key=lambda index: not self._rollouts[index].ended)[:3]:
            for frame in self._tails[index]:
                rare, edges = self._rare(frame)
                votes = np.sum(
                    [
                        edges & (other == frame)
                        for other in self._most_alike(index, frame, edges, self._screen)
                    ]
                    or [edges],
                    axis=0,
                )
                references.append((index, frame, rare, edges, votes.astype(np.float32) ** 2))
        read: list[tuple[Packed, Flags]] = []
        for index, frame, rare, edges, votes in sorted(references, key=lambda each: -each[-1].sum()):
            shared = votes >= max(1, votes.max() / 2)
            if shared.sum() < _MIN_PIXELS or any(_repeats(frame, shared, *other) for other in read):
                continue
            read.append((frame, shared))
            for box, said in self._windows(frame, votes):
                if (picture := self._common(index, frame, rare, edges, box, bool(said))) is not None:
                    box, template = picture[0], Template(picture[1])
                    on_menu = any(any(template.find(box.crop(menu))) for menu in self._menus)
                    yield Ending("", *picture, said or "a menu" * on_menu)
            if len(read) == _MOST_READ:
                return

    def _rare(self, frame: Packed) -> tuple[Flags, Flags]:
        """The pixels whose colour play seldom has there, and those of them that lie on an edge."""
        count = np.zeros(frame.shape, np.uint8)
        for other in self._play:
            count += other == frame
        rare = count <= _RARE * len(self._play)
        self._score_box.crop(rare)[:] = False
        grey = cv2.cvtColor(_unpacked(frame), cv2.COLOR_RGBA2GRAY)
        return rare, rare & (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _EDGE)

    def _most_alike(self, index: int, frame: Packed, edges: Flags, box: Box) -> list[Packed]:
        """From each other game that has much of this part, the frame that has most."""
        ours, wanted = box.crop(frame), box.crop(edges)

        def shared(other: Packed) -> int:
            return int(np.count_nonzero((box.crop(other) == ours) & wanted))

        best = [max(tail, key=shared) for other, tail in enumerate(self._tails) if other != index and tail]
        most = max(map(shared, best), default=0)
        return [other for other in best if shared(other) >= max(_MIN_PIXELS, _AGREES * most)]

    def _windows(self, frame: Packed, votes: NDArray[np.float32]) -> Iterator[tuple[Box, str]]:
        votes = votes.copy()
        for line in self._text.lines(np.ascontiguousarray(_unpacked(frame)[..., :3])):
            if match := words.ENDING.search(line.text):
                yield line.part(match).widened(0, 1, self._screen), match[0]
                line.box.widened(self._screen.width, 0, self._screen).crop(votes)[:] = 0
        width, height = round(_WINDOW[0] * self._screen.width), round(_WINDOW[1] * self._screen.height)
        density = cv2.boxFilter(votes, -1, (width, height), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
        for _ in range(2):
            x, y = cv2.minMaxLoc(density)[3]
            box = Box(x, y, width, height).overlap(self._screen) or self._screen
            yield box, ""
            density[max(0, y - height) : y + height, max(0, x - width) : x + width] = 0

    def _common(
        self, index: int, frame: Packed, rare: Flags, edges: Flags, box: Box, said: bool
    ) -> tuple[Box, Pixels] | None:
        """The rare pixels in `box` on which the games agree, as a picture with the rest transparent."""
        others = self._most_alike(index, frame, edges, box)
        opaque = box.crop(rare).copy()
        for other in others:
            opaque &= box.crop(other) == box.crop(frame)
        if not (others or said) or (opaque & box.crop(edges)).sum() < _MIN_PIXELS:
            return None
        picture = _unpacked(box.crop(frame)).copy()
        if (strokes := opaque & _stands_out(picture)).sum() >= _MIN_PIXELS:
            opaque = strokes
        picture[~opaque] = 0
        inner = Box(*cv2.boundingRect(opaque.view(np.uint8))).widened(2, 2, Box.of(picture))
        return inner._replace(x=box.x + inner.x, y=box.y + inner.y), inner.crop(picture).copy()

    def _matches(self, endings: Sequence[Ending]) -> Iterator[EndingMatch]:
        templates = [Template(ending.picture) for ending in endings]
        shows = [
            np.array(
                [
                    [any(t.find(e.box.crop(pixels))) for e, t in zip(endings, templates, strict=True)]
                    for pixels in rollout
                ]
            )
            for rollout in self._rollouts
        ]
        ended = sum(
            bool(r.ended) or c.restart is not None for r, c in zip(self._rollouts, self._firsts, strict=True)
        )
        for column, ending in enumerate(endings):
            onsets = [
                self._onset(ending, index, np.flatnonzero(each[:, column]).tolist())
                for index, each in enumerate(shows)
            ]
            found = {index: at for index, at in enumerate(onsets) if at is not None and at >= 0}
            # That no points follow a picture says nothing in a game that had none before it either.
            scored = sum(self._firsts[index].last_gain > 0 for index in found)
            # A misread score can make one game seem to go on after plain words. The proof will tell.
            excused = len(found) // _GAMES_FOR_AN_EXCEPTION if words.FINAL.search(ending.words) else 0
            enough = ending.words or scored >= max(2, _SUPPORT * ended)
            if found and onsets.count(-1) <= excused and enough:
                yield match_of(ending, found, self._rollouts)

    def _onset(self, ending: Ending, index: int, frames: list[int]) -> int | None:
        """None if the picture is not seen in this rollout, and -1 if it is seen before the end."""
        rollout, first = self._rollouts[index], self._firsts[index]
        # Until the score shows, the last menu may still be fading out.
        began = next((at for at, score in enumerate(rollout.scores) if score is not None), 0)
        if began in frames:
            return -1
        # A game that ended with no points cannot be told from the one after it.
        start = next((score for score in rollout.scores if score is not None), None)
        scored_at = next((at for at, score in enumerate(rollout.scores) if score not in (None, start)), began)
        at = next((at for at in frames if at >= scored_at), None)
        if at is None or (first.restart is not None and at > first.restart + 1):
            return None
        if ending.words:
            return at if at >= first.last_gain - steps_in(_BONUS_SECONDS) else -1
        if at < first.last_gain:
            return -1
        if not rollout.ended:  # the last moments of a game that was cut short have no points either
            return at if len(rollout) - at > steps_in(_NO_POINTS_SECONDS) else None
        end = min(first.last_shown, len(rollout) - rollout.repeated)
        return at if at >= end - steps_in(_LAST_SECONDS) else -1


def match_of(ending: Ending, onsets: dict[int, int], rollouts: Sequence[Rollout]) -> EndingMatch:
    firsts = [(at, FirstGame.of(rollouts[index].scores)) for index, at in onsets.items()]
    hidden = max(at - first.last_shown for at, first in firsts)
    return EndingMatch(ending, onsets, max(0, hidden), max(first.last_gain - at for at, first in firsts))


def exits(rollouts: Sequence[Rollout]) -> list[int]:
    """If every game that ended did so by an exit soon after its score last showed: the steps between."""
    ended = [each for each in rollouts if each.ended]
    gaps = [len(each) - FirstGame.of(each.scores).last_shown for each in ended if each.exited]
    return gaps if len(gaps) == len(ended) > 1 and max(gaps) <= MOST_HIDDEN_STEPS else []


def restart_at_once(rollouts: Sequence[Rollout]) -> bool:
    """Whether each game is followed by the next with no screen between, so that the score's fall ends it."""
    firsts = [FirstGame.of(each.scores) for each in rollouts]
    gaps = [each.restart - each.last_shown for each in firsts if each.restart is not None]
    return len(gaps) > 1 and bool(np.median(gaps) == 1)


def falls_in_play(rollouts: Sequence[Rollout]) -> bool:
    """As by a penalty: where the score seems to start again, the screen changes no more than usual."""

    def change(rollout: Rollout, at: int) -> float:
        return cv2.norm(rollout[max(0, at - 2)], rollout[min(at + 1, len(rollout) - 1)], cv2.NORM_L1)

    if any(steps_down(each.scores) for each in rollouts):
        return True
    ranks = []
    for each in rollouts:
        _, last_shown, restart, _ = FirstGame.of(each.scores)
        if restart == last_shown + 1 and (
            earlier := range(2, last_shown - 1, last_shown // _PLAY_FRAMES + 1)
        ):
            at_restart = change(each, last_shown + 1)
            ranks.append(np.mean([change(each, at) < at_restart for at in earlier]))
    return len(ranks) > 1 and bool(np.mean(ranks) < _NEW_GAME_CHANGES)


def are_often_missed(matches: Sequence[EndingMatch], rollouts: Sequence[Rollout]) -> bool:
    """As a page is that any key closes."""
    restarted = {at for at, each in enumerate(rollouts) if FirstGame.of(each.scores).restart is not None}
    return len(restarted.difference(*(each.onsets for each in matches))) > (1 - _SUPPORT) * len(restarted)


def _repeats(frame: Packed, shared: Flags, other: Packed, other_shared: Flags) -> bool:
    return bool((shared & other_shared & (frame == other)).sum() > _DUPLICATE * (shared | other_shared).sum())
