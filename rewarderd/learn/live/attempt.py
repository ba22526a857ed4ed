"""One try at playing from a screen: which keys act there, and whether they raise a score."""

import contextlib
import dataclasses
import math

from rewarderd.learn.live import counters, fitting, following, opening, screens
from rewarderd.learn.live.context import Context
from rewarderd.learn.live.counters import Candidate
from rewarderd.learn.live.experiments import SEED, Experiments, combined
from rewarderd.learn.live.findings import Counter, Findings, Unproven, in_words
from rewarderd.learn.live.player import PLAYERS, GameExited, Player, steps_in
from rewarderd.learn.live.rollouts import Follower, Rollout
from rewarderd.learn.steps import flag
from rewarderd.model.geometry import Box, Pixels
from rewarderd.model.spec import Point, Step, Wait
from rewarderd.vision.readers.checks import Rules

SCORE_BY = 0.67  # the share of the time allowed
_SCORE_SECONDS = (20, 45, 60)  # of the game's time, for each further round of rollouts
_EMULATED_SECONDS = (60, 60, 60)  # further rounds, where there is no other screen to try
_RARE_SECONDS, _RARE_ROUNDS = 150, 100  # of each game, and how many rounds, in wait for rare points
_RARE_GAMES = 3  # that score, which is enough to show several digits
_MENU_SECONDS = 6  # of random input, that may become a part of the route
# For a game that is not repeatable, where experiments say nothing.
_USUAL_KEYS = combined(["Left", "Right", "Up", "Down"], ["space", "Control_L", "z", "x"])
_FPS_RANGE = 10, 60
_BOTTOM = 20  # a click for the focus lies this part of the height above the edge
_LOAD_SECONDS, _FOCUS_SECONDS = 2, 0.5  # before that click, and after it
_START_SECONDS = 0.5  # for which a first score above 0 has to stay
_FEW_FRAMES = 10  # different ones, that a window shows as it opens and as its focus moves
_FITTED = 3  # of the likeliest scores
_OPENINGS = 4  # rollouts whose first frames are collected


