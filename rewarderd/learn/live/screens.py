"""Maps a game's screens and the inputs between them, in search of the one on which it is played."""

import heapq
import itertools
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from rewarderd.config.short_steps import HOLD
from rewarderd.engine.macro import moves_of
from rewarderd.learn.live import words
from rewarderd.learn.live.experiments import SEED, Experiments, first_effective
from rewarderd.learn.live.player import (
    PLAYERS,
    STEP_SECONDS,
    GameExited,
    Player,
    Players,
    is_in_terminal,
    steps_in,
)
from rewarderd.learn.live.text import Line, Ocr
from rewarderd.model.controls import Controls
from rewarderd.model.geometry import Box, Pixels
from rewarderd.model.keys import combination
from rewarderd.model.spec import Game, Point, Press, Step, Wait
from rewarderd.vision.segment.foreground import components

_BETWEEN_KEYS = 0.3  # seconds, for a menu's cursor to move
_WATCH_SECONDS, _LONGEST_WATCH = 1.2, 8  # for a screen to finish fading or sliding in
_START_SECONDS = 1.2  # more for the first screen, which another seed may open later
_WAIT_SECONDS = 4  # for an introduction to end by itself
_TILE, _DETAIL = 16, 48  # pixels; and the range of levels in a tile that shows more than a background
_FEW_TILES = 6
_CLICKED_LINES, _CLICKED_SHAPES = 12, 24  # of a menu whose words are not known
_BUTTON_SIDES = 10, 250  # pixels: the least and the most
_SAME = 0.65  # the share of words, and of tiles, that two views of one screen have in common
_VERY_SAME = 0.85  # of tiles; a dialog hides more than the rest
_WORD = re.compile("[a-z]{3,}")
_FADING = 6  # levels by which the mean brightness changes
_DEPTH = 0.85  # each input that no words ask for makes a route this much less likely
_PROSE_WORDS, _ASIDE = 60, 0.4  # and so does a pause, or a page of this many words, such as a manual

# The odds that a screen is the one that is played on, and what multiplies them.
_PLAY_ODDS = 0.4
_EVIDENCE = (
    (words.NUMBER, 2, 1),
    (words.ZERO, 2.5, 1),
    (words.SCORE, 2, 1),
    (words.MENU, 0.3, 2),
    (words.PROMPT, 0.2, 1),
    (words.START, 0.3, 1),
)
_TRY_FIRST = 2.5  # trying Left and Right is cheap, beside a route that goes on into the game
_STEERS, _DOES_NOT_STEER = 6, 0.2
_SHOWS_COUNTERS, _SHOWS_NO_MENU = 0.3, 0.18  # the least likelihood of play on such a screen
_NOTHING_TO_CHOOSE = 0.5  # for any input on a screen that has numbers, and neither a menu nor a prompt
# How likely each kind of input is to lead towards play.
_NAMED_KEY, _RETURN, _CLICK_ON_START, _SPACE, _TYPED_NAME = 0.95, 0.7, 0.65, 0.6, 0.5
_OTHER_KEY, _WAIT, _CLICK, _OTHER_CLICK, _SECOND_ITEM = 0.35, 0.3, 0.25, 0.2, 0.12
_LIKELY = 0.5  # above this, even a small change is taken for a new screen
_FURTHER_INPUT = 0.7  # times that of the last one that had an effect
_OTHER_KEYS = (
    *("z", "Control_L", "x", "s", "n", "1", "p", "F1", "F2", "y", "Escape", "Shift_L", "Alt_L", "Up"),
    *"abcdefghijklmortuvw234567890",
)
_AGAIN = 0.3  # times its likelihood, for a longer try at playing on a screen


