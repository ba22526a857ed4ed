"""What every step of `learn` works with: the user's hints, the time allowed and the means to play."""

import itertools
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rewarderd.learn.live import rollouts
from rewarderd.learn.live.experiments import SEED
from rewarderd.learn.live.findings import Findings
from rewarderd.learn.live.player import PLAYERS, STEP_SECONDS, Player, Players
from rewarderd.learn.live.rollouts import Rollout, RolloutPlan
from rewarderd.learn.live.text import Ocr
from rewarderd.model.geometry import Box
from rewarderd.model.spec import Step

_ACTIVE_SECONDS = 25, 150  # the least and the most
_GAMES_IN_A_ROW = 8  # for which a player must have time: four, each about twice as long as its active play


class Hints(NamedTuple):
    screen: tuple[int, int] | None = None
    fps: float | None = None
    keys: Sequence[str] | None = None
    box: Box | None = None
    start: tuple[Step, ...] | None = None
    pointer: bool = False

    @property
    def names_actions(self) -> bool:
        return bool(self.keys or self.pointer)


class Context:
    players: Players  # once the game is known to start

    def __init__(self, hints: Hints, seconds: float, say: Callable[[str], None]) -> None:
        self.hints, self.say = hints, say
        self._began, self._seconds = time.monotonic(), seconds
        self.text = Ocr()
        self.seeds = itertools.count(SEED + 1)  # none is used twice, so the proof's are fresh
        self._played = [(1.0, 1e-3)]  # the game's seconds and real ones; until one is played, a game is fast

    def deadline(self, share: float) -> float:
        """When this share of the time allowed is used up."""
        return self._began + share * self._seconds

    def has_time(self, share: float) -> bool:
        return time.monotonic() < self.deadline(share)

    def active_seconds(self) -> float:
        """Of a game's time; then no key is pressed, since most games are soon lost that way."""
        game_seconds, real_seconds = map(sum, zip(*self._played, strict=True))
        affordable = game_seconds / real_seconds * (self.deadline(1) - time.monotonic()) / _GAMES_IN_A_ROW
        return min(max(affordable, _ACTIVE_SECONDS[0]), _ACTIVE_SECONDS[1])

    def play(
        self,
        found: Findings,
        seconds: float,
        active_seconds: float,
        share: float,
        games: int = PLAYERS,
        later_by: float = 1,
    ) -> list[Rollout]:
        """Until `share` of the time is used. A player begins a further game only before `later_by` is."""
        game = found.game()
        seeds = list(itertools.islice(self.seeds, games))

        def play(player: Player, seed: int) -> Rollout:
            if seed not in seeds[:PLAYERS] and not self.has_time(later_by):
                return Rollout(seed)
            began, plan = time.monotonic(), RolloutPlan(seed, seconds, active_seconds, self.deadline(share))
            rollout = rollouts.play(player, game, found, plan, self.text)
            self._played.append((len(rollout) * STEP_SECONDS, time.monotonic() - began))
            return rollout

        return list(filter(len, self.players.map(play, seeds)))
