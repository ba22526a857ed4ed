"""Tells the score and the lives from the other numbers, by how each behaves and by its label."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations, pairwise

from rewarderd.learn.live import words
from rewarderd.learn.live.places import Place, Shown
from rewarderd.learn.live.player import steps_in
from rewarderd.learn.live.rollouts import FirstGame, steps_down
from rewarderd.learn.live.text import Line

STRIDE = 4  # steps between the frames on which every number is read
MOST_FRAMES = 90  # of a rollout
_LABELLED, _MISLABELLED, _CLOCK = 3, -4, -3  # of a counter's merit
_LARGE_GAINS, _FROM_ZERO = 1, 0.5  # likewise: levels and lines count in ones, and often from 1
_PER_DOUBLING, _MOST_GAINS = 0.5, 7  # of the number of gains; more would favour a frame counter
ENOUGH, _RIVAL = 1.2, 0.75  # the merit of two small gains from 0; and a lead that settles nothing
_FEW_GAINS = 3
SHOWN_SECONDS = 3  # after the start of play, within which a score has to show
_MOST_LIVES = 9
_SAME_SERIES = 0.9


class Candidate:
    def __init__(self, place: Place, series: list[list[Shown | None]]) -> None:
        """`series` has one list for each rollout, with an item for every STRIDE frames."""
        self.place, self.series = place, series
        self.values = [[shown and shown.value for shown in each] for each in series]
        self._read = [[value for value in each if value is not None] for each in self.values]
        games = [each[: FirstGame.of(each).restart] for each in self.values]
        self._games = [read for game in games if (read := [value for value in game if value is not None])]
        steps = [b - a for game in self._games for a, b in pairwise(game)]
        self._gains, self._falls = [step for step in steps if step > 0], [step for step in steps if step < 0]

    @property
    def is_called_score(self) -> bool:
        return self.place.says(words.SCORE) and not self.place.says(words.NOT_SCORE)

    @property
    def is_plainly_score(self) -> bool:
        return self.is_called_score and self.merit >= ENOUGH and not self._falls

    @property
    def falls(self) -> int:
        return len(self._falls)

    @property
    def start(self) -> float | None:
        starts = {game[0] for game in self._games}
        return starts.pop() if len(starts) == 1 else None

    @property
    def shows_at_start(self) -> bool:
        return max(map(self.first_shown, range(len(self.series)))) < steps_in(SHOWN_SECONDS)

    def first_shown(self, rollout: int) -> int:
        """The step; a late one if it never shows."""
        series = self.series[rollout]
        return STRIDE * next((index for index, each in enumerate(series) if each), MOST_FRAMES)

    @property
    def changes(self) -> bool:
        return bool(self._gains or self._falls)

    @cached_property
    def is_clock(self) -> bool:
        """Whether it reads the same at the same time, whatever the seed and the keys."""
        pairs = [
            (a, b)
            for one, other in combinations(self.values, 2)
            for a, b in zip(
                one[: FirstGame.of(one).last_gain], other[: FirstGame.of(other).last_gain], strict=False
            )
            if a is not None and b is not None
        ]
        return len(set(pairs)) > 3 and sum(a == b for a, b in pairs) >= _SAME_SERIES * len(pairs)

    @property
    def _counts_down(self) -> bool:
        """Its first fall passes for a new game, so its first game says nothing."""
        steps = [b - a for each in self._read for a, b in pairwise(each)]
        return sum(step < 0 for step in steps) > sum(step > 0 for step in steps)

    @cached_property
    def merit(self) -> float:
        # A misreading makes one rise and one fall.
        gains = len(self._gains) - len(self._falls)
        if gains <= len(self._falls) or self._counts_down or any(map(steps_down, self.values)):
            return -math.inf
        if not self.shows_at_start and gains < _FEW_GAINS:  # most such numbers are on a menu
            return -math.inf
        merit = _PER_DOUBLING * math.log2(1 + min(gains, _MOST_GAINS))
        merit += _LARGE_GAINS * (min(self._gains) > 1) + _FROM_ZERO * (self.start == 0)
        label = _LABELLED if self.is_called_score else _MISLABELLED * self.place.says(words.NOT_SCORE)
        return merit + label + _CLOCK * self.is_clock

    @property
    def is_lives(self) -> bool:
        steps = [b - a for each in self._read for a, b in pairwise(each) if b not in (a, self.start)]
        counts_down = len(steps) > 1 and steps.count(-1) >= _SAME_SERIES * len(steps)
        labelled = self.place.says(words.LIVES) or not self.place.says(words.NOT_SCORE)
        return counts_down and labelled and 1 < (self.start or 0) <= _MOST_LIVES and not self.is_clock

    def falls_with_gains_of(self, score: "Candidate") -> bool:
        """As a count of the things that are left to collect does, and lives seldom do."""
        falls = self._moments(operator.gt)
        return len(falls & score._moments(operator.lt)) >= _SAME_SERIES * len(falls)

    def _moments(self, changes: Callable[[float, float], bool]) -> set[tuple[int, int]]:
        """The rollouts and frames at which a reading and the next one are so related."""
        return {
            (rollout, at)
            for rollout, values in enumerate(self.values)
            for (_, before), (at, after) in pairwise((n, v) for n, v in enumerate(values) if v is not None)
            if changes(before, after)
        }

    def mirrors(self, other: "Candidate") -> bool:
        """As the best score does the score, in a new home folder."""
        return all(ours[-1] == theirs[-1] for ours, theirs in zip(self._games, other._games, strict=False))

    @property
    def remark(self) -> str:
        label = f"is labelled {self.place.label.text!r} and " if self.place.label else ""
        if self.is_clock:
            return f"{label}follows only the clock"
        return f"{label}rose {len(self._gains)} and fell {len(self._falls)} times"


def scores(ranked: Sequence[Candidate], lines: Sequence[Line]) -> list[Candidate]:
    """Those that may be the score. An unlabelled one is not, while a labelled one has yet to move."""
    if words.name_a_score(lines):
        # The screen names its score, so no other number is it, even if that one was not found.
        ranked = [each for each in ranked if each.is_called_score]
    waiting = any(each.is_called_score and each.shows_at_start and not each.changes for each in ranked)
    found = [each for each in ranked if each.merit >= ENOUGH and (each.is_called_score or not waiting)]
    # Where the time survived is all that a game counts, that is its score.
    counts = [
        c
        for c in ranked
        if c.shows_at_start and (c.changes or c.start == 0) and not c.place.says(words.NOT_SCORE)
    ]
    return found or [
        each for each in counts if len(counts) == 1 and each.merit - _CLOCK * each.is_clock >= ENOUGH
    ]


def lives(found: Sequence[Candidate], score: Candidate) -> Candidate | None:
    return next((each for each in found if each.is_lives and not each.falls_with_gains_of(score)), None)


def rivals(best: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
    close = (each for each in others if each.merit >= best.merit - _RIVAL)
    return [each for each in close if not (each.mirrors(best) or best.place.box.overlap(each.place.box))]
