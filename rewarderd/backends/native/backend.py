"""A Linux program in lock-step, repeatable from a seed. See docs/lockstep.md."""

import logging
import signal
from collections.abc import Iterable

import cv2
import numpy as np

from rewarderd.backends.base import Offload, run_inline
from rewarderd.backends.launched import LaunchedBackend
from rewarderd.backends.native.libraries import TURN_IT_OFF
from rewarderd.backends.native.run import Run
from rewarderd.backends.native.stepper import NEVER_IDLE_SECONDS
from rewarderd.model.errors import InputError, RewarderdError
from rewarderd.model.geometry import Box, Frame, Pixels
from rewarderd.model.keys import InputEvent
from rewarderd.model.spec import Game

log = logging.getLogger(__name__)


class NativeBackend(LaunchedBackend):
    if_it_never_starts = f"If it does start outside lock-step: {TURN_IT_OFF}"

    def __init__(self, speed: float, offload: Offload = run_inline) -> None:
        super().__init__(speed, offload)
        self._run: Run | None = None
        self._was_in_episode = self._whole_screen = False
        self._pixels: Pixels = np.zeros((0, 0, 3), np.uint8)
        self._watched: list[bytes] = []  # the raw pixels of each box, as last converted
        self._stale = True  # something was drawn since all of `_pixels` was converted
        self._version = self._ticks = 0
        self._owed_ticks = 0.0
        self._ignores_sigterm = False  # once seen, so that later resets need not wait for it

    @property
    def own_fps(self) -> float | None:
        return self._run.frames_a_second if self._run else None

    def reset(self, game: Game, seed: int | None) -> bool:
        self._watched = []
        return super().reset(game, seed)

    def begin_episode(self) -> None:
        super().begin_episode()
        if self._run and not self._unrepeatable:
            # By now it has started every process that it needs.
            reasons, all_of_them = self._run.stepper.on_real_clock()
            for program, reason in reasons.items():
                self._lose_repeatability(f"the clock of {program!r} cannot be stopped: {reason}", all_of_them)

    def frame(self, ticks: int) -> Frame | str:
        if self._run is None or self._launch_seed is not None:
            return "the game is starting"
        ticks, self._ticks = self._ticks, 0
        return Frame(self._pixels, self._version, ticks)

    def check(self) -> bool:
        return self._advancing or not (self._run and self._run.has_ended)

    def end_step(self) -> Pixels | None:
        if self._stale and self._run and not self._advancing:
            self._convert_screen(self._run)
        return self._pixels if self._pixels.size else None

    def watch_whole_screen(self, wanted: bool) -> None:
        self._whole_screen = wanted

    def window(self) -> Box | None:
        return max(self._run.windows(), key=lambda box: box.area, default=None) if self._run else None

    def likely_race(self) -> str:
        return self._run.likely_race() if self._run else "the game ended at different times"

    def interrupt(self) -> None:
        super().interrupt()
        if run := self._run:
            run.stepper.interrupted.set()

    def _repeatability_lost(self) -> str | None:
        if self._run and self._run.stepper.was_never_idle:
            return f"it computed for {NEVER_IDLE_SECONDS:g} s without a pause or a frame"
        return None

    def _lose_repeatability(self, reason: str, fatal: bool) -> None:
        self._unrepeatable = reason
        if fatal:
            self.listener.fail(InputError(f"{reason}; or, {TURN_IT_OFF}"))
        else:
            log.warning("this game is not repeatable: %s", reason)

    # These block.

    def _tick(self, game: Game, events: Iterable[InputEvent], fps: float) -> float | str:
        was_in_episode, self._was_in_episode = self._was_in_episode, self._in_episode
        if (run := self._run) is None:
            return 0
        drew = sum(map(run.send, events))
        seconds, drew_in_frame = run.run_frame(fps)
        self._stale |= bool(drew or drew_in_frame)
        if self._stale:
            self._read_screen(run, game)
        if run.has_ended:  # after the read, which may have seen its window go
            return self._close() or 0
        if self._in_episode and not was_in_episode:
            run.watch_liveness()
        if self._in_episode and (trouble := run.trouble()):
            self._close()
            return trouble
        # A slow game's frame counts as more than one tick, so that the engine's seconds are the game's.
        self._owed_ticks += seconds * fps
        self._ticks = max(1, round(self._owed_ticks))
        self._owed_ticks = max(self._owed_ticks - self._ticks, -0.5)
        return seconds

    def _launch(self, game: Game, seed: int) -> str | None:
        assert game.launch and game.screen
        self._close()
        try:
            run = Run(game.launch, game.screen, seed)
        except (OSError, RewarderdError) as error:
            return f"{game.launch.command[0]} could not be started: {error}"
        run.stepper.was_never_idle = self._unrepeatable is not None  # it need not be found out again
        self._pixels = np.zeros((*run.screen.shape[:2], 3), np.uint8)
        self._run, self._owed_ticks, self._watched, self._stale = run, 0.0, [], True
        return None

    def _close(self) -> str | None:
        run, self._run = self._run, None
        if run is None:
            return None
        was_running, outcome = not run.has_ended, run.close(kill=self._ignores_sigterm)
        self._ignores_sigterm |= was_running and run.status == -signal.SIGKILL
        return outcome

    def _read_screen(self, run: Run, game: Game) -> None:
        if self._whole_screen or game.parser:
            self._convert_screen(run)
            self._version, self._watched = self._version + 1, []
            return
        boxes = game.boxes
        watched = [box.crop(run.screen).tobytes() for box in boxes]
        if watched != self._watched:
            self._version, self._watched = self._version + 1, watched
            for box in filter(Box.of(self._pixels).contains, boxes):
                box.crop(self._pixels)[:] = cv2.cvtColor(box.crop(run.screen), cv2.COLOR_BGRA2RGB)

    def _convert_screen(self, run: Run) -> None:
        cv2.cvtColor(run.screen, cv2.COLOR_BGRA2RGB, self._pixels)
        self._stale = False