@dataclass(eq=False)
class Screen:
    route: tuple[Step, ...]  # it ends with the wait after which the screen was steady
    pixels: Pixels
    lines: list[Line]
    tiles: frozenset[bytes]  # those with detail that kept still
    last_frame: Pixels
    moves: bool  # with no input
    reach: float = 1  # how likely it is that its route leads towards play
    odds: float = _PLAY_ODDS
    tries: int = 0  # at playing on it
    experiments: Experiments | None = field(default=None, repr=False)

    @property
    def entry(self) -> tuple[Step, ...]:
        """The route up to the screen's first moments, since some games are lost within a second."""
        return *self.route[:-1], Wait(round(2 * STEP_SECONDS, 2))

    @property
    def offers_choices(self) -> bool:
        return bool(self._matches(words.START, words.MENU, words.PROMPT))

    @property
    def shows_only_counters(self) -> bool:
        return bool(self._matches(words.NUMBER)) and not self.offers_choices

    @property
    def least_likelihood(self) -> float:
        """Of play, even if Left and Right do nothing: many games need only one button, or the pointer."""
        named = words.name_a_score(self.lines)
        if self.shows_only_counters or (named and len(self._matches(words.START, words.MENU)) <= 2):
            return _SHOWS_COUNTERS
        return 0 if self.offers_choices or len(self.route) == 1 else _SHOWS_NO_MENU

    @property
    def shows_no_points(self) -> bool:
        return bool(self._matches(words.SCORE) and self._matches(words.ZERO)) and not self._matches(
            words.START
        )

    @property
    def is_aside(self) -> bool:
        return len(self._matches(_WORD)) > _PROSE_WORDS or bool(self._matches(words.PAUSE))

    def is_like(self, other: "Screen", closely: bool) -> bool:
        """`closely` tells a menu from itself with a dialog in front, and an empty board from a game on it."""
        if closely and other.moves and not self.moves:
            return False
        same_words = _shared(self._matches(_WORD), other._matches(_WORD)) >= _SAME
        if self.shows_only_counters and other.shows_only_counters and self._matches(words.SCORE):
            return same_words  # all else may move
        if max(len(self.tiles), len(other.tiles)) <= _FEW_TILES:
            alike = np.abs(self.pixels.mean(axis=(0, 1)) - other.pixels.mean(axis=(0, 1))).max() < _FADING
        else:
            tiles = _shared(self.tiles, other.tiles)
            if closely and self.offers_choices and tiles < _VERY_SAME:
                return False
            alike = tiles >= _SAME
        # A menu stays the same while other writing scrolls past it.
        choices = self._matches(words.START, words.MENU)
        same_menu = len(choices) > 1 and choices == other._matches(words.START, words.MENU)
        return (same_menu and same_words) or (bool(alike) and (same_menu or same_words))

    def _matches(self, *patterns: re.Pattern[str]) -> frozenset[str]:
        return frozenset(
            m[0] for pattern in patterns for text, _ in self.lines for m in pattern.finditer(text)
        )


class Edge(NamedTuple):
    source: Screen
    steps: tuple[Step, ...]
    target: Screen | str  # or how the game exited


def _shared(one: frozenset[object], other: frozenset[object]) -> float:
    return len(one & other) / len(one | other) if one or other else 1


class _Move(NamedTuple):
    """Inputs to try on a screen."""

    likelihood: float
    steps: tuple[Step, ...] = ()
    inputs: tuple[Press | Point, ...] = ()  # in place of steps: find the first of these that has any effect