class Attempt:
    def __init__(
        self, context: Context, found: Findings, route: tuple[Step, ...], experiments: Experiments | None
    ) -> None:
        """Without `experiments`, the keys are known."""
        self._context, self.experiments = context, experiments
        self.found = dataclasses.replace(found, route=route)
        if context.hints.names_actions:
            self.found.keys, self.found.pointer = context.hints.keys or (), context.hints.pointer
        self.rollouts: list[Rollout] = []
        self.counters: list[Candidate] = []
        self.need = ""  # from the user, if this is the screen that is played on
        self.longer_route: tuple[Step, ...] | None = None  # that random input took to a score
        self._tried_more = False
        self._rounds = iter(_SCORE_SECONDS + _EMULATED_SECONDS * (not experiments))

    @property
    def picture(self) -> Pixels | None:
        """A frame of play."""
        return self.rollouts[0][len(self.rollouts[0]) // 4] if self.rollouts else None

    @property
    def promise(self) -> tuple[bool, bool, int]:
        """Of all that failed, the one with the most is likeliest to be on the screen that is played on."""
        return bool(self.need), self._shows_score, sum(each.distinct for each in self.rollouts[:PLAYERS])

    @property
    def _shows_score(self) -> bool:
        """A status bar may show one before the game has begun, so the screen has to move too."""
        shown = (each for each in self.counters if each.shows_at_start)
        named = any(each.is_called_score or (each.place.padded and each.start == 0) for each in shown)
        return named and any(each.distinct > _FEW_FRAMES for each in self.rollouts)

    def run(self, patient: bool) -> bool:
        """Whether it has found the score. A second call goes on from the first.

        Unless it is `patient`, or the screen has a number called the score, it gives up after one round.
        """
        context, found = self._context, self.found
        if not self.need:
            if self.experiments and not self._find_actions(self.experiments):
                return False
            self.need = "no number behaves like a score; give its place with --box X,Y,W,H"
        context.say(f"playing with: {found.actions}")
        for seconds in self._rounds:
            self.rollouts += context.play(found, seconds, seconds, SCORE_BY)
            if not self.rollouts:
                return False
            self.counters = following.candidates(self.rollouts, context.text, context.hints.box)
            if (score := self._choose_score()) is not None:
                return self._take(score)
            if any(each.is_called_score or each.start == 0 for each in self.counters if each.shows_at_start):
                self.need = (
                    "random play never scored; name the inputs that do with --keys, or another --start"
                )
            patient |= self._shows_score
            if not (patient and context.has_time(SCORE_BY)):
                break
            self._try_more_inputs()
        score = self._choose_score() if patient and self._wait_for_points() else None
        return score is not None and self._take(score)

    def _try_more_inputs(self) -> None:
        """Once, when the usual ones have not scored."""
        found, before = self.found, self.found.actions
        if self.experiments and not (self._tried_more or self._context.hints.names_actions):
            self._tried_more = True
            found.keys = self.experiments.with_rare_buttons(found.keys)
            found.pointer = found.pointer or self.experiments.pointer_plays()
            if found.actions != before:
                self._context.say(f"no points yet, so playing with: {found.actions}")

    def _wait_for_points(self) -> bool:
        """Plays game after game, and keeps the few in which a number leaves 0. False if none does."""
        context, found = self._context, self.found
        # Only an emulator's proof can tell whether a number with no label is the score.
        waiting = [
            each
            for each in self.counters
            if each.start == 0
            and each.merit < counters.ENOUGH
            and (each.is_called_score or not self.experiments)
        ]
        if not waiting:
            return False
        context.say("no points yet, so playing more games")
        if not found.endings:  # a rollout then ends with its game
            found = dataclasses.replace(found, score=self._fit(waiting[0], Rules()))
        places, scored = [each.place for each in waiting], list[Rollout]()
        for _ in range(_RARE_ROUNDS):
            if len(scored) >= _RARE_GAMES or not context.has_time(SCORE_BY):
                break
            for rollout in context.play(found, _RARE_SECONDS, _RARE_SECONDS, SCORE_BY):
                if any(each.merit > -math.inf for each in following.follow(places, [rollout], None)):
                    scored.append(rollout)
        if scored:
            self.rollouts += scored
            followed = following.follow(places, scored, None)
            others = [each for each in self.counters if each not in waiting]
            self.counters = sorted([*followed, *others], key=lambda each: -each.merit)
        return bool(scored)

    def refit(self) -> None:
        """With all the rollouts, which show more digits and longer numbers than the first did."""
        assert self.found.score is not None
        if not self.rollouts:
            raise Unproven("time ran out before a game was played to its end; raise --seconds")
        score = self._fit(self.counters[0], self.found.score.rules, self._context.hints.box)
        self.found.score = score or self.found.score
        for rollout in self.rollouts:
            rollout.read(self.found.score)

    def _find_actions(self, experiments: Experiments) -> bool:
        found = self.found
        self._context.say(f"trying keys after: {in_words(found.route)}")
        if not self._context.hints.names_actions:
            repeats = experiments.repeats()
            found.keys, found.pointer = experiments.actions() if repeats else (_USUAL_KEYS, False)
            if not found.keys and (focused := self._with_focus()):
                return self._find_actions(focused)
        *inputs, last = found.route
        assert isinstance(last, Wait)
        found.route = (*inputs, Wait(round(last.seconds + experiments.delay, 2)))
        return bool(found.keys or found.pointer)

    def _with_focus(self) -> Experiments | None:
        """With no window manager, a toolkit takes no keys before a click. The bottom has few buttons."""
        found = self.found
        area = found.view or Box(0, 0, *found.screen)
        click = Point(area.x + area.width // 2, area.bottom - area.height // _BOTTOM, 1)
        route = *found.route, Wait(_LOAD_SECONDS), click, Wait(_FOCUS_SECONDS)
        focused = Experiments(self._context.players, found.game(), route)
        if click in found.route or not focused.steers():
            return None
        found.route, self.experiments = route, focused
        return focused

    def _choose_score(self) -> Candidate | None:
        """The likeliest that can be read. It is moved to the front of `counters`."""
        box = self._context.hints.box
        assert self.picture is not None
        lines = [] if box else self._context.text.lines(self.picture)
        likely = [c for c in self.counters if c.changes] if box else counters.scores(self.counters, lines)
        for each in likely[:_FITTED]:
            blank = (
                each.start != 0 and not each.shows_at_start
            )  # some games show nothing until the first points
            self.found.score = self._fit(each, Rules(blank, rises=True, starts_at=0 if blank else None), box)
            if self.found.score:
                self.counters.sort(key=lambda other: other is not each)
                return each
        if named := next((each for each in likely[:_FITTED] if each.is_called_score or box), None):
            raise Unproven(
                f"cannot read the number at {flag(named.place.box)}; give it samples in `rewarderd edit`"
            )
        return None

    def _take(self, best: Candidate) -> bool:
        context, found = self._context, self.found
        assert found.score is not None
        shows = context.players.run(self._find_start)
        if not self.experiments:  # a program's route leads past its opening
            found.opening = opening.find(best.place, found.score, self.rollouts[-_OPENINGS:], stays=not shows)
        if found.opening and not shows:
            found.score = found.score._replace(rules=found.score.rules._replace(starts_at=0))
        elif not shows:
            found.score = None
            self.need = "the score shows only after more input; give the way to it, as in --start Down,Return"
            if not self.experiments:
                self.need = (
                    "the game opens with no score in its box; name that screen under `also` in its file"
                )
            firsts = [(best.first_shown(index), each) for index, each in enumerate(self.rollouts)]
            step, rollout = min(firsts, key=lambda first: first[0])
            if step < steps_in(_MENU_SECONDS) and (
                steps := tuple(screens.steps_of(rollout.actions[: step + 1]))
            ):
                self.longer_route = *found.route, *steps
            return False
        ours = flag(found.score.box)
        context.say(f"the score is in the box {ours}; it {best.remark}")
        for rival in [] if context.hints.box else counters.rivals(best, self.counters[1:]):
            if (other := self._fit(rival, Rules())) and not other.box.overlap(best.place.box):
                raise Unproven(
                    f"two numbers are like a score; choose --box {ours} or --box {flag(other.box)}"
                )
        if lives := counters.lives(self.counters, best):
            found.lives = self._fit(lives, Rules())
        return True

    def _fit(self, candidate: Candidate, rules: Rules, box: Box | None = None) -> Counter | None:
        examples = fitting.examples_of(candidate.place, self.rollouts)
        return fitting.fit(candidate.place, examples, rules, self._context.text, box)

    def _find_start(self, player: Player) -> bool:
        """Watches from the route's last input, with no key pressed, as a reset does. False if no score shows.

        The game's own frame rate is noted too.
        """
        found = self.found
        assert found.score is not None
        last = max((at for at, step in enumerate(found.route) if not isinstance(step, Wait)), default=0)
        follower, read = Follower(found.score), list[float | None]()
        with contextlib.suppress(GameExited):
            player.launch(found.game(), SEED, found.route[:last])
            watched = *found.route[last:], Wait(counters.SHOWN_SECONDS)
            player.perform(watched, lambda: read.append(follower.read(player.look(), ticks=1)))
        if (fps := player.backend.own_fps) and not self._context.hints.fps:
            found.fps = min(max(round(fps), _FPS_RANGE[0]), _FPS_RANGE[1])
        if scores := [score for score in read if score is not None]:
            # One that has risen by its first frame may open with another number in each game.
            lasts = min(scores) == 0 or scores.count(min(scores)) >= _START_SECONDS * found.fps
            start = min(scores) if lasts else None
            found.score = found.score._replace(rules=found.score.rules._replace(starts_at=start))
        return bool(scores)
