"""What keys do, found by playing the same seed with a key and without it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from rewarderd.learn.live.player import STEP_SECONDS, GameExited, Player, Players, is_in_terminal, steps_in
from rewarderd.learn.live.random_play import RandomPlay
from rewarderd.model.controls import Controls
from rewarderd.model.geometry import Box, Pixels
from rewarderd.model.keys import PointerEvent, keysym
from rewarderd.model.spec import Game, Point, Press, Step, Wait

SEED = 0
POINTER = "pointer"
_TRIAL_SECONDS = 6  # longer than most games say "get ready"
_SHORT_TRIAL_SECONDS, _LONG_TRIAL_SECONDS = 3, 15  # once input is known to count; and for a rare effect
_PRESS_STEPS, _CYCLE_STEPS = 2, 3  # a key is down for two steps of every three
_WATCHED_STEPS = 4 * _CYCLE_STEPS  # after a key's first effect
# Controls press one of these, which no game uses, so that "any key" has the same effect on both runs.
_UNUSED = ("semicolon", "backslash")
# The first family that moves anything is taken. If one key of a pair works, a wall may block the other.
_FAMILIES = (
    (("Left", "Right"), ("Up", "Down")),
    (("a", "d"), ("w", "s")),
    (("j", "l"), ("k",), ("h",), ("i",)),
    (("4", "6"), ("8", "2"), ("5",)),
)
_BUTTONS = (
    ("space", "Control_L", "z", "x"),
    ("Control_R", "Return", "Shift_L", "Shift_R", "Alt_L", "c", "f"),
)
# Letters often switch the sound or the window, so they are tried only if nothing else scores.
_RARE_BUTTONS = tuple("mnbvg"), tuple("asdwe"), tuple("ijklh")
_PAUSED = 0.3  # the further share of steps with a still screen, as a key pauses and resumes by turns
_OTHER_SCREEN = 0.6  # the share of pixels that differ
_VISIBLE = 16  # levels
_THUMBNAIL = 8  # times smaller


class KeyEffect(Enum):
    NONE = "has no effect"
    PLAYS = "plays"
    ALIAS = "does the same as another key"
    PAUSES = "pauses"
    LEAVES = "leaves the game"


@dataclass
class Trial:
    hashes: list[int] = field(default_factory=list)  # of each step's frame; 0 once the game has exited
    thumbnails: list[Pixels] = field(default_factory=list)
    picture: Pixels | None = None  # the frame soon after the first that differs from the control's

    def differs_at(self, other: "Trial") -> int | None:
        pairs = enumerate(zip(self.hashes, other.hashes, strict=False))
        return next((step for step, (one, another) in pairs if one != another), None)

    def stillness(self, steps: slice) -> float:
        return float(np.mean(np.diff(self.hashes[steps]) == 0)) if len(self.hashes[steps]) > 1 else 0


class Finding(NamedTuple):
    effect: KeyEffect
    picture: Pixels | None = None


class Experiments:
    """From the state that `route` leads to."""

    def __init__(self, players: Players, game: Game, route: Sequence[Step]) -> None:
        self._players, self._game, self._route = players, game, route
        self._steps = steps_in(_TRIAL_SECONDS)
        self._moving_keys: tuple[str, ...] = ()  # keys that every run presses, since some keys need movement
        self._control = Trial()
        self._trials: dict[Sequence[str], Trial] = {}  # beside this control
        self._delays: list[int] = []
        self._tries_buttons = False  # once the keys that move are known
        self.findings: dict[str, Finding] = {}

    @property
    def delay(self) -> float:
        """The seconds until input first has an effect."""
        return max(0, min(self._delays, default=0) - _CYCLE_STEPS) * STEP_SECONDS

    def steers(self) -> bool:
        """Whether Left and Right lead to different screens, as they seldom do in a menu."""
        if (step := self._first_difference("Left", "Right")) is not None:
            self._steps = step + steps_in(_SHORT_TRIAL_SECONDS)
        return step is not None

    def repeats(self) -> bool:
        """Without this, no difference says anything. Call it before `actions`."""
        return self._first_difference(*_UNUSED) is None

    def actions(self) -> tuple[list[str], bool]:
        """The keys and combinations that play, and whether the pointer does where no key moves."""
        moves = next(filter(None, map(self._moves, _FAMILIES)), [])
        pointer, self._tries_buttons = not moves and self.pointer_plays(), True
        groups = [
            [k for k in keys if not (k.endswith(("_L", "_R")) and is_in_terminal(self._game))]
            for keys in _BUTTONS
        ]
        buttons = (self._effective(keys[:1]) + self._effective(keys[1:]) for keys in groups[: 2 - pointer])
        return combined(moves, next(filter(None, buttons), [])), pointer

    def with_rare_buttons(self, keys: Sequence[str]) -> Sequence[str]:
        """If `keys` only move."""
        if not self._moving_keys or any("+" in key for key in keys):
            return keys
        groups = [tuple(key for key in group if key not in keys) for group in _RARE_BUTTONS]
        self._run(groups)
        return combined(keys, next(filter(None, map(self._effective, groups)), []))

    def pointer_plays(self) -> bool:
        self._set_control(())
        return not is_in_terminal(self._game) and bool(self._effective([POINTER]))

    def _first_difference(self, one: str, other: str) -> int | None:
        first, second = self._control, _ = Trial(), Trial()
        jobs = [((one,), first, second), ((other,), second, first)]
        self._players.map(lambda player, job: self._play(player, *job), jobs)
        return first.differs_at(second)

    def _moves(self, family: Sequence[tuple[str, ...]]) -> list[str]:
        if family is not _FAMILIES[0] and not self._differ([key for keys in family for key in keys]):
            return []
        moves: list[str] = []
        # The first pair gets a second try, since a snake may ignore it until it has turned.
        for keys in *family, family[0]:
            if keys[0] in moves:
                continue
            self._run([(key,) for key in keys])
            if [key for key in keys if self._effective([key])] or (moves and self._plays_later(keys)):
                moves += keys
                if not self._moving_keys and len(keys) > 1:
                    self._set_control(keys)
        return moves

    def _plays_later(self, keys: tuple[str, ...]) -> bool:
        """As keys that climb do, once a ladder has been reached, or one that turns pieces, after a square."""
        longer = Experiments(self._players, self._game, self._route)
        longer._steps, longer._moving_keys = steps_in(_LONG_TRIAL_SECONDS), self._moving_keys
        plays = longer._first_difference(*(*keys, *_UNUSED)[:2]) is not None
        self.findings |= dict.fromkeys(keys if plays else (), Finding(KeyEffect.PLAYS))
        return plays

    def _set_control(self, moving: tuple[str, ...]) -> None:
        if moving != self._moving_keys:
            self._moving_keys, self._control, self._trials = moving, Trial(), {}
            self._players.run(lambda player: self._play(player, _UNUSED[:1], self._control, Trial()))

    def _differ(self, keys: Sequence[str]) -> bool:
        return self._run([tuple(keys)])[0].differs_at(self._control) is not None

    def _effective(self, keys: Sequence[str]) -> list[str]:
        """Most keys do nothing, so several are tried in one run before each is alone."""
        if not self._differ(keys):
            self.findings |= dict.fromkeys(keys, Finding(KeyEffect.NONE))
            return []
        trials = self._run([(key,) for key in keys])
        if len(keys) > 1:
            return [found for key in keys for found in self._effective([key])]
        effect = self._effect(keys[0], trials[0])
        self.findings[keys[0]] = Finding(effect, trials[0].picture)
        return list(keys) if effect is KeyEffect.PLAYS else []

    def _effect(self, key: str, trial: Trial) -> KeyEffect:
        control, began = self._control, trial.differs_at(self._control) or 0
        after = slice(began, began + _WATCHED_STEPS)
        if 0 in trial.hashes[after] and 0 not in control.hashes:
            return KeyEffect.LEAVES
        if self._tries_buttons and key != POINTER:
            # Without the key the screen has stopped for good by then, so the game was over.
            has_moved = began > _CYCLE_STEPS and control.stillness(slice(began)) < _PAUSED
            if has_moved and control.stillness(slice(began, None)) == 1:
                return KeyEffect.LEAVES
            if trial.stillness(after) > control.stillness(after) + _PAUSED:
                return KeyEffect.PAUSES
            pairs = zip(trial.thumbnails[after], control.thumbnails[after], strict=False)
            shares = [(cv2.absdiff(*pair).max(axis=2) > _VISIBLE).mean() for pair in pairs]
            if self._moving_keys and shares and np.median(shares) > _OTHER_SCREEN:
                return KeyEffect.LEAVES
            playing = ((other,) for other, each in self.findings.items() if each.effect is KeyEffect.PLAYS)
            if any(
                self._trials[other].differs_at(trial) is None for other in playing if other in self._trials
            ):
                return KeyEffect.ALIAS
            if self._moving_keys and not self._moves_after(key, began):  # a paused screen may be animated
                return KeyEffect.PAUSES
        self._delays.append(began)
        return KeyEffect.PLAYS

    def _moves_after(self, key: str, step: int) -> bool:
        """Whether the keys that move still do, after one press of `key` at about this step."""
        route = *self._route, Wait(step * STEP_SECONDS), Press((keysym(key),), _PRESS_STEPS * STEP_SECONDS)
        return Experiments(self._players, self._game, route)._first_difference(*self._moving_keys) is not None

    def _run(self, key_sets: Sequence[tuple[str, ...]]) -> list[Trial]:
        new = {keys: Trial() for keys in key_sets if keys not in self._trials}
        self._players.map(lambda player, keys: self._play(player, keys, new[keys], self._control), list(new))
        self._trials.update(new.items())
        return [self._trials[keys] for keys in key_sets]

    def _play(self, player: Player, keys: tuple[str, ...], trial: Trial, control: Trial) -> None:
        """Fills `trial`, until soon after it differs from `control`, which may be filled meanwhile."""
        try:
            player.launch(self._game, SEED, self._route)
            for step, controls in enumerate(self._inputs(keys, player)):
                pixels = player.step(controls)
                trial.hashes.append(zlib.crc32(pixels.data) or 1)
                trial.thumbnails.append(pixels[::_THUMBNAIL, ::_THUMBNAIL].copy())
                if (began := trial.differs_at(control)) is not None:
                    trial.picture = pixels.copy() if step < began + _CYCLE_STEPS else trial.picture
                    if step >= began + _WATCHED_STEPS:
                        return
        except GameExited:
            trial.hashes.append(0)

    def _inputs(self, keys: tuple[str, ...], player: Player) -> Iterator[Controls]:
        clicks = RandomPlay(SEED, (), self._game.view or Box.of(player.look()))
        moving = RandomPlay(SEED, self._moving_keys, None)
        for step in range(self._steps):
            if keys == (POINTER,):
                yield clicks.choose(player.look())
            else:
                tried = [keysym(keys[step // _CYCLE_STEPS % len(keys)])] * (
                    step % _CYCLE_STEPS < _PRESS_STEPS
                )
                yield Controls((*moving.choose(player.look()).keysyms, *tried))


def combined(moves: Sequence[str], buttons: Sequence[str]) -> list[str]:
    """Each key alone, and each move with the first button."""
    return [*moves, *buttons, *(f"{move}+{button}" for button in buttons[:1] for move in moves)]


def first_effective(
    players: Players, game: Game, route: Sequence[Step], inputs: Sequence[Press | Point]
) -> int | None:
    """Which input changes the screen first, when all are given in turn in one run."""
    pressed, idle = Trial(), Trial()

    def play(player: Player, trial: Trial) -> None:
        try:
            player.launch(game, SEED, route)
            for each, down in product(inputs, (trial is pressed, False)):
                if isinstance(each, Press):
                    controls = Controls(each.keysyms * down)
                else:  # the pointer moves in both runs, since buttons light up under it
                    controls = Controls((), PointerEvent(each.x, each.y, int(down)))
                    player.perform([Point(each.x, each.y, 0)] * (len(trial.hashes) % 2 == 0))
                trial.hashes.append(zlib.crc32(player.step(controls).data) or 1)
                if pressed.differs_at(idle) is not None:
                    return
        except GameExited:
            trial.hashes.append(0)

    players.map(play, [pressed, idle])
    return None if (step := pressed.differs_at(idle)) is None else step // 2
