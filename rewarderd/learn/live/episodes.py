"""An episode as an agent would get it from the written config, with the evidence to check it by."""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from rewarderd import config
from rewarderd.backends.emulated.backend import EmulatedBackend
from rewarderd.daemon import hosting
from rewarderd.daemon.monitors.base import Monitor
from rewarderd.engine import Effect, Incident
from rewarderd.engine.scoring import EXITED
from rewarderd.learn.live.findings import Counter
from rewarderd.learn.live.player import STEP_SECONDS, GameExited, Player, steps_in, ticks_a_step
from rewarderd.learn.live.random_play import RandomPlay, is_idle
from rewarderd.learn.live.rollouts import Follower, Rollout
from rewarderd.learn.live.search import Search
from rewarderd.learn.live.second_reading import Check, check, ocr_agrees, surroundings
from rewarderd.learn.live.text import Ocr, digit_runs
from rewarderd.model.controls import Controls
from rewarderd.model.errors import InputError
from rewarderd.model.geometry import Box, Pixels
from rewarderd.model.keys import keysym
from rewarderd.model.spec import ChangeTerm, Wait
from rewarderd.vision.readers.learning import LearningReader

_CHECKED = 8  # values of each episode
_LAG_SECONDS = 2  # within which a display catches up with an emulator's own score
_CONTINUE_KEYS = "space", "Return"  # for which a page may wait, as after a lost life
_PAGE_SECONDS = 0.5  # for such a page to answer
_LEAP = 2  # times the final score; a game that goes on seldom passes it at once
_AFTER_SECONDS = 12  # of play after an ending, in which the score must not rise


@dataclass
class Episode:
    seed: int
    rollout: Rollout  # its frames, if they are kept
    actions: list[Controls] = field(default_factory=list)
    total: float = 0
    reason: str = ""  # empty if time ran out first
    truncated: bool = False
    unconfirmed: str = ""
    checks: list[Check] = field(default_factory=list)
    picture: Pixels | None = None  # the last frame
    last_points: Check | None = None  # of a score that only the last step showed, unless OCR agrees
    rose_to: float | None = None  # a score that showed after the ending
    continued_by: str = ""  # the key that is no action, and that closed the ending's page
    own_score: float | None = None  # an emulator's
    searched: bool = False

    def __str__(self) -> str:
        how = f"{self.total:.15g} in {len(self.actions)} steps; {self.reason or 'out of time'}"
        return f"seed {self.seed}{', by search' * self.searched}: {how}"


