"""Games played at random, with their frames kept on disk."""

import math
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import lz4.block
import numpy as np

from rewarderd.learn.live import words
from rewarderd.learn.live.findings import Counter, Findings
from rewarderd.learn.live.player import STEP_SECONDS, GameExited, Player, steps_in
from rewarderd.learn.live.random_play import RandomPlay, is_idle
from rewarderd.learn.live.text import Ocr
from rewarderd.model.controls import Controls
from rewarderd.model.geometry import Pixels
from rewarderd.model.spec import Game
from rewarderd.system.child import CleanExit
from rewarderd.vision.readers.learner import Learner
from rewarderd.vision.readers.learning import LearningReader

_MAX_BYTES = 512 << 20  # of one rollout's compressed frames; it stops there
_HIDDEN_SECONDS = 10  # a score that is gone for this long has left with its game
_STILL_SECONDS = 8  # a screen that shows nothing new for this long, whatever is pressed, is not played on
_READ_SECONDS = 15  # without points, after which the words on the screen are read
_BRIEF_SECONDS, _AFTER_RESTART_SECONDS = 0.8, 1.5
_EVEN_FALLS = 3  # a misreading and then a new game make two
_STEP_TICKS = 4  # as the reader is told, so that what shows on two frames has lasted


class Rollout:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.scores: list[float | None] = []  # for each frame, if a score was known
        self.actions: list[Controls] = []  # before each frame
        self.exited = False  # with status 0
        self.ended = ""  # why the game is taken to be over, if it is
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the rollout)
        self._places: list[tuple[int, int]] = []
        self._known: dict[int, tuple[int, int]] = {}
        self._shape: tuple[int, ...] = ()
        self.size = self.repeated = 0  # bytes; and the frames in a row that an earlier one equals

    def __del__(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Pixels:
        offset, size = self._places[index]
        data = lz4.block.decompress(os.pread(self._file.fileno(), size, offset))
        return np.frombuffer(data, np.uint8).reshape(self._shape)

    def __iter__(self) -> Iterator[Pixels]:
        return map(self.__getitem__, range(len(self)))

    @property
    def distinct(self) -> int:
        return len(self._known)

    @property
    def is_full(self) -> bool:
        return self.size > _MAX_BYTES

    def longest_wait(self, ending: int | None) -> float:
        """The seconds without points, after which the first game scored or showed its ending."""
        read = [
            each
            for each in enumerate(self.scores[: FirstGame.of(self.scores).restart])
            if each[1] is not None
        ]
        changes = [next(run)[0] for _, run in groupby(read, key=lambda each: each[1])]
        return STEP_SECONDS * max(np.diff([*changes, ending or 0]).tolist(), default=0)

    def read(self, score: Counter) -> None:
        self.scores = list(map(Follower(score).read, self))

    def append(self, pixels: Pixels) -> None:
        data, self._shape = lz4.block.compress(np.ascontiguousarray(pixels).data), pixels.shape
        self.repeated = self.repeated + 1 if hash(data) in self._known else 0
        if not self.repeated:
            self._known[hash(data)] = self.size, len(data)
            self.size += self._file.write(data)
        self._places.append(self._known[hash(data)])


class FirstGame(NamedTuple):
    """The first game in a series of scores, by the indices of its frames."""

    last_gain: int  # the first that shows the final score
    last_shown: int
    restart: int | None  # the first of the next game
    final: float | None

    @classmethod
    def of(cls, scores: list[float | None]) -> "FirstGame":
        read = _without_misreadings(
            [(index, score) for index, score in enumerate(scores) if score is not None]
        )
        first = cls(0, 0, None, read[0][1] if read else None)
        for index, score in read:
            if first.final is not None and score < first.final and score <= max(read[0][1], first.final / 2):
                return first._replace(restart=index)
            first = cls(first.last_gain if score == first.final else index, index, None, score)
        return first


def _without_misreadings(read: list[tuple[int, float]]) -> list[tuple[int, float]]:
    """A misreading is brief, and lies outside the values before and after it, which are in order."""
    runs = [list(run) for _, run in groupby(read, key=lambda each: each[1])]
    kept = runs[:1]
    for run, following in zip(runs[1:], [*runs[2:], None], strict=False):
        before, value, after = kept[-1][0][1], run[0][1], following[0][1] if following else math.inf
        if before <= value <= after or after < before or len(run) >= steps_in(_BRIEF_SECONDS):
            kept.append(run)
    return [each for run in kept for each in run]


def steps_down(values: Iterable[float | None]) -> bool:
    """By the same amount several times in a row, as a position does, and no new game or misreading."""
    changes = np.diff([value for value, _ in groupby(each for each in values if each is not None)])
    return any(change < 0 and len(list(run)) >= _EVEN_FALLS for change, run in groupby(changes))


class Follower:
    """Reads one counter on frames that are a step apart."""

    def __init__(self, counter: Counter) -> None:
        self.box, self._rules = counter.box, counter.rules
        self.learner = Learner(LearningReader(counter.samples, counter.rules))
        self._seen = b""

    def read(self, pixels: Pixels, ticks: int = _STEP_TICKS) -> float | None:
        crop = np.ascontiguousarray(self._rules.isolated(self.box.crop(pixels)))
        if crop.tobytes() != self._seen or self.learner.pending:
            self._seen, self.reading = crop.tobytes(), self.learner.read(crop, ticks)
        return None if isinstance(self.reading.value, str) else self.reading.value


class RolloutPlan(NamedTuple):
    seed: int
    seconds: float  # of the game's time, at most
    active_seconds: float  # after which no key is pressed, since most games are then soon lost
    deadline: float  # by `time.monotonic`


def play(player: Player, game: Game, found: Findings, plan: RolloutPlan, text: Ocr) -> Rollout:
    rollout = Rollout(plan.seed)
    chooser = RandomPlay(plan.seed, game.actions.keys, game.actions.pointer)
    follower = Follower(found.score) if found.score else None
    endings = [matcher for each in found.endings for matcher in game.screens[each.name].matchers]
    try:
        player.launch(game, plan.seed, found.route)
        pixels, active_steps = player.look(), 0
        for step in range(steps_in(plan.seconds)):
            active = not is_idle(step * STEP_SECONDS, plan.active_seconds)
            active_steps = active_steps + 1 if active else 0
            rollout.actions.append(chooser.choose(pixels) if active else Controls())
            rollout.append(pixels := player.step(rollout.actions[-1]))
            rollout.scores += [follower.read(pixels)] if follower else []
            if any(matcher.matches(matcher.box.crop(pixels)) for matcher in endings):
                rollout.ended = "an ending showed"
            elif follower:
                rollout.ended = _why_ended(rollout, active_steps, text)
            if rollout.ended or rollout.is_full or time.monotonic() > plan.deadline:
                break
    except GameExited as exited:
        rollout.ended, rollout.exited = str(exited), isinstance(exited.args[0], CleanExit)
    return rollout


def _why_ended(rollout: Rollout, active_steps: int, text: Ocr) -> str:
    first, now = FirstGame.of(rollout.scores), len(rollout)
    if first.restart is not None and now - first.restart > steps_in(_AFTER_RESTART_SECONDS):
        return "the score started again"
    if now - first.last_shown > steps_in(_HIDDEN_SECONDS):
        return "the score went"
    if (now - first.last_gain) % steps_in(_READ_SECONDS) == 0:
        earlier, last = (
            words.count(words.ENDING, text.lines(rollout[at])) for at in (first.last_gain // 2, -1)
        )
        if last > earlier:
            return "the screen said so"
    return "the screen stood still" if min(active_steps, rollout.repeated) > steps_in(_STILL_SECONDS) else ""
