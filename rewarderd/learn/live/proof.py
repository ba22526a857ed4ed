"""Plays fresh seeds with the written config, and says whether they bear it out."""

import contextlib
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rewarderd.learn.live.context import Context
from rewarderd.learn.live.episodes import Checker, Episode
from rewarderd.learn.live.findings import Unproven
from rewarderd.learn.live.player import PLAYERS
from rewarderd.learn.live.rollouts import Rollout
from rewarderd.learn.live.second_reading import Check, are_enough, misreading
from rewarderd.model.errors import PeerError

_EPISODES, _SCORING_EPISODES = 4, 2  # that are played, and that must score and end
_MOST_EPISODES, _STEPS = 12, 3000  # short ones go on to either, since many faults show in one game of five
_SEARCH_STEPS = 1200  # for each player: some seconds
_SEARCH_FROM, _SEARCH_UNTIL = 0.75, 0.85  # shares of the time allowed: its latest start and end
_MEND = "mend it with `rewarderd edit`"

_Job = tuple[int, bool]  # a seed, and whether the episode opens with what a search finds


class Proof:
    def __init__(self, context: Context, earlier: "Proof | None" = None, keeps_frames: bool = False) -> None:
        """What failed in an `earlier` one is played again, or enough tries would prove any config."""
        self._context, self._keeps_frames = context, keeps_frames
        self._again: list[int] = [*earlier._again, *earlier._failed_seeds()] if earlier else []
        self._active_seconds: float = earlier._active_seconds if earlier else context.active_seconds()
        self.episodes: list[Episode] = []

    def run(self, path: Path) -> str | None:
        """Why the config is not proven, if more play may mend that. Raises Unproven if it cannot."""
        context = self._context
        with contextlib.ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rewarderd-learn-")))
            checkers = [
                stack.enter_context(
                    contextlib.closing(Checker(path, scratch, context.text, self._keeps_frames))
                )
                for _ in range(PLAYERS)
            ]
            threads = stack.enter_context(ThreadPoolExecutor(PLAYERS))
            for checker in checkers:
                stack.callback(checker.interrupt)  # at Ctrl-C, so that the threads end
            emulated = bool(checkers[0].emulator)
            for jobs in self._jobs(emulated):
                for episode in threads.map(self._play, checkers, jobs):
                    context.say(f"  {episode}")
                    self.episodes.append(episode)
                if problem := next(filter(None, map(self._fault, self.episodes)), None):
                    return f"{problem}; {_MEND}"
        if self._scoring < _SCORING_EPISODES:
            raise Unproven("too few episodes scored and ended in the time allowed; raise --seconds")
        if not emulated and (dispute := misreading(self._checks)):
            raise Unproven(f"{dispute}; {_MEND}, or give another --box")
        return None

    @property
    def counterexamples(self) -> list[Rollout]:
        return [
            each.rollout
            for each in self.episodes
            if self._fault(each) and len(each.rollout) and not each.rollout.is_full
        ]

    @property
    def missing_key(self) -> str | None:
        """One that is no action, after which a game went on."""
        return next((each.continued_by for each in self.episodes if each.rose_to and each.continued_by), None)

    def refutes(self, screen: str) -> bool:
        """Whether a game went on after it had ended on this screen."""
        return any(each.rose_to is not None and each.reason == f"screen {screen}" for each in self.episodes)

    @property
    def _scoring(self) -> int:
        return sum(bool(each.reason and each.total) for each in self.episodes)

    @property
    def _steps(self) -> int:
        return sum(len(each.actions) for each in self.episodes)

    @property
    def _checks(self) -> list[Check]:
        return [check for each in self.episodes for check in each.checks]

    def _failed_seeds(self) -> list[int]:
        return [each.seed for each in self.episodes if self._fault(each) and each.seed not in self._again]

    def _play(self, checker: Checker, job: _Job) -> Episode:
        (seed, searches), deadline = job, self._context.deadline
        try:
            opening = checker.search(seed, _SEARCH_STEPS, deadline(_SEARCH_UNTIL)) if searches else ()
            return checker.play(seed, opening, self._active_seconds, deadline(1))
        except PeerError as error:  # the reset failed
            raise Unproven(f"seed {seed}: {str(error).removesuffix('; still trying')}; {_MEND}") from None

    def _jobs(self, emulated: bool) -> Iterator[list[_Job]]:
        context = self._context
        for at in range(0, len(self._again), PLAYERS):
            yield [(seed, False) for seed in self._again[at : at + PLAYERS]]
        while (
            len(self.episodes) < len(self._again) + _EPISODES
            or self._scoring < _SCORING_EPISODES
            or not (emulated or are_enough(self._checks))
            or (len(self.episodes) < _MOST_EPISODES and self._steps < _STEPS)
        ) and context.has_time(1):
            yield [(next(context.seeds), False) for _ in range(PLAYERS)]
        # Where each try must replay the game, the time allowed finds no more than random play does.
        if emulated and context.has_time(_SEARCH_FROM):
            yield [(next(context.seeds), True) for _ in range(PLAYERS)]

    def _fault(self, episode: Episode) -> str | None:
        seed = f"seed {episode.seed}"
        if episode.rose_to is not None:
            return (
                f"the score rose from {episode.total:.15g} to {episode.rose_to:.15g} after {seed} had ended"
            )
        if last := episode.last_points:
            return f"{seed} paid for {last.value:.15g} on its last frame, where OCR reads {last.ocr!r}"
        if episode.truncated:
            return f"{seed} was truncated ({episode.reason})"
        if episode.own_score not in (None, episode.total):
            return f"{seed} paid {episode.total:.15g}, where the emulator counts {episode.own_score:.15g}"
        return f"{seed} is unconfirmed: {episode.unconfirmed}" if episode.unconfirmed else None