class Checker:
    def __init__(self, path: Path, scratch: Path, text: Ocr, keeps_frames: bool) -> None:
        self._keeps_frames = keeps_frames
        game = self._game = config.load(path)
        paid = (term.value for term in game.reward if isinstance(term, ChangeTerm))
        name = next((n for n in paid if isinstance(game.values[n].places[0].reader, LearningReader)), None)
        if name is None or not (game.actions.keys or game.actions.pointer):
            raise InputError(f"{game.id}: a proof needs `actions`, and a number that `reward` pays for")
        self._name, self._place, self._text = name, game.values[name].places[0], text
        self._own_scores = scratch / f"scores-{id(self)}" if game.bundled else None
        self._direct = hosting.open_direct(path, frame_skip=ticks_a_step(game), score_file=self._own_scores)
        backend = self._direct.environment.backend
        self.emulator = backend if isinstance(backend, EmulatedBackend) else None
        self._incidents = _Incidents()
        self._direct.environment.monitors.append(self._incidents)

    def interrupt(self) -> None:
        self._direct.fail(InterruptedError())

    def close(self) -> None:
        self._direct.close()

    def search(self, seed: int, steps: int, deadline: float) -> Sequence[Controls]:
        return Search(self._direct, seed).run(steps, deadline)

    def play(self, seed: int, opening: Sequence[Controls], active_seconds: float, deadline: float) -> Episode:
        """After `opening`, at random."""
        direct, game, box = self._direct, self._game, self._place.box
        episode, held = Episode(seed, Rollout(seed), searched=bool(opening)), Controls()
        chooser = RandomPlay((seed, len(opening)), game.actions.keys, game.actions.pointer)
        direct.reset(seed)
        screen = Box.of(direct.screen)
        wide = surroundings(box, screen)
        shown: dict[float, Pixels] = {}
        totals: deque[tuple[float, int] | None] = deque([None], steps_in(_LAG_SECONDS))  # ours, and its own
        pixels = direct.screen
        while time.monotonic() < deadline:
            step = len(episode.actions)
            active = not is_idle((step - len(opening)) * STEP_SECONDS, active_seconds)
            controls = (
                opening[step] if step < len(opening) else chooser.choose(pixels) if active else Controls()
            )
            reward = direct.step(held.events_to(controls))
            episode.actions.append(held := controls)
            episode.total += reward.reward
            if self._keeps_frames and not episode.rollout.is_full:
                episode.rollout.append(direct.screen)
            if reward.done:
                episode.reason, episode.truncated = reward.info["reason"], reward.info["truncated"]
                episode.unconfirmed = self._incidents.last if reward.info["unconfirmed"] else ""
                episode.rollout.ended = episode.reason
                break
            pixels = direct.screen
            if self.emulator:
                own = self.emulator.own_score
                totals.append(None if reward.info["unconfirmed"] else (episode.total, own))
                if own != episode.total and set(totals) == {(episode.total, own)}:
                    episode.own_score, episode.picture = own, direct.pixels.copy()
                    episode.reason = "stopped, as the scores differ"
                    return episode
            elif not reward.info["unconfirmed"]:
                shown[reward.info["values"][self._name]] = wide.crop(pixels).copy()
        episode.picture = direct.pixels.copy()
        if game.launch and episode.reason and reward.reward and not reward.info["stale"][self._name]:
            episode.last_points = self._disputed(reward.info["values"][self._name], direct.screen)
        # After a game with no points, the next one's cannot be told from more of the same.
        if (
            game.launch
            and game.done
            and episode.total
            and episode.reason not in ("", EXITED)
            and not episode.truncated
        ):
            episode.rose_to = self._play_on(reward.info["values"][self._name], episode)
        if game.launch and episode.reason and not episode.truncated and reward.info["stale"][self._name]:
            episode.rose_to = episode.rose_to or self._still_shown(
                reward.info["values"][self._name], episode.picture
            )
        if episode.reason and self._own_scores and (lines := self._own_scores.read_text().splitlines()):
            episode.own_score = json.loads(lines[-1])["score"]
        values = list(shown)[:: -(len(shown) // _CHECKED + 1)]
        episode.checks = [check(v, shown[v], box, screen, self._text) for v in reversed(values)]
        return episode

    def _disputed(self, final: float, pixels: Pixels) -> Check | None:
        """A last page may have other writing where the score was."""
        screen, boxes = Box.of(pixels), [place.box for place in self._game.values[self._name].places]
        checks = [
            check(final, surroundings(b, screen).crop(pixels).copy(), b, screen, self._text) for b in boxes
        ]
        return None if any(each.verdict == "agrees" for each in checks) else checks[-1]

    def _still_shown(self, final: float, view: Pixels) -> float | None:
        """A higher score that OCR reads on the last frame, where the config takes the score for hidden."""
        x, y, _, _ = self._game.view or Box.of(view)
        box = self._place.box._replace(x=self._place.box.x - x, y=self._place.box.y - y)
        runs = digit_runs(self._text.read(box.crop(view))) if Box.of(view).contains(box) else []
        return next((int(run) for run in runs if final < int(run) <= _LEAP * final), None)

    def _play_on(self, final: float, episode: Episode) -> float | None:
        """A game that was not over after all goes on from its score, where a new one starts again."""
        environment, game, reader = self._direct.environment, self._game, self._place.reader
        assert isinstance(reader, LearningReader)
        player, follower = (
            Player(environment.backend, game),
            Follower(Counter(self._place.box, reader.rules, reader.samples)),
        )
        others = [key for key in _CONTINUE_KEYS if key not in game.actions.keys]
        try:
            # Pressed again in play, such a key might pause the game.
            episode.continued_by = next((key for key in others if _closes_page(player, key)), "")
            keys = [*game.actions.keys, *others * (not episode.continued_by)]
            chooser = RandomPlay(episode.seed, keys, game.actions.pointer)
            frames = (player.step(chooser.choose(player.look())) for _ in range(steps_in(_AFTER_SECONDS)))
            changed = changed_scores(frames, follower, final, self._text)
            for one, other in pairwise(changed):  # one frame may be misread
                if (one > final) == (other > final):
                    return other if other > final else None
        except GameExited:
            pass
        finally:
            environment.backend.start(environment)
        return None


def changed_scores(frames: Iterable[Pixels], follower: Follower, final: float, text: Ocr) -> Iterator[float]:
    """Those other than `final`. A leap counts only if OCR agrees, since a menu's lines can pass for 1s."""
    agreed: dict[float, bool] = {}
    for pixels in frames:
        if (value := follower.read(pixels)) is not None and value != final:
            if value not in agreed:
                agreed[value] = value <= _LEAP * final or ocr_agrees(value, pixels, follower.box, text)
            if agreed[value]:
                yield value


def _closes_page(player: Player, key: str) -> bool:
    """Whether the screen stands still until this key is pressed."""

    def after(controls: Controls) -> Pixels:
        player.step(controls)
        player.step(Controls())
        player.perform([Wait(_PAGE_SECONDS)])
        return player.look().copy()

    before = after(Controls())
    if not np.array_equal(before, after(Controls())):
        return False
    return not np.array_equal(before, after(Controls((keysym(key),))))


class _Incidents(Monitor):
    last = ""

    def effect(self, effect: Effect) -> None:
        if isinstance(effect, Incident) and effect.kind == "unconfirmed":
            self.last = effect.detail