class ScreenGraph:
    def __init__(self, players: Players, game: Game, text: Ocr) -> None:
        self._players, self._game, self._text = players, game, text
        self.screens: list[Screen] = []
        self.edges: list[Edge] = []
        # By priority: a screen, and either inputs to try on it, or None to try playing.
        self._queue: list[tuple[float, int, Screen, _Move | None]] = []
        self._pictures: set[int] = set()  # the checksums of all that were seen
        self._idle: dict[tuple[Step, ...], Pixels | None] = {}  # the last frame after each route of waits
        self._order = itertools.count()

    @property
    def is_frozen(self) -> bool:
        """Whether every input has left the very same picture."""
        return len(self._pictures) == 1

    def search(self) -> Iterator[Screen | None]:
        """Screens that may be played on, the likeliest first, and None after inputs that were tried.

        Each screen comes a second time, later, for a longer try.
        """
        self._add(self._players.run(lambda player: self._visit(player, ())))
        while self._queue:
            moves: list[tuple[Screen, _Move]] = []
            while len(moves) < PLAYERS and self._queue and (move := self._queue[0][3]):
                moves.append((heapq.heappop(self._queue)[2], move))
            if moves:
                self._follow(moves)
                yield None
                continue
            priority, _, screen, _ = heapq.heappop(self._queue)
            if screen.experiments is None:
                screen.experiments = Experiments(self._players, self._game, screen.entry)
                screen.odds *= _STEERS if screen.experiments.steers() else _DOES_NOT_STEER
                least = _RETURN if screen.shows_no_points else screen.least_likelihood
                self._push(screen, max(least, screen.odds / (1 + screen.odds)))
                continue
            screen.tries += 1
            yield screen
            if screen.tries == 1:
                self._push(screen, _AGAIN * -priority / screen.reach)

    def _push(self, screen: Screen, what: float | _Move) -> None:
        likelihood, move = (what.likelihood, what) if isinstance(what, _Move) else (what, None)
        heapq.heappush(self._queue, (-screen.reach * likelihood, next(self._order), screen, move))

    def _add(self, screen: Screen) -> None:
        self.screens.append(screen)
        for pattern, factor, most in _EVIDENCE:
            screen.odds *= factor ** min(most, words.count(pattern, screen.lines))
        playing = screen.odds / (1 + screen.odds)
        self._push(screen, min(max(_TRY_FIRST * playing, screen.least_likelihood), _NAMED_KEY))
        best: dict[tuple[Step, ...], float] = {}
        for steps, likelihood in _inputs(screen.lines, Box.of(screen.pixels)):
            if not (isinstance(steps[0], Point) and is_in_terminal(self._game)):
                best[steps] = max(likelihood, best.get(steps, 0))
        scale = _NOTHING_TO_CHOOSE if screen.shows_only_counters else 1
        for steps, likelihood in best.items():
            self._push(screen, _Move(likelihood * scale, steps))
        keys = (Press(combination(key), HOLD) for key in _OTHER_KEYS)
        self._push(screen, _Move(_OTHER_KEY * scale, inputs=tuple(k for k in keys if (k,) not in best)))
        if not is_in_terminal(self._game):
            clicks = (click for box in _buttons(screen.pixels, screen.lines) for click in _click(box))
            self._push(
                screen, _Move(_OTHER_CLICK * scale, inputs=tuple(c for c in clicks if (c,) not in best))
            )

    def _follow(self, moves: Sequence[tuple[Screen, _Move]]) -> None:
        visits = [(source, move) for source, move in moves if move.steps]
        outcomes = self._players.map(lambda player, each: self._try(player, *each), visits)
        for (source, move), seen in zip(visits, outcomes, strict=True):
            known = seen if isinstance(seen, str) else self._known(source, move, seen)
            self.edges.append(Edge(source, move.steps, known or seen))
            if isinstance(seen, Screen) and not known:
                seen.reach = source.reach * (1 if source.offers_choices else _DEPTH)
                seen.reach *= min(1, 0.5 + 2 * move.likelihood) * (_ASIDE if seen.is_aside else 1)
                self._add(seen)
        for source, (likelihood, _, inputs) in moves:
            at = first_effective(self._players, self._game, source.route, inputs) if inputs else None
            if at is not None:
                self._push(source, _Move(likelihood, (inputs[at],)))
                self._push(source, _Move(likelihood * _FURTHER_INPUT, inputs=inputs[at + 1 :]))

    def _known(self, source: Screen, move: _Move, seen: Screen) -> Screen | None:
        closely, screens = move.likelihood > _LIKELY, (source, *self.screens)
        return next((each for each in screens if each is seen or each.is_like(seen, closely)), None)

    def _try(self, player: Player, source: Screen, move: _Move) -> Screen | str:
        """The screen that these inputs lead to, or how the game exited."""
        steps = move.steps
        try:
            seen = self._visit(player, (*source.route, *steps))
        except GameExited as exited:
            return str(exited)
        waits = tuple(each for each in moves_of(steps) if isinstance(each, Wait))
        if waits == steps or self._known(source, move, seen):
            return seen
        # Only time may have changed the screen, as in an animated menu: then it is the same with no input.
        if (route := (*source.route, *waits)) not in self._idle:
            try:
                player.launch(self._game, SEED, route)
                self._idle[route] = _watch(player, _WATCH_SECONDS)[0][-1]
            except GameExited:
                self._idle[route] = None
        idle = self._idle[route]
        return source if idle is not None and np.array_equal(idle, seen.last_frame) else seen

    def _visit(self, player: Player, route: Sequence[Step]) -> Screen:
        player.launch(self._game, SEED, route)
        frames, step = _watch(player, _WATCH_SECONDS + _START_SECONDS * (not route))
        self._pictures.update(zlib.crc32(pixels.data) for pixels in frames)
        # Writing may blink.
        clearest = max(reversed(frames), key=lambda pixels: len(_tiles(pixels)))
        tiles = _tiles(frames[0]) & _tiles(frames[-1])
        return Screen(
            (*route, Wait(round(step * STEP_SECONDS, 2))),
            clearest,
            self._text.lines(clearest),
            tiles,
            frames[-1],
            not np.array_equal(frames[0], frames[-1]),
        )


