"""Plays a game on a stepped backend with no engine, before any config can read it."""

import queue
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from rewarderd.backends.base import Backend
from rewarderd.backends.native.launch import command_in_terminal
from rewarderd.daemon import hosting
from rewarderd.daemon.environment import run_blocking
from rewarderd.engine.macro import moves_of
from rewarderd.model.controls import Controls
from rewarderd.model.errors import MissingProgramError
from rewarderd.model.geometry import Pixels
from rewarderd.model.keys import KeyEvent, PointerEvent
from rewarderd.model.spec import Game, Step, Wait

STEP_SECONDS = 2 / 15  # between two decisions, and two frames that are looked at: about a player's pace
PLAYERS = 2  # a game and its display each take turns on one core

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def steps_in(seconds: float) -> int:
    return max(1, round(seconds / STEP_SECONDS))


def ticks_a_step(game: Game) -> int:
    return max(1, round(STEP_SECONDS * game.fps))


def is_in_terminal(game: Game) -> bool:
    """The terminal then keeps the pointer and the modifier keys for itself."""
    return bool(game.launch and command_in_terminal(game.launch.command))


class GameExited(Exception):
    """The game's process or page has ended. The message says how, with its last output."""


class Player:
    def __init__(self, backend: Backend, game: Game) -> None:
        self.backend, self._game = backend, game
        self._held = Controls()
        self._error: Exception | None = None
        backend.start(self)

    def launch(self, game: Game, seed: int, steps: Iterable[Step] = ()) -> None:
        self._game, self._held, self._error = game, Controls(), None
        self.backend.release_keys()
        self.backend.reset(game, seed)
        self._tick()
        self.backend.begin_episode()  # or a few exits in a row would count as a game that never starts
        self.perform(steps)

    def perform(self, steps: Iterable[Step], after_tick: Callable[[], object] = lambda: None) -> None:
        """With the same timing as a reset has."""
        for move in moves_of(steps):
            if isinstance(move, Wait):
                waited = 0
                while waited / self._game.fps + 1e-9 < move.seconds:
                    waited += self._tick()
                    after_tick()
            elif isinstance(move, KeyEvent | PointerEvent):
                self.backend.send(move)

    def step(self, controls: Controls) -> Pixels:
        for event in self._held.events_to(controls):
            self.backend.send(event)
        self._held = controls
        self.perform([Wait(ticks_a_step(self._game) / self._game.fps)])
        return self.look()

    def look(self) -> Pixels:
        """The screen, until the next tick overwrites it."""
        pixels = self.backend.end_step()
        width, height = self._game.screen or (1, 1)
        return np.zeros((height, width, 3), np.uint8) if pixels is None else pixels

    def _tick(self) -> int:
        ticks = run_blocking(self.backend.advance(1, self._game.fps))
        if self._error:
            raise self._error
        frame = self.backend.frame(ticks)
        return 1 if isinstance(frame, str) else max(1, frame.ticks)

    # BackendListener

    def game_exited(self, reason: str) -> None:
        self._error = self._error or GameExited(reason)

    def pixels_arrived(self) -> None: ...

    def fail(self, error: Exception) -> None:
        self._error = error


class Players:
    """Runs jobs side by side, each with a player to itself."""

    def __init__(self, game: Game) -> None:
        # In lock-step an emulator would show its last frame, and not the one after it that the engine reads.
        flags = hosting.flags_of([] if game.bundled else ["--lockstep", "--speed", "max"])
        assert flags is not None
        game = hosting.adapt(game, flags)
        self._all: list[Player] = []
        self._idle: queue.SimpleQueue[Player] = queue.SimpleQueue()
        for _ in range(PLAYERS):
            if (backend := hosting.stepped_backend(game, flags)) is None:
                raise MissingProgramError(
                    "learn needs Xvfb to play a program; to get it: sudo apt install xvfb"
                )
            self._all.append(Player(backend, game))
            self._idle.put(self._all[-1])
        self._threads = ThreadPoolExecutor(PLAYERS)

    def map(self, job: Callable[[Player, _Item], _Result], items: Sequence[_Item]) -> list[_Result]:
        def run(item: _Item) -> _Result:
            player = self._idle.get()
            try:
                return job(player, item)
            finally:
                self._idle.put(player)

        return list(self._threads.map(run, items))

    def run(self, job: Callable[[Player], _Result]) -> _Result:
        return self.map(lambda player, _: job(player), [None])[0]

    def close(self) -> None:
        for player in self._all:
            player.fail(InterruptedError())
            player.backend.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for player in self._all:
            run_blocking(player.backend.stop())