def _watch(player: Player, least_seconds: float) -> tuple[list[Pixels], int]:
    """The last frames once the screen is steady, and the steps until then."""
    frames: list[Pixels] = []
    for step in range(1, steps_in(_LONGEST_WATCH)):
        frames = [*frames, player.step(Controls()).copy()][-steps_in(_WATCH_SECONDS) // 2 :]
        if step >= steps_in(least_seconds) and _is_steady(frames[0], frames[-1]):
            break
    return frames, step


def _is_steady(earlier: Pixels, later: Pixels) -> bool:
    before, after = float(earlier.mean()), float(later.mean())
    return abs(after - before) < min(_FADING, 0.15 * after) and bool(_tiles(later))


def _tiles(pixels: Pixels) -> frozenset[bytes]:
    """Each tile that has detail, as its place and pixels."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    rows, columns = len(grey) // _TILE, grey.shape[1] // _TILE
    tiles = grey[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE).swapaxes(1, 2)
    flat = tiles.reshape(rows * columns, -1)
    return frozenset(
        at.tobytes() + flat[at].tobytes() for at in np.flatnonzero(np.ptp(flat, axis=1) > _DETAIL)
    )


def presses(*keys: str) -> tuple[Step, ...]:
    steps: list[tuple[Step, Step]] = [(Wait(_BETWEEN_KEYS), Press(combination(key), HOLD)) for key in keys]
    return tuple(itertools.chain(*steps))[1:]


def steps_of(actions: Sequence[Controls]) -> Iterator[Step]:
    """The keys and clicks of random play, with the usual pause of a menu after each."""
    for (keysyms, pointer, _), _ in itertools.groupby(actions):
        if keysyms:
            yield from (Press(keysyms, HOLD), Wait(_BETWEEN_KEYS))
        if pointer and pointer.buttons:
            yield from (Point(*pointer), Wait(_BETWEEN_KEYS))


def _click(box: Box) -> tuple[Point]:
    return (Point(box.x + box.width // 2, box.y + box.height // 2, 1),)


def _inputs(lines: Sequence[Line], screen: Box) -> Iterator[tuple[tuple[Step, ...], float]]:
    starts = [line for line in lines if words.START.search(line.text)]
    for line in lines:
        unwanted = words.MENU.search(line.text) and line not in starts
        if (line in starts or words.PROMPT.search(line.text)) and not unwanted:
            for key in words.keys_named(line.text):
                yield presses(key), _NAMED_KEY if line in starts else _SPACE
    if words.count(words.SKIP, lines):
        yield presses("Escape"), _NAMED_KEY
    for rank, line in enumerate(starts):
        match = words.START.search(line.text)
        assert match is not None
        yield _click(line.part(match)), _CLICK_ON_START * _DEPTH**rank
        if above := _items_above(line, lines):
            # A heading can pass for an item, but not if it says Quit.
            sure = not rank and words.count(words.MENU, above[-1:]) > 0
            yield (
                presses(*["Down"] * len(above), "Return"),
                _NAMED_KEY if sure else _SPACE * _DEPTH ** (rank + 1),
            )
    if words.count(words.MENU_BAR, lines[:2]):
        yield presses("Control_L+n"), _NAMED_KEY  # New Game, on every desktop
    if words.count(words.NAME_PROMPT, lines):
        yield presses("a", "Return"), _TYPED_NAME
    yield from ((presses("Return"), _RETURN), (presses("space"), _SPACE), (_click(screen), _CLICK))
    yield (Wait(_WAIT_SECONDS),), _WAIT
    yield presses("Down", "Return"), _SECOND_ITEM


def _buttons(pixels: Pixels, lines: Sequence[Line]) -> list[Box]:
    """What may be one: lines that name no other page, then the largest shapes, which may be icons."""
    named = [line.part(match) for line in lines for match in words.MENU.finditer(line.text)]
    edges = cv2.morphologyEx(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    boxes = (Box(*each[:4]) for each in components((edges > _DETAIL).view(np.uint8))[1][1:].tolist())
    shapes = [
        box
        for box in boxes
        if _BUTTON_SIDES[0] <= min(box[2:]) <= max(box[2:]) <= _BUTTON_SIDES[1]
        and not any(each.overlap(box) for each in named)
    ]
    shapes.sort(key=lambda box: -box.width * box.height)
    others = [line.box for line in lines if not words.MENU.search(line.text)]
    return others[:_CLICKED_LINES] + shapes[:_CLICKED_SHAPES]


def _items_above(item: Line, lines: Sequence[Line]) -> list[Line]:
    """The lines of a menu before `item`, from it upwards: those of about its size, in a column with it."""
    above = [item]
    for line in reversed(lines):
        box, other = above[-1].box, line.box
        aligned = min(abs(other.x - box.x), abs(other.x + other.right - box.x - box.right) / 2) < box.height
        if (
            aligned
            and 0.7 < other.height / box.height < 1.4
            and box.height / 2 < box.y - other.y < 3 * box.height
        ):
            above.append(line)
    return above[1:]
